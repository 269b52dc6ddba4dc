if(NOT WIN32)
  # The stand-in HSA runtime also has GPUs for code object version 4 and gfx8's hidden arguments.
  set(all_amd amd gfx906@4 gfx803)
  list(APPEND test_targets amdgpu-bitcode)
endif()
add_test_kernels(conformance_kernels SOURCE kernels.cpp OUTPUT ${kernels}/conformance.bin
                 TARGETS default ${all_amd} IMAGES kernels.cl)
add_test_kernels(lifetime_kernels SOURCE lifetime_kernels.cpp OUTPUT ${kernels}/lifetime.bin
                 TARGETS host nvidia ${all_amd})
foreach(part IN LISTS language_parts)
  add_test_kernels(${part}_kernels SOURCE ${part}_kernels.cpp OUTPUT ${kernels}/${part}.bin
                   OPTIONS -Wall -Wextra -Werror)
endforeach()

add_executable(gantry-conform atomics.cpp copies.cpp devices.cpp graphs.cpp images.cpp main.cpp math.cpp
               memory.cpp misuse.cpp programs.cpp queues.cpp random_programs.cpp services.cpp sub_groups.cpp)
target_link_libraries(gantry-conform PRIVATE test_support $<$<BOOL:${MINGW}>:quadmath>)
gantry_precompile(gantry-conform fixture.hpp)

add_conformance_test(host 1 "" GANTRY_DEVICES=host)
add_conformance_test(host.trap 0 [trap] GANTRY_DEVICES=host)
add_conformance_test(host.tools 0 "[queues],A graph replays*,Random programs give*,Kernels call*" GANTRY_DEVICES=host
                     GANTRY_CHECK=1 GANTRY_TRACE=conformance.json)
if(GANTRY_CUDA_INCLUDE_DIR)
  target_sources(gantry-conform PRIVATE cuda.cpp)
endif()
if(WIN32)
  return()
endif()

foreach(part IN LISTS language_parts)
  add_test_kernels(${part}_bitcode SOURCE ${part}_kernels.cpp OUTPUT ${kernels}/bitcode/${part}.bin TARGETS bitcode)
endforeach()
gantry_add_kernels(conformance_bitcode SOURCE kernels.cpp OUTPUT ${kernels}/bitcode/conformance.bin TARGETS bitcode)
gantry_add_kernels(lifetime_bitcode SOURCE lifetime_kernels.cpp OUTPUT ${kernels}/bitcode/lifetime.bin
                   TARGETS host-bitcode nvptx-bitcode amdgpu-bitcode)
add_bitcode_test(host 0 GANTRY_DEVICES=host)

# A plugin with no extensions. It is the host underneath, where memory never runs out.
add_conformance_test(fallbacks 0 ~[driver-errors]~[.] GANTRY_DEVICES=bare
                     GANTRY_PLUGIN_PATH=${PROJECT_BINARY_DIR}/drivers/plugins)
if(NOT GANTRY_CUDA_INCLUDE_DIR)
  return()
endif()

# The same kernels in each form that NVIDIA's tools make.
find_program(GANTRY_NVCC nvcc HINTS ${GANTRY_CUDA_INCLUDE_DIR}/../bin)
find_program(GANTRY_PTXAS ptxas HINTS ${GANTRY_CUDA_INCLUDE_DIR}/../bin)
if(NOT GANTRY_NVCC OR NOT GANTRY_PTXAS)
  return()
endif()
function(add_nvcc_image name)
  add_custom_command(OUTPUT ${kernels}/${name}
    COMMAND ${GANTRY_NVCC} -std=c++20 -x cu -I${PROJECT_SOURCE_DIR}/abi ${ARGN}
            ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cpp -o ${kernels}/${name}
    DEPENDS ${kernels}/conformance.bin VERBATIM)
  target_sources(nvcc_kernels PRIVATE ${kernels}/${name})
endfunction()
add_custom_command(OUTPUT ${kernels}/clang.cubin
  COMMAND ${GANTRY_PTXAS} -arch=sm_90 ${kernels}/conformance.bin.ptx -o ${kernels}/clang.cubin
  DEPENDS ${kernels}/conformance.bin VERBATIM)
add_custom_target(nvcc_kernels ALL SOURCES ${kernels}/clang.cubin)
add_dependencies(nvcc_kernels conformance_kernels)
add_nvcc_image(nvcc.ptx -ptx -arch=sm_75)
add_nvcc_image(nvcc.cubin -cubin -arch=sm_90)
add_nvcc_image(nvcc-rdc.cubin -cubin -arch=sm_90 -rdc=true)
add_nvcc_image(nvcc-a.cubin -cubin -arch=sm_90a)
add_nvcc_image(nvcc.fatbin -fatbin -gencode=arch=compute_80,code=sm_80
               -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75)
add_nvcc_image(nvcc-lz4.fatbin -fatbin -arch=sm_90 --compress-mode=speed -Xfatbin=-compress-all)
add_nvcc_image(nvcc-zstd.fatbin -fatbin -arch=compute_75 --compress-mode=size)
foreach(part IN LISTS language_parts)
  add_custom_command(OUTPUT ${kernels}/${part}.nvcc.cubin
    COMMAND ${GANTRY_NVCC} -std=c++20 -x cu -I${PROJECT_SOURCE_DIR}/abi -cubin -arch=sm_90 -Werror=all-warnings
            ${CMAKE_CURRENT_SOURCE_DIR}/${part}_kernels.cpp -o ${kernels}/${part}.nvcc.cubin
    DEPENDS ${part}_kernels ${kernels}/${part}.bin VERBATIM)
  target_sources(nvcc_kernels PRIVATE ${kernels}/${part}.nvcc.cubin)
endforeach()
