# There is neither a real loader nor PoCL, so the test driver stands in for both.
get_directory_property(functions DIRECTORY ${PROJECT_SOURCE_DIR}/plugins/level_zero DEFINITION functions)
list(FILTER functions EXCLUDE REGEX "^(zeInit|zel)")
set(tables CommandList|Context|Device|Driver|EventPool|Event|Kernel|Memory|Mem|ModuleBuildLog|Module)
list(TRANSFORM functions REPLACE "^(zes?)(${tables})(.+)" [[FORWARD(\0, \1Get\2ProcAddrTable, pfn\3)]])
list(JOIN functions "\n" lines)
file(CONFIGURE OUTPUT forwarded_functions.inc CONTENT "FORWARD(zeInit, zeGetGlobalProcAddrTable, pfnInit)\n${lines}\n")

add_stand_in(stand_in_level_zero ze_loader.dll ${sources} twins.cpp windows_loader.cpp)
target_include_directories(stand_in_level_zero SYSTEM PRIVATE ${GANTRY_LEVEL_ZERO_INCLUDE_DIR}
                           ${GANTRY_SPIRV_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

add_stand_in_tests(level_zero ze_loader.dll ${stand_in_environment})
add_conformance_test(level_zero 4 "" ${stand_in_environment} GANTRY_DEVICES=level_zero:0,host)
