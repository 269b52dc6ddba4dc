# The tests that every backend gets. After its named arguments, each takes VARIABLE=value settings.

# For a test that loads the same kernels many times: the first load fills the cache, and others use it.
set(with_cache GANTRY_CACHE_MIB=64 GANTRY_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)

# Where `skip_reason` is set, the test shows as skipped. No test touches the user's own cache.
function(add_test_with name settings)
  if(skip_reason)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${skip_reason}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
    return()
  endif()
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "GANTRY_CACHE_MIB=0;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support;PYTHONDONTWRITEBYTECODE=1;${settings}")
  # Two processes that fill PoCL's cache at once can leave a wrong kernel in it.
  if(settings MATCHES "POCL_CACHE_DIR=([^;]+)" AND name MATCHES "level_zero")
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK ${CMAKE_MATCH_0})
  endif()
endfunction()

# `filter` is Catch2's. The test fails if more than `unsupported` runs are.
function(add_conformance_test name unsupported filter)
  add_test_with(conformance.${name} "${ARGN}" gantry-conform --max-unsupported=${unsupported} ${filter})
endfunction()

# The tests of kernels again, on what the JIT makes of their bitcode.
function(add_bitcode_test name unsupported)
  if(WIN32)
    return()
  elseif(NOT TARGET gantry-jit)
    set(skip_reason "the JIT helper was not built")
  endif()
  add_test_with(conformance.${name}.bitcode "${with_cache};${ARGN}" gantry-conform
                --max-unsupported=${unsupported} --kernels=${kernels}/bitcode [programs],[language])
endfunction()

# Traces, checks, recordings and profiles. The arguments include GANTRY_DEVICES.
function(add_tool_tests name)
  add_test_with(tools.${name} "BUILD=${PROJECT_BINARY_DIR};LLVM_PROFDATA=${GANTRY_LLVM_PROFDATA};${ARGN}"
                ${Python3_EXECUTABLE} -m unittest discover -s ${PROJECT_SOURCE_DIR}/tests/tools)
endfunction()

function(add_steady_state_test name)
  if(GANTRY_BUILD_BENCHMARK AND NOT WIN32)
    add_test_with(steady_state.${name} "${ARGN}" bench-steady-state)
  endif()
endfunction()

# For a plugin over a stand-in driver, which `library` names for dlopen.
function(add_stand_in_tests plugin library)
  set(settings ${ARGN} GANTRY_DEVICES=${plugin} STAND_IN_LIBRARY=${library})
  add_test_with(driver_faults.${plugin} "${settings}" test-driver-faults)
  add_steady_state_test(${plugin} ${settings})
endfunction()
