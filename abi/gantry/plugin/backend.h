/* The sixteen functions that make a working plugin. */
#ifndef GANTRY_PLUGIN_BACKEND_H
#define GANTRY_PLUGIN_BACKEND_H

#include "../api/memory.h"
#include "objects.h"

typedef struct gantry_backend {
  uint32_t struct_size;
  uint32_t abi_version;
  const char* version; /* The plugin's own. */

  /* Optional. The table of extensions.h with this "name/revision", or null. */
  const void*(GANTRY_CALL* extension)(const char* name);

  /* Starts the driver and adds its platforms and devices, without creating a context. Fails with
   * GANTRY_ERROR_NO_DRIVER or _NO_DEVICE where those apply. Devices last as long as the process.
   * It is called again only after a failure or in the child of a fork. */
  gantry_status(GANTRY_CALL* discover)(gantry_device_sink* sink);

  /* Adds the device's properties, without creating a context. Core enforces the limits among them,
   * derives the max_items ones, and takes pinned_memory and shared_memory to be 1 if absent. */
  gantry_status(GANTRY_CALL* describe)(gantry_backend_device* device, gantry_property_sink* sink);

  /* A device has one context at a time, from first use to the last shutdown. */
  gantry_status(GANTRY_CALL* context_create)(gantry_backend_device* device,
                                             gantry_backend_context** context);
  void(GANTRY_CALL* context_destroy)(gantry_backend_context* context);

  /* A raw block aligned to 256 bytes. Core caches and divides it, so this may be slow. Core
   * stages copies in pinned memory even where kernels cannot reach it and the property is 0. */
  gantry_status(GANTRY_CALL* memory_allocate)(gantry_backend_context* context,
                                              gantry_memory_kind kind, uint64_t size, void** block);
  void(GANTRY_CALL* memory_free)(gantry_backend_context* context, gantry_memory_kind kind,
                                 void* block, uint64_t size);

  /* An in-order queue whose timeline starts at 0. What is submitted starts without another call.
   * Submitting may block while the queue is full. */
  gantry_status(GANTRY_CALL* queue_create)(gantry_backend_context* context,
                                           gantry_backend_queue** queue);
  void(GANTRY_CALL* queue_destroy)(gantry_backend_queue* queue);

  /* Both ends are memory of this context or reachable through the peer extension. Only a device
   * that shares host memory is given ordinary host memory. */
  gantry_status(GANTRY_CALL* queue_copy)(gantry_backend_queue* queue, void* to, const void* from,
                                         uint64_t size);

  /* `arguments` is a block in the layout of the kernel's parameters, with no promised alignment.
   * An unsized parameter's `size` bytes, at least 16, are followed by a uint32_t: how many are
   * given. One kernel may be launched on several queues at once. */
  gantry_status(GANTRY_CALL* queue_launch)(gantry_backend_queue* queue,
                                           gantry_backend_kernel* kernel, const gantry_shape* shape,
                                           const void* arguments);

  /* Moves the timeline to `value` once earlier work is done and visible to the host and to other
   * queues. Values rise, with gaps. If this fails, no earlier work may still be running. */
  gantry_status(GANTRY_CALL* queue_signal)(gantry_backend_queue* queue, uint64_t value);

  /* Blocks until the timeline reaches `value`, which a signal already covers, or returns
   * GANTRY_TIMEOUT. Any other failure means that work before `value` failed and that
   * none of that work is still running. Core goes on signalling and waiting after a failure, and
   * each such wait must end too. Several threads may wait while another submits. */
  gantry_status(GANTRY_CALL* queue_wait)(gantry_backend_queue* queue, uint64_t value,
                                         uint64_t timeout_ns);

  /* GANTRY_ERROR_INCOMPATIBLE_IMAGE is a no. Core tries higher ranks first: among images in the
   * formats that the device's properties list or that core does not know, and then among the rest.
   * For an unknown format, 0 says only that the driver could be asked. If the device has the
   * property GANTRY_PROPERTY_LLVM_TRIPLE, core compiles the bitcode that is accepted here, and
   * ranks and loads the result. */
  gantry_status(GANTRY_CALL* image_rank)(gantry_backend_device* device, const gantry_image* image,
                                         uint32_t* rank);

  /* These block until the program's global constructors, or destructors, have run. The image's
   * bytes go when the load returns. */
  gantry_status(GANTRY_CALL* program_load)(gantry_backend_context* context,
                                           const gantry_image* image,
                                           gantry_backend_program** program);
  void(GANTRY_CALL* program_unload)(gantry_backend_program* program);

  /* Core remembers each kernel, and never looks up two of one program at once. Globals may be
   * unsupported. */
  gantry_status(GANTRY_CALL* symbol_find)(gantry_backend_program* program, gantry_symbol* symbol);
} gantry_backend;

#endif
