/* The whole API from one symbol, for programs that dlopen the library. */
#ifndef GANTRY_API_TABLE_H
#define GANTRY_API_TABLE_H

#include "bundle.h"
#include "copy.h"
#include "device.h"
#include "event.h"
#include "functions.h"
#include "launch.h"
#include "memory.h"
#include "plugins.h"
#include "program.h"
#include "queue.h"
#include "services.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration. */
#define GANTRY_TABLE_ENTRY(result, name, parameters, arguments)                                    \
  result(GANTRY_CALL* name) parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

/* One member for each function, named without "gantry_". */
typedef struct gantry_api {
  uint32_t struct_size;
  uint32_t api_version;
  GANTRY_FUNCTIONS(GANTRY_TABLE_ENTRY, GANTRY_TABLE_ENTRY)
} gantry_api;

#undef GANTRY_TABLE_ENTRY

/* Pass GANTRY_API_VERSION. The result is null if the library is older than that or of another
 * major version, and otherwise lasts as long as the process.
 * Threads: any. Blocks: never. Since 1.0. */
GANTRY_API const gantry_api* GANTRY_CALL gantry_get_api(uint32_t version);
typedef const gantry_api*(GANTRY_CALL* gantry_get_api_function)(uint32_t version);

#endif
