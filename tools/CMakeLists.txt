add_subdirectory(jit)

find_package(CLI11 2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS gantry/*.cpp)
add_executable(gantry_command ${sources})
add_executable(Gantry::command ALIAS gantry_command)
target_link_libraries(gantry_command PRIVATE Gantry::gantry gantry_llvm CLI11::CLI11 Threads::Threads)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH include_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(gantry_command PRIVATE GANTRY_RELEASE="${PROJECT_VERSION}"
                           GANTRY_INCLUDE_FROM_BIN="${include_from_bin}")
set_target_properties(gantry_command PROPERTIES OUTPUT_NAME gantry EXPORT_NAME command
                      INSTALL_RPATH $ORIGIN/${lib_from_bin})
target_compile_options(gantry_command PRIVATE ${gantry_with_call_once})
gantry_precompile(gantry_command <llvm/ADT/StringExtras.h> <llvm/Support/FormatVariadic.h>)
gantry_use_utf8(gantry_command)
install(TARGETS gantry_command EXPORT Gantry)
gantry_install_symbols(gantry_command ${CMAKE_INSTALL_BINDIR})

# So that `gantry build` finds the headers in the build tree too.
set(headers ${PROJECT_BINARY_DIR}/bin/${include_from_bin})
cmake_path(NORMAL_PATH headers)
file(MAKE_DIRECTORY ${headers})
if(CMAKE_HOST_WIN32)
  file(COPY ${PROJECT_SOURCE_DIR}/abi/gantry DESTINATION ${headers})
else()
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/abi/gantry ${headers}/gantry SYMBOLIC)
endif()
# Not the command itself, which is linked again after every change to core.
set_property(GLOBAL PROPERTY GANTRY_KERNEL_RECIPES ${CMAKE_CURRENT_SOURCE_DIR}/gantry/targets.cpp
             ${CMAKE_CURRENT_SOURCE_DIR}/gantry/libmvec.cpp ${CMAKE_CURRENT_SOURCE_DIR}/gantry/dll.cpp
             ${CMAKE_CURRENT_SOURCE_DIR}/gantry/profiling.cpp)
