find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(LZ4_INCLUDE_DIR lz4.h REQUIRED)
find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
find_library(ZLIB_ARCHIVE NAMES libz.a zlibstatic zs REQUIRED)
find_library(ZSTD_ARCHIVE NAMES libzstd.a zstd_static REQUIRED)
find_library(LZ4_ARCHIVE NAMES liblz4.a lz4_static REQUIRED)

# The archives themselves: LLVM's own targets would bring in its IR and every system library.
add_library(gantry_llvm INTERFACE)
target_include_directories(gantry_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(gantry_llvm INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
foreach(part Object BitstreamReader BinaryFormat TargetParser Support Demangle)
  target_link_libraries(gantry_llvm INTERFACE
    ${LLVM_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}LLVM${part}${CMAKE_STATIC_LIBRARY_SUFFIX})
endforeach()
target_link_libraries(gantry_llvm INTERFACE "$<$<PLATFORM_ID:Windows>:ntdll;psapi;ws2_32>")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/os/${gantry_other_system}[^/]*$")
add_library(gantry_core OBJECT ${sources})
set_source_files_properties(os/linux.cpp PROPERTIES
  COMPILE_DEFINITIONS GANTRY_VENDOR_PLUGIN_FOLDER="${GANTRY_VENDOR_PLUGIN_FOLDER}")
target_include_directories(gantry_core PUBLIC .)
target_include_directories(gantry_core SYSTEM PUBLIC ${ZSTD_INCLUDE_DIR} ${LZ4_INCLUDE_DIR} ${ZLIB_INCLUDE_DIR}
  ${FMT_INCLUDE_DIR})
target_link_libraries(gantry_core PUBLIC gantry_abi gantry_llvm ${ZSTD_ARCHIVE} ${LZ4_ARCHIVE} ${ZLIB_ARCHIVE}
  Threads::Threads ${CMAKE_DL_LIBS})
gantry_optimise_whole(gantry_core)

# All is compiled for size, except the code whose nanoseconds count.
set(hot copies/copy copies/route graphs/native_graph images/bundle images/containers/offload_binary images/selection
    memory/address_map memory/allocation memory/pool memory/region_cache memory/retirement os/processor
    programs/launch queues/batcher queues/busy_queues queues/queue queues/queue_api queues/timeline
    services/mailbox services/printing support/waiting tools/trace tools/trace_events)
list(TRANSFORM hot APPEND .cpp)
target_compile_options(gantry_core PRIVATE ${gantry_for_size})
set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS ${gantry_for_speed})
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  set_source_files_properties(${hot} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()
gantry_precompile(gantry_core <llvm/ADT/STLExtras.h> <llvm/ADT/StringRef.h>)
