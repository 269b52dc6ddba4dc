/* The format of a host image: a shared library that exports one gantry_host_kernel for each kernel,
 * named with the prefix below. kernel.h writes it and the host plugin reads it. */
#ifndef GANTRY_KERNEL_HOST_IMAGE_H
#define GANTRY_KERNEL_HOST_IMAGE_H

#include "../api/program.h"

#define GANTRY_HOST_KERNEL_PREFIX "gantry_kernel_"
#define GANTRY_HOST_IMAGE_VERSION 1
/* A DLL also exports the size of each global, as a uint64_t with this prefix. */
#define GANTRY_HOST_SIZE_PREFIX "gantry_size_"

/* A work-item with a stack of its own, while it is not running. */
typedef struct gantry_host_fiber {
  void* stack_pointer;
  void(GANTRY_CALL* resume)(void);
  void* frame_pointer;
  struct gantry_host_fiber* next;
#ifdef _WIN32 /* Elsewhere these would cost each fiber a second cache line. */
  void *stack_start, *stack_limit, *stack_end; /* Below the limit it has yet to grow. */
#endif
} gantry_host_fiber;

/* A row of groups, from `group_id` up to `end_group` along x. In each, the work-items from `first`
 * up to `end` run in order of x, then y, then z. */
typedef struct gantry_host_work {
  uint32_t first[3];
  uint32_t end[3];
  uint32_t group_id[3];
  uint32_t end_group;
  uint32_t group_size[3];
  uint32_t group_count[3];
  void* dynamic_shared;

  /* Null until a work-item meets a barrier. That one calls `split`, which makes a ring of fibers of
   * it and the group's later work-items, and it is the last one that its caller runs. A barrier
   * then passes control to the next fiber of the ring. */
  gantry_host_fiber* current;
  void(GANTRY_CALL* split)(struct gantry_host_work* work, uint32_t group_x, uint32_t item);

  void(GANTRY_CALL* relax)(struct gantry_host_work* work);
  void(GANTRY_CALL* pause)(void);
  void(GANTRY_CALL* trap)(struct gantry_host_work* work); /* Does not return. */
} gantry_host_work;

typedef void(GANTRY_CALL* gantry_host_entry)(const void* arguments, gantry_host_work* work);

enum { GANTRY_HOST_BASELINE, GANTRY_HOST_AVX2, GANTRY_HOST_AVX512, GANTRY_HOST_VARIANTS };

/* Its gantry_parameters follow it, where they can be read without loading the library. */
typedef struct gantry_host_kernel {
  uint32_t version;
  uint32_t parameter_count;
  gantry_host_entry entries[GANTRY_HOST_VARIANTS];
  void(GANTRY_CALL* switch_fiber)(gantry_host_fiber* from, gantry_host_fiber* to);
} gantry_host_kernel;

static inline const gantry_parameter* gantry_host_parameters(const gantry_host_kernel* kernel) {
  return (const gantry_parameter*)(kernel + 1); /* NOLINT(modernize-avoid-c-style-cast): C. */
}

#endif
