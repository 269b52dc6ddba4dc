# gantry_add_kernels(NAME SOURCE file (OUTPUT path | EMBED symbol) [TARGETS targets...]
#                    [IMAGES files...] [OPTIONS flags...] [KEEP_IMAGES] [PROFILE])
#
# Runs `gantry build` on a gantry/kernel.h source whenever that or a header of its changes. TARGETS,
# by default GANTRY_KERNEL_TARGETS, are those of `gantry build --help`. IMAGES go in as they are, and
# OPTIONS go to clang. KEEP_IMAGES leaves each compiled image beside the output, and PROFILE is
# `--profile`.
#
# With OUTPUT, the target NAME makes that file. With EMBED, NAME is a library to link, whose header
# symbol.h declares the file's bytes as `symbol` and their number as `symbol_size`.

set(GANTRY_KERNEL_TARGETS default CACHE STRING "What kernels are compiled for, as in gantry build --help")
find_program(GANTRY_CLANG NAMES clang++-22 clang++ HINTS /usr/lib/llvm-22/bin)
if(CMAKE_CROSSCOMPILING)
  find_program(GANTRY_COMMAND gantry NO_CMAKE_FIND_ROOT_PATH DOC "A gantry command that runs on this machine")
endif()

function(gantry_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "KEEP_IMAGES;PROFILE" "SOURCE;OUTPUT;EMBED" "TARGETS;IMAGES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCE OR (arg_OUTPUT AND arg_EMBED) OR NOT (arg_OUTPUT OR arg_EMBED))
    message(FATAL_ERROR "gantry_add_kernels takes a SOURCE, and either OUTPUT or EMBED.")
  endif()
  if(NOT GANTRY_CLANG)
    message(FATAL_ERROR "Compiling kernels needs clang 22 (Debian: clang-22 and lld-22).")
  endif()
  set(command Gantry::command)
  if(CMAKE_CROSSCOMPILING AND NOT GANTRY_COMMAND)
    message(FATAL_ERROR "Cross-compiling kernels needs a gantry that runs here. Name it in GANTRY_COMMAND.")
  elseif(CMAKE_CROSSCOMPILING)
    set(command ${GANTRY_COMMAND})
  endif()
  if(NOT arg_TARGETS)
    set(arg_TARGETS ${GANTRY_KERNEL_TARGETS})
  endif()

  set(own_folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.kernels)
  set(flags --system=$<LOWER_CASE:$<PLATFORM_ID>> --compiler=${GANTRY_CLANG} --depfile=${own_folder}/headers.d)
  if(arg_EMBED)
    set(arg_OUTPUT ${own_folder}/${arg_EMBED}.o)
    list(APPEND flags --embed=${arg_EMBED})
  endif()
  if(arg_KEEP_IMAGES)
    list(APPEND flags --keep-images)
  endif()
  if(arg_PROFILE)
    list(APPEND flags --profile)
  endif()
  set(images)
  foreach(image IN LISTS arg_IMAGES)
    cmake_path(ABSOLUTE_PATH image)
    list(APPEND images ${image})
    list(APPEND flags --image=${image})
  endforeach()
  list(TRANSFORM arg_TARGETS PREPEND --target=)
  list(TRANSFORM arg_OPTIONS PREPEND --flag=)
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  cmake_path(GET arg_OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY ${own_folder} ${folder})
  get_property(recipes GLOBAL PROPERTY GANTRY_KERNEL_RECIPES)
  add_custom_command(OUTPUT ${arg_OUTPUT}
    COMMAND ${command} build ${arg_SOURCE} -o ${arg_OUTPUT} ${flags} ${arg_TARGETS} ${arg_OPTIONS}
    DEPENDS ${arg_SOURCE} ${images} ${recipes} DEPFILE ${own_folder}/headers.d VERBATIM)
  if(NOT arg_EMBED)
    add_custom_target(${name} ALL DEPENDS ${arg_OUTPUT})
    return()
  endif()

  file(CONFIGURE OUTPUT ${own_folder}/${arg_EMBED}.h CONTENT [[
/* Written by gantry_add_kernels. Pass both to gantry_program_load. */
#include <gantry/api/base.h>

GANTRY_EXTERN_C const unsigned char @arg_EMBED@[];
GANTRY_EXTERN_C const unsigned long long @arg_EMBED@_size;
]] @ONLY)
  add_library(${name} STATIC ${arg_OUTPUT})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^C(XX)?$")
  list(GET languages 0 language)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} SYSTEM INTERFACE ${own_folder})
  target_link_libraries(${name} INTERFACE Gantry::abi)
endfunction()
