set(GANTRY_OLD_PTXAS "" CACHE FILEPATH "A ptxas from before CUDA 12.8, for cubins with the old header")
set(samples ${kernels}/samples)
cmake_path(GET GANTRY_PTXAS PARENT_PATH nvidia_tools)
get_property(recipes GLOBAL PROPERTY GANTRY_KERNEL_RECIPES)
add_custom_command(OUTPUT ${samples}/made
  COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_append:${nvidia_tools}
          ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_samples.py ${samples}
          $<TARGET_FILE:gantry_command> "${GANTRY_OLD_PTXAS}"
  DEPENDS make_samples.py ${recipes} ${kernels}/conformance.bin VERBATIM)
add_custom_target(samples ALL DEPENDS ${samples}/made)
add_dependencies(samples conformance_kernels)

# Core's own logic, linked directly.
add_executable(test-readers ../unit/main.cpp amdgpu.cpp limits.cpp readers.cpp)
target_link_libraries(test-readers PRIVATE test_support gantry_core)
gantry_optimise_whole(test-readers)
add_test_with(images.readers "" test-readers ~[.])

gantry_add_kernels(embedded_sample SOURCE sample_kernels.cpp EMBED sample TARGETS host spirv)
add_executable(test-bundles ../unit/main.cpp api.cpp)
target_link_libraries(test-bundles PRIVATE test_support embedded_sample)
add_test_with(images.api GANTRY_DEVICES=host test-bundles)

set(settings ${stand_in_environment} BUILD=${PROJECT_BINARY_DIR} GANTRY_DEVICES=host
    SPIRV_POCL=${GANTRY_SPIRV_POCL}/etc/OpenCL/vendors POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/../pocl-cache)
foreach(topic build inspect loading)
  add_test_with(images.${topic} "${settings}" ${Python3_EXECUTABLE} -m unittest discover
                -s ${CMAKE_CURRENT_SOURCE_DIR} -p test_${topic}.py)
endforeach()

add_test_kernels(amdgpu_kernels SOURCE amdgpu_kernels.cpp OUTPUT ${kernels}/amdgpu.bin
  TARGETS host gfx9-4-generic gfx90a gfx90a@6 gfx90a:xnack+
  gfx90a:sramecc-:xnack- gfx942 gfx11-generic gfx12-generic gfx1201)
find_program(GANTRY_LLD NAMES ld.lld-22 ld.lld HINTS /usr/lib/llvm-22/bin REQUIRED)
function(add_amdgpu_opencl_image compiler processor)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/amdgpu_kernels.cl)
  set(image ${kernels}/amdgpu.cl.${processor}.hsaco)
  add_custom_command(OUTPUT ${image}
    COMMAND ${compiler} -x cl -O2 --target=amdgcn-amd-amdhsa -mcpu=${processor} -nogpulib -c
            ${source} -o ${processor}.o
    COMMAND ${GANTRY_LLD} -shared ${processor}.o -o ${image}
    DEPENDS ${source} VERBATIM)
  target_sources(amdgpu_kernels PRIVATE ${image})
endfunction()
add_amdgpu_opencl_image(${GANTRY_CLANG} gfx90a)
# Later versions have dropped gfx940.
find_program(GANTRY_CLANG_19 clang-19)
if(GANTRY_CLANG_19)
  add_amdgpu_opencl_image(${GANTRY_CLANG_19} gfx940)
else()
  set(skip_reason "clang-19, which compiles for gfx940, is not installed")
endif()
add_test_with(images.gfx940 "" test-readers [gfx940])
unset(skip_reason)

set(skip_reason ${without_ocloc})
if(GANTRY_OCLOC)
  add_zebin(conformance conformance pvc)
  add_zebin(conformance_bare conformance pvc -exclude_ir)
  add_executable(test-zebin ../unit/main.cpp zebin.cpp)
  target_link_libraries(test-zebin PRIVATE test_support gantry_core)
  gantry_optimise_whole(test-zebin)
  add_dependencies(test-zebin conformance_zebin conformance_bare_zebin)
endif()
add_test_with(images.zebin "" test-zebin)
