find_program(GANTRY_LLVM_PROFDATA NAMES llvm-profdata-22 llvm-profdata NO_CMAKE_FIND_ROOT_PATH)

add_test_kernels(subject_kernels SOURCE subject_kernels.cpp OUTPUT ${kernels}/subject.bin)
gantry_add_kernels(changed_kernels SOURCE subject_kernels.cpp OUTPUT ${kernels}/changed.bin
                   TARGETS host ptx OPTIONS -DSTEP=1.00001F)
gantry_add_kernels(farewell_kernels SOURCE farewell_kernels.cpp OUTPUT ${kernels}/farewell.bin TARGETS host ptx)
gantry_add_kernels(profiled_kernels SOURCE subject_kernels.cpp OUTPUT ${kernels}/profiled.bin
                   TARGETS ${test_targets} PROFILE)

# Reports name its lines.
add_executable(subject subject.cpp)
target_include_directories(subject PRIVATE ../conformance ../support)
target_link_libraries(subject PRIVATE Gantry::gantry Threads::Threads)
target_compile_options(subject PRIVATE -O0 -gdwarf-4)
gantry_use_utf8(subject)

add_tool_tests(host GANTRY_DEVICES=host)
if(NOT WIN32)
  add_tool_tests(fallbacks GANTRY_DEVICES=bare GANTRY_PLUGIN_PATH=${PROJECT_BINARY_DIR}/drivers/plugins)
endif()
