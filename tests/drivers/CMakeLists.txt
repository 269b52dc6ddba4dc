# Stand-ins for the vendors' drivers. They are never installed.

add_library(stand_in OBJECT common/engine.cpp common/stand_in.cpp common/twin.cpp)
target_include_directories(stand_in PUBLIC common)
target_compile_options(stand_in PUBLIC ${gantry_with_call_once})
target_include_directories(stand_in SYSTEM PUBLIC $<TARGET_PROPERTY:gantry_llvm,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(stand_in PUBLIC LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
target_link_libraries(stand_in PUBLIC gantry_group_runner Threads::Threads ${CMAKE_DL_LIBS})

add_test_kernels(fill_twin SOURCE cuda/fill_twin.cpp OUTPUT ${kernels}/fill_twin.bin TARGETS host)

# With only the versioned name, as on a machine without the vendor's toolkit. On Windows it lies
# beside the tests.
function(add_stand_in target file)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE stand_in gantry_group_runner)
  gantry_precompile(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Windows>:LINKER:--export-all-symbols>)
endfunction()

# Each folder builds its stand-in, and adds the tests of its plugin.
foreach(plugin cuda amdgpu level_zero opencl)
  if(TARGET gantry-${plugin} AND NOT (WIN32 AND plugin STREQUAL opencl))
    add_subdirectory(${plugin})
  endif()
endforeach()

if(WIN32)
  return()
endif()
foreach(name bare failing future_abi no_entry null_function)
  string(TOUPPER ${name} macro)
  add_library(gantry-${name} MODULE plugins/variant.c)
  target_link_libraries(gantry-${name} PRIVATE Gantry::abi ${CMAKE_DL_LIBS})
  target_compile_definitions(gantry-${name} PRIVATE ${macro} HOST_PLUGIN="$<TARGET_FILE:gantry-host>")
  set_target_properties(gantry-${name} PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drivers/plugins)
endforeach()
