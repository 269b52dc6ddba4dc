// Gantry refuses zstd's early formats. Defining the functions by which the library would reach
// their decoders keeps 90 KB of those out of the loader.
#ifdef __ELF__

#include <cstdlib>

#define GANTRY_NEVER_CALLED(name)                                                                  \
  extern "C" [[gnu::weak]] void name() { std::abort(); }
#define GANTRY_LEGACY_FORMAT(version)                                                              \
  GANTRY_NEVER_CALLED(ZBUFF##version##_createDCtx)                                                 \
  GANTRY_NEVER_CALLED(ZBUFF##version##_decompressContinue)                                         \
  GANTRY_NEVER_CALLED(ZBUFF##version##_decompressInitDictionary)                                   \
  GANTRY_NEVER_CALLED(ZBUFF##version##_freeDCtx)                                                   \
  GANTRY_NEVER_CALLED(ZSTD##version##_createDCtx)                                                  \
  GANTRY_NEVER_CALLED(ZSTD##version##_decompress_usingDict)                                        \
  GANTRY_NEVER_CALLED(ZSTD##version##_findFrameSizeInfoLegacy)                                     \
  GANTRY_NEVER_CALLED(ZSTD##version##_freeDCtx)                                                    \
  GANTRY_NEVER_CALLED(ZSTD##version##_getFrameParams)

GANTRY_LEGACY_FORMAT(v05)
GANTRY_LEGACY_FORMAT(v06)
GANTRY_LEGACY_FORMAT(v07)

#endif
