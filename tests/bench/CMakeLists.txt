# A program for each side of the benchmark. A side whose runtime is not installed is left out.

add_test_kernels(bench_kernels SOURCE kernels.cpp OUTPUT ${kernels}/bench.bin IMAGES kernels.cl)

set(GANTRY_BENCH_GPU sm_90 CACHE STRING "The GPU that the benchmark's native code is built for")
add_compile_definitions(GANTRY_BENCH_GPU="${GANTRY_BENCH_GPU}")
include_directories(../support)

add_executable(bench-gantry side_gantry.cpp)
target_link_libraries(bench-gantry PRIVATE Gantry::gantry Threads::Threads)

add_library(null_cuda SHARED null_cuda.c)
set_target_properties(null_cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drivers/null
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drivers/null)
if(WIN32)
  set_target_properties(null_cuda PROPERTIES PREFIX "" OUTPUT_NAME nvcuda ARCHIVE_OUTPUT_NAME null_cuda)
  return()
endif()
set_target_properties(null_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1) # liboffload opens libcuda.so.

# These take a while to compile, and no test needs them.
add_test_kernels(bench_bitcode SOURCE kernels.cpp OUTPUT ${kernels}/bitcode/bench.bin TARGETS bitcode)
add_test_kernels(bench_fifty SOURCE kernels.cpp OUTPUT ${kernels}/fifty.bin TARGETS
  host spirv compute_50 compute_60 compute_70 compute_80 compute_90 compute_100 sm_75 sm_80 sm_86 sm_87 sm_88
  sm_89 sm_90 sm_100 sm_100a sm_100f sm_103 sm_103a sm_110 sm_120 sm_120a sm_121 gfx803 gfx900 gfx906 gfx908
  gfx90a gfx90a:xnack+ gfx90a:xnack- gfx90c gfx942 gfx950 gfx1010 gfx1012 gfx1030 gfx1031 gfx1032 gfx1034
  gfx1035 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1200 gfx1201)
add_test_kernels(bench_services SOURCE service_kernels.cpp OUTPUT ${kernels}/bench_services.bin TARGETS host ptx)
add_test_kernels(bench_cuda_printf SOURCE service_kernels.cpp OUTPUT ${kernels}/cuda_printf.bin TARGETS ptx
                 OPTIONS -DWITH_CUDA_PRINTF)
set_target_properties(bench_bitcode bench_cuda_printf bench_fifty bench_services PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(bench_images)
add_dependencies(bench_images bench_bitcode bench_cuda_printf bench_services)
if(GANTRY_PTXAS)
  add_dependencies(bench_images bench_fifty)
endif()

add_executable(bench-dlopen side_dlopen.cpp)
target_link_libraries(bench-dlopen PRIVATE ${CMAKE_DL_LIBS})

add_executable(bench-steady-state steady_state.cpp)
target_link_libraries(bench-steady-state PRIVATE Gantry::gantry ${CMAKE_DL_LIBS})
set_target_properties(bench-steady-state PROPERTIES ENABLE_EXPORTS ON)
add_steady_state_test(host GANTRY_DEVICES=host)

add_executable(bench-startup-empty startup.cpp)
add_executable(bench-startup-gantry startup.cpp)
target_compile_definitions(bench-startup-gantry PRIVATE WITH_GANTRY)
target_link_libraries(bench-startup-gantry PRIVATE Gantry::gantry)

find_package(OpenCL)
if(OpenCL_FOUND)
  configure_file(kernels.cl ${kernels}/bench.cl COPYONLY)
  add_executable(bench-opencl side_opencl.cpp)
  target_link_libraries(bench-opencl PRIVATE OpenCL::OpenCL)
endif()

if(NOT GANTRY_CUDA_INCLUDE_DIR)
  return()
endif()

add_executable(bench-cuda side_cuda.cpp)
target_include_directories(bench-cuda SYSTEM PRIVATE ${GANTRY_CUDA_INCLUDE_DIR})
target_link_libraries(bench-cuda PRIVATE Gantry::abi Threads::Threads ${CMAKE_DL_LIBS})

find_library(LIBOFFLOAD LLVMOffload HINTS ${LLVM_DIR}/../.. /usr/lib/llvm-22/lib)
find_path(LIBOFFLOAD_INCLUDE_DIR offload/OffloadAPI.h HINTS /usr/lib/llvm-22/include)
if(LIBOFFLOAD AND LIBOFFLOAD_INCLUDE_DIR AND GANTRY_PTXAS)
  add_custom_command(OUTPUT ${kernels}/bench.cubin
    COMMAND ${GANTRY_PTXAS} -arch=${GANTRY_BENCH_GPU} ${kernels}/bench.bin.ptx -o ${kernels}/bench.cubin
    DEPENDS ${kernels}/bench.bin VERBATIM)
  add_executable(bench-offload side_offload.cpp ${kernels}/bench.cubin)
  add_dependencies(bench-offload bench_kernels)
  target_include_directories(bench-offload SYSTEM PRIVATE ${LIBOFFLOAD_INCLUDE_DIR})
  target_link_libraries(bench-offload PRIVATE ${LIBOFFLOAD} Threads::Threads ${CMAKE_DL_LIBS})
endif()
