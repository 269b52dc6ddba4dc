add_library(gantry SHARED discovery.cpp exports.cpp lifecycle.cpp opened_plugins.cpp)
set_source_files_properties(discovery.cpp lifecycle.cpp opened_plugins.cpp
  PROPERTIES COMPILE_OPTIONS ${gantry_for_size})
add_library(Gantry::gantry ALIAS gantry)
target_link_libraries(gantry PUBLIC gantry_abi PRIVATE gantry_core)
target_compile_definitions(gantry PRIVATE GANTRY_BUILDING_LOADER
  GANTRY_JIT_HELPER="gantry/gantry-jit${CMAKE_EXECUTABLE_SUFFIX}"
  GANTRY_PLUGIN_FOLDER="${GANTRY_PLUGIN_FOLDER}")
if(WIN32)
  set_target_properties(gantry PROPERTIES PREFIX "")
  # LLVM's code for files comes along unused. These two would bring the desktop's DLLs into a process.
  gantry_delay_load(gantry ole32.dll CoCreateInstance CoInitializeEx CoTaskMemFree CoUninitialize)
  gantry_delay_load(gantry shell32.dll ILCreateFromPathW ILFree SHCreateItemFromIDList SHGetKnownFolderPath)
  if(NOT MSVC) # lld's import library suits Microsoft's linker too, which looks for this name.
    install(FILES $<TARGET_LINKER_FILE:gantry> TYPE LIB RENAME gantry.lib)
  endif()
else()
  # Its threads and plugins outlive a dlclose, so it stays mapped.
  target_link_options(gantry PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(gantry PROPERTIES SOVERSION 1)
  include(CheckLinkerFlag)
  check_linker_flag(CXX LINKER:--icf=all GANTRY_LINKER_FOLDS)
  target_link_options(gantry PRIVATE $<$<AND:$<CONFIG:Release>,$<BOOL:${GANTRY_LINKER_FOLDS}>>:LINKER:--icf=all>)
endif()
gantry_optimise_whole(gantry)
install(TARGETS gantry EXPORT Gantry)
gantry_install_symbols(gantry ${CMAKE_INSTALL_BINDIR})
