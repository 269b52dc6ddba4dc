/* Allocating and freeing. Memory is addressed by pointer, and kernels may use any memory that was
 * allocated on, or adopted by, their device. */
#ifndef GANTRY_API_MEMORY_H
#define GANTRY_API_MEMORY_H

#include "status.h"

typedef uint32_t gantry_memory_kind;
enum {
  GANTRY_MEMORY_DEVICE = 1, /* On the device. The host reaches it by copies. */
  GANTRY_MEMORY_PINNED = 2, /* On the host, and reached by the device directly. */
  GANTRY_MEMORY_SHARED = 3  /* Moves between the two on demand. */
};

typedef uint32_t gantry_memory_origin;
enum {
  GANTRY_ORIGIN_ALLOCATED = 1,
  GANTRY_ORIGIN_REGISTERED = 2,
  GANTRY_ORIGIN_ADOPTED = 3,
  GANTRY_ORIGIN_GLOBAL = 4 /* A program's variable. */
};

typedef struct gantry_pointer_info {
  uint32_t struct_size;
  gantry_memory_kind kind;
  gantry_device device;
  void* base;
  uint64_t size;
  gantry_memory_origin origin;
  uint32_t reserved;
} gantry_pointer_info;

/* Bytes of one kind of memory. */
typedef struct gantry_memory_usage {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t total;              /* Of the device, or of the host for pinned memory. */
  uint64_t free;               /* As the driver or the system sees it; 0 if it cannot tell. */
  uint64_t held;               /* Taken from the driver: in use, pending and cached together. */
  uint64_t peak_held;          /* The most that `held` has been. */
  uint64_t pending;            /* Freed, and waiting for queued work. */
  uint64_t cached;             /* Ready for reuse. */
  uint64_t cache_limit;        /* Whole blocks beyond this much go back to the driver. */
  uint64_t driver_allocations; /* A count, not bytes. */
} gantry_memory_usage;

/* `alignment` is a power of two, or 0. The result is always aligned to 256 bytes at least. A size
 * of 0 gives a null pointer. The caller frees the memory, which is not cleared. A kind that the
 * device's properties deny is GANTRY_ERROR_UNSUPPORTED.
 * Threads: any. Blocks: for queued work, if much freed memory waits for it. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_allocate(gantry_device device, gantry_memory_kind kind,
                                                     uint64_t size, uint64_t alignment,
                                                     void** pointer);

enum { GANTRY_PLACEMENT_UNIT = 32 * 1024 * 1024 };

/* Device memory at just that address, for data with pointers in it that another process has saved.
 * The address and the size are multiples of the unit above. GANTRY_ERROR_INVALID_POINTER means that
 * the range cannot be had, and GANTRY_ERROR_UNSUPPORTED that no range can. The caller frees it.
 * Other devices may not reach it directly.
 * Threads: any. Blocks: for the driver. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_allocate_at(gantry_device device, void* address,
                                                        uint64_t size);

/* The memory is reused only after all work queued so far, on any queue. Null is allowed.
 * Threads: any. Blocks: only for the driver to take back what the cache cannot keep. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_free(void* pointer);

/* As gantry_allocate, but the memory is yours only from the present end of `queue` on. It can
 * therefore be memory that gantry_queue_free has just released there.
 * Threads: any. Blocks: as gantry_allocate. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_queue_allocate(gantry_queue queue,
                                                           gantry_memory_kind kind, uint64_t size,
                                                           uint64_t alignment, void** pointer);

/* As gantry_free, and lets gantry_queue_allocate reuse the memory without waiting for `queue`.
 * Threads: any. Blocks: as gantry_free. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_queue_free(gantry_queue queue, void* pointer);

/* Pins the caller's host memory, so that the device copies it directly. The caller still owns it,
 * and calls gantry_memory_release before freeing it.
 * Threads: any. Blocks: for the driver. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_memory_register(gantry_device device, void* pointer,
                                                            uint64_t size);

/* Forgets registered or adopted memory. Afterwards no queued work uses it.
 * Threads: any, but not in a host function. Blocks: for all queued work. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_memory_release(void* pointer);

/* Describes the allocation that `pointer` points into.
 * Threads: any. Blocks: never. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_pointer_describe(const void* pointer,
                                                             gantry_pointer_info* info);

/* Threads: any. Blocks: for the driver. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_memory_measure(gantry_device device,
                                                           gantry_memory_kind kind,
                                                           gantry_memory_usage* usage);

/* Gives the device's cached and idle staging memory back to its driver.
 * Threads: any. Blocks: for the driver. Since 1.0. */
GANTRY_API gantry_status GANTRY_CALL gantry_memory_trim(gantry_device device);

#endif
