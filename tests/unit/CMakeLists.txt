# Core's own logic, linked directly.
add_executable(test-core box.cpp comparison.cpp disk_cache.cpp main.cpp selector.cpp size_classes.cpp
               ${PROJECT_SOURCE_DIR}/tools/gantry/comparison.cpp)
target_link_libraries(test-core PRIVATE test_support gantry_core)
gantry_optimise_whole(test-core)
add_test(NAME core COMMAND test-core)

# The library in a process, with a runtime for each test.
add_executable(test-process layout.c lifecycle.cpp main.cpp)
target_link_libraries(test-process PRIVATE test_support)
set_source_files_properties(layout.c PROPERTIES COMPILE_OPTIONS -Wpadded)
add_test(NAME process COMMAND test-process)
if(GANTRY_CUDA_INCLUDE_DIR)
  target_sources(test-process PRIVATE cuda_driver.cpp)
  set_tests_properties(process PROPERTIES ENVIRONMENT "${stand_in_environment};STAND_IN_LIBRARY=${cuda_library}")
endif()

add_executable(test-driver-faults driver_faults.cpp main.cpp)
target_link_libraries(test-driver-faults PRIVATE test_support)

if(WIN32)
  return()
endif()
target_sources(test-process PRIVATE linux.cpp)

add_test(NAME command COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py)
set_tests_properties(command PROPERTIES ENVIRONMENT
  "GANTRY_CACHE_MIB=0;BUILD=${PROJECT_BINARY_DIR};OCL_ICD_VENDORS=/no/such/folder;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/../pocl-cache;CUDA_HEADERS=${GANTRY_CUDA_INCLUDE_DIR};${stand_in_environment}")
add_test_with(language "BUILD=${PROJECT_BINARY_DIR}" ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_language.py)

add_test_kernels(vector_kernels SOURCE vector_kernels.cpp OUTPUT ${kernels}/vector.bin
                 OPTIONS -Wall -Wextra -Werror)

set(skip_reason ${without_ocloc})
# Intel's compiler takes the SPIR-V of kernel.h, for a GPU with doubles and for one without.
foreach(name_and_device conformance:pvc demo:pvc vector:pvc saxpy:dg2 saxpy:tgllp)
  string(REPLACE : ";" name_and_device ${name_and_device})
  list(POP_FRONT name_and_device name device)
  add_test_with(ocloc.${name}.${device} "" ${ocloc_compile} -file ${kernels}/${name}.bin.spv
                -device ${device} -output ${name}.${device}.zebin)
endforeach()
