# OpenCL runs on real drivers. The stand-in is a layer between the loader and PoCL.
add_stand_in(stand_in_opencl libopencl-layer.so layer.cpp disguise.cpp)
target_include_directories(stand_in_opencl SYSTEM PRIVATE ${GANTRY_OPENCL_INCLUDE_DIR})
set(layer ${stand_in_folder}/libopencl-layer.so)

target_sources(gantry-conform PRIVATE ${PROJECT_SOURCE_DIR}/tests/conformance/opencl.cpp)
target_include_directories(gantry-conform SYSTEM PRIVATE ${GANTRY_OPENCL_INCLUDE_DIR})

# Specialised, PoCL compiles for each group size, and older versions mix up the results.
set(cache POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/../pocl-cache POCL_WORK_GROUP_SPECIALIZATION=0)
set(system_pocl /etc/OpenCL/vendors/pocl.icd)
if(NOT EXISTS ${system_pocl})
  set(skip_reason "PoCL is not installed (Debian: pocl-opencl-icd)")
endif()
set(settings ${cache} OCL_ICD_VENDORS=${system_pocl})
add_conformance_test(opencl.source 20 "" ${settings} ${with_cache} GANTRY_DEVICES=opencl)
list(APPEND settings OPENCL_LAYERS=${layer})
add_conformance_test(opencl.coarse_svm 27 "" ${settings} GANTRY_DEVICES=opencl STAND_IN_OPENCL=coarse)
add_stand_in_tests(opencl ${layer} ${settings} STAND_IN_OPENCL=coarse)

set(skip_reason ${without_spirv})
set(settings ${cache} OCL_ICD_VENDORS=${GANTRY_SPIRV_POCL}/etc/OpenCL/vendors)
add_conformance_test(opencl.spirv 13 "" ${settings} GANTRY_DEVICES=opencl)
add_bitcode_test(opencl 5 ${settings} GANTRY_DEVICES=opencl)
add_conformance_test(opencl.with_host 0 [random] ${settings} GANTRY_DEVICES=opencl,host)
list(APPEND settings OPENCL_LAYERS=${layer} STAND_IN_OPENCL=usm GANTRY_DEVICES=opencl)
add_test_with(driver_faults.opencl.usm "${settings};STAND_IN_LIBRARY=${layer}" test-driver-faults)
