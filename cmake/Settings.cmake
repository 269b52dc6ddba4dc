# How Gantry's own code is compiled and linked.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the layout of an installation, so the loader finds its plugins in both. The
# empty expression keeps generators from adding a folder for the configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:>)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib$<0:>)
if(WIN32)
  set(gantry_other_system linux)
  set(gantry_loader_folder ${CMAKE_INSTALL_BINDIR})
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:>)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS _WIN32_WINNT=0x0A00)
  enable_language(RC)
else()
  set(gantry_other_system windows)
  set(gantry_loader_folder ${CMAKE_INSTALL_LIBDIR})
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib$<0:>)
endif()
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(MSVC)
  add_compile_options(/W3 /utf-8 /permissive- /Gw $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
  add_link_options(/DEBUG /OPT:REF /MANIFEST:NO)
  set(gantry_for_size $<$<CONFIG:Release>:/O1>)
  set(gantry_for_speed $<$<CONFIG:Release>:/O2>)
else()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
                      "$<$<COMPILE_LANGUAGE:C,CXX>:-ffunction-sections;-fdata-sections>")
  add_link_options(LINKER:--gc-sections LINKER:$<IF:$<PLATFORM_ID:Windows>,--no-insert-timestamp,--as-needed>)
  set(gantry_for_size $<$<CONFIG:Release>:-Os>)
  set(gantry_for_speed $<$<CONFIG:Release>:-O3>)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # The intrin.h of MinGW-w64 10 includes two of clang's headers that it must not.
  add_compile_definitions(__CPUID_H _MM3DNOW_H_INCLUDED)
  # For code that uses std::call_once, whose thread-local variables have GCC's form.
  set(gantry_with_call_once $<$<COMPILE_LANGUAGE:CXX>:-femulated-tls>)
endif()
find_package(Threads REQUIRED)

option(GANTRY_LINK_TIME_OPTIMISATION "Optimise the loader as a whole in release builds" ON)
function(gantry_optimise_whole target)
  set_target_properties(${target} PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ${GANTRY_LINK_TIME_OPTIMISATION})
endfunction()

# Parsing the standard library is half of the time that most files take.
function(gantry_precompile target)
  set(standard algorithm array atomic chrono condition_variable deque filesystem functional map memory mutex
      span string thread vector)
  list(TRANSFORM standard REPLACE .+ "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${standard} ${ARGN})
endfunction()

# Arguments, paths and variables are then UTF-8 on Windows, as they are on Linux.
function(gantry_use_utf8 program)
  target_sources(${program} PRIVATE $<$<PLATFORM_ID:Windows>:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/utf8.rc>)
endfunction()

# A PDB is named for its target, since the command and the library are both "gantry".
function(gantry_install_symbols target folder)
  if(NOT WIN32)
    return()
  endif()
  set(symbols $<TARGET_FILE_DIR:${target}>/${target}.pdb)
  if(MSVC)
    set_target_properties(${target} PROPERTIES PDB_NAME ${target})
  else()
    target_link_options(${target} PRIVATE LINKER:--pdb=${symbols})
  endif()
  install(FILES ${symbols} DESTINATION ${folder})
endfunction()
