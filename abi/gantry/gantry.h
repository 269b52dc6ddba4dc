/* Gantry's application API, in C99.
 *
 * Each function's comment ends with its rules:
 *   Threads: "any" means any thread at any time, host functions included.
 *   Blocks:  what the call may wait for. "When full" means that the queue already holds as much
 *            work as it can, or that its native stream is shared (see api/native.h).
 *   Since:   the API version that introduced it.
 * A call keeps no pointer that it is given, and the caller frees no pointer that it returns,
 * unless the comment says so. */
#ifndef GANTRY_GANTRY_H
#define GANTRY_GANTRY_H

#include "api/base.h"
#include "api/bundle.h"
#include "api/copy.h"
#include "api/device.h"
#include "api/event.h"
#include "api/graph.h"
#include "api/launch.h"
#include "api/memory.h"
#include "api/native.h"
#include "api/plugins.h"
#include "api/program.h"
#include "api/properties.h"
#include "api/queue.h"
#include "api/runtime.h"
#include "api/services.h"
#include "api/status.h"
#include "api/table.h"

#endif
