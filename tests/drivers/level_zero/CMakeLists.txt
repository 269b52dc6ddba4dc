find_path(GANTRY_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
set(sources commands.cpp device.cpp list.cpp memory.cpp module.cpp spirv.cpp)
if(WIN32)
  include(Windows.cmake)
  return()
endif()

find_package(OpenCL)
find_library(GANTRY_ZE_VALIDATION_LAYER libze_validation_layer.so.1)

set(driver libze_stand_in.so.1)
set(skip_reason ${without_spirv})
if(NOT OpenCL_FOUND OR NOT GANTRY_SPIRV_INCLUDE_DIR OR NOT GANTRY_ZE_VALIDATION_LAYER)
  set(skip_reason "the test driver needs Debian's ocl-icd-opencl-dev, spirv-headers and libze1")
else()
  add_stand_in(stand_in_level_zero ${driver} ${sources} pocl.cpp tables.cpp)
  target_include_directories(stand_in_level_zero SYSTEM PRIVATE ${GANTRY_LEVEL_ZERO_INCLUDE_DIR}
                             ${GANTRY_SPIRV_INCLUDE_DIR})
  target_link_libraries(stand_in_level_zero PRIVATE OpenCL::OpenCL)
  # The loader closes its drivers at exit, while PoCL's threads still run.
  target_link_options(stand_in_level_zero PRIVATE LINKER:-z,nodelete)
endif()

# Kernels that wait for each other need a thread each, and one build serves every group size.
set(settings ZE_ENABLE_ALT_DRIVERS=${stand_in_folder}/${driver} ZE_ENABLE_VALIDATION_LAYER=1
    ZE_ENABLE_PARAMETER_VALIDATION=1 OCL_ICD_VENDORS=${GANTRY_SPIRV_POCL}/etc/OpenCL/vendors
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/../pocl-cache-level-zero POCL_DEVICES=cpu POCL_CPU_MAX_CU_COUNT=4
    POCL_WORK_GROUP_SPECIALIZATION=0)

add_stand_in_tests(level_zero ${stand_in_folder}/${driver} ${settings})
add_conformance_test(level_zero 4 "" ${settings} GANTRY_DEVICES=level_zero:0,host)
add_bitcode_test(level_zero 2 ${settings} GANTRY_DEVICES=level_zero:0)
# A device, a part of it, and a device of another driver.
add_conformance_test(level_zero.drivers_and_parts 0
                     "[devices],Bytes*,Boxes*,A queue waits*,*across all devices*" ${settings}
                     STAND_IN_ZE_DRIVERS=2 STAND_IN_DEVICES=1 STAND_IN_ZE_PARTS=1
                     GANTRY_DEVICES=level_zero)
add_conformance_test(level_zero.no_peers_or_copy_engine 0 "Bytes*,Large*" ${settings} STAND_IN_PEERS=0
                     STAND_IN_ZE_COPY_ENGINE=0 GANTRY_DEVICES=level_zero)

add_subdirectory(tests)
