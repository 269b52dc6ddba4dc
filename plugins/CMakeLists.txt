add_library(gantry_plugin_kit INTERFACE)
add_library(Gantry::plugin_kit ALIAS gantry_plugin_kit)
set_target_properties(gantry_plugin_kit PROPERTIES EXPORT_NAME plugin_kit)
target_include_directories(gantry_plugin_kit INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/kit>)
target_link_libraries(gantry_plugin_kit INTERFACE gantry_abi ${CMAKE_DL_LIBS})
target_compile_definitions(gantry_plugin_kit INTERFACE $<$<PLATFORM_ID:Windows>:NOMINMAX>)
install(TARGETS gantry_plugin_kit EXPORT Gantry)
install(DIRECTORY kit/gantry TYPE INCLUDE)

add_custom_target(gantry_plugins)

function(gantry_add_plugin name)
  set(target gantry-${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Gantry::plugin_kit Threads::Threads)
  target_compile_definitions(${target} PRIVATE GANTRY_PLUGIN_VERSION="${PROJECT_VERSION}")
  if(NOT WIN32)
    target_link_options(${target} PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kit/exports.map)
  endif()
  set_target_properties(${target} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${GANTRY_PLUGIN_FOLDER})
  gantry_optimise_whole(${target})
  gantry_precompile(${target})
  add_dependencies(gantry_plugins ${target})
  install(TARGETS ${target} DESTINATION ${gantry_loader_folder}/${GANTRY_PLUGIN_FOLDER})
  gantry_install_symbols(${target} ${gantry_loader_folder}/${GANTRY_PLUGIN_FOLDER})
endfunction()

# The words in this folder's driver_functions.hpp that start with the vendor's prefix.
function(gantry_list_driver_functions result prefix)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS driver_functions.hpp)
  file(READ driver_functions.hpp text)
  string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${text}")
  list(FILTER words INCLUDE REGEX "^${prefix}[A-Z]")
  set(${result} ${words} PARENT_SCOPE)
endfunction()

add_subdirectory(host)
add_subdirectory(cuda)
add_subdirectory(amdgpu)
add_subdirectory(level_zero)
add_subdirectory(opencl)
