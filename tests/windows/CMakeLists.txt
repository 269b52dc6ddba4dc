add_executable(as-user as_user.cpp)
add_executable(relay relay.cpp)
gantry_use_utf8(relay)
add_executable(load-library load_library.c)
target_link_libraries(load-library PRIVATE Gantry::abi)
target_link_options(load-library PRIVATE -municode)

add_library(holder SHARED holder.cpp)
target_link_libraries(holder PUBLIC Gantry::gantry)
add_executable(exits-holding holder.cpp)
target_compile_definitions(exits-holding PRIVATE PROGRAM)
target_link_libraries(exits-holding PRIVATE holder)
add_test(NAME windows.exit COMMAND exits-holding)
set_tests_properties(windows.exit PROPERTIES TIMEOUT 60)

set(settings BUILD=${PROJECT_BINARY_DIR} NATIVE_COMMAND=${GANTRY_COMMAND} ${stand_in_environment})
foreach(topic discovery programs)
  add_test_with(windows.${topic} "${settings}" ${Python3_EXECUTABLE} -m unittest discover
                -s ${CMAKE_CURRENT_SOURCE_DIR} -p test_${topic}.py)
endforeach()
# It changes the registry, which every other test reads.
set_tests_properties(windows.discovery PROPERTIES RUN_SERIAL ON)
