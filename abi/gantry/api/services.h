/* Functions of the application's that kernels call, with gantry::call_host of kernel.h. */
#ifndef GANTRY_API_SERVICES_H
#define GANTRY_API_SERVICES_H

#include "status.h"

typedef struct gantry_service {
  uint32_t struct_size;
  uint32_t result_size;
  uint32_t parameter_count;
  uint32_t reserved;
  const uint32_t* parameter_sizes; /* A call whose sizes differ fails its queue. */

  /* Runs on one of Gantry's threads, for one work-item of the program at a time. Each argument, and
   * the result, is aligned to 8 bytes. Any status but GANTRY_OK ends the kernel and fails its
   * queue. The kernel is waiting, so a call to Gantry gets GANTRY_ERROR_WOULD_DEADLOCK, and a call
   * to the vendor's driver may never return. */
  gantry_status(GANTRY_CALL* function)(void* data, const void* const* arguments, void* result);
  void(GANTRY_CALL* release)(void* data); /* Optional. Called when the program has ended. */
  void* data;
} gantry_service;

/* A name can be given once. If this fails, `release` is never called.
 * Threads: any. Blocks: never. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_program_serve(gantry_program program, const char* name,
                                                          const gantry_service* service);

#endif
