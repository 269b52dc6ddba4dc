/* Optional tables. Each comment ends with what core does without the table. A table is whole or
 * absent, but where a comment allows it, a function may return GANTRY_ERROR_UNSUPPORTED, having
 * done nothing, to get that fallback for one call. */
#ifndef GANTRY_PLUGIN_EXTENSIONS_H
#define GANTRY_PLUGIN_EXTENSIONS_H

#include "../api/copy.h"
#include "../api/memory.h"
#include "objects.h"

/* May be unsupported. Fallback: one copy of the pattern, then copies that double it. */
#define GANTRY_EXTENSION_FILL "fill/1"
typedef struct gantry_fill_extension {
  gantry_status(GANTRY_CALL* fill)(gantry_backend_queue* queue, void* to, uint64_t size,
                                   const void* pattern, uint64_t pattern_size);
} gantry_fill_extension;

/* No pitch is 0. May be unsupported. Fallback: a copy for each row. */
#define GANTRY_EXTENSION_BOX "box/1"
typedef struct gantry_box_extension {
  gantry_status(GANTRY_CALL* copy)(gantry_backend_queue* queue, const gantry_box* box);
} gantry_box_extension;

/* May be unsupported. Fallback: the hint is dropped. */
#define GANTRY_EXTENSION_PREFETCH "prefetch/1"
typedef struct gantry_prefetch_extension {
  gantry_status(GANTRY_CALL* prefetch)(gantry_backend_queue* queue, const void* pointer,
                                       uint64_t size, gantry_prefetch_target target);
} gantry_prefetch_extension;

/* Only copies and fills use such memory, so a plugin may translate its addresses. `pin` may be
 * unsupported. Fallback: registered memory is staged like any other host memory. */
#define GANTRY_EXTENSION_PIN "pin/1"
typedef struct gantry_pin_extension {
  gantry_status(GANTRY_CALL* pin)(gantry_backend_context* context, void* pointer, uint64_t size);
  void(GANTRY_CALL* unpin)(gantry_backend_context* context, void* pointer);
} gantry_pin_extension;

/* Device memory at a given address, as gantry_allocate_at describes it. For a device that shares
 * host memory, the unit is 64 KiB. May be unsupported. Fallback: none. */
#define GANTRY_EXTENSION_PLACE "place/1"
typedef struct gantry_place_extension {
  gantry_status(GANTRY_CALL* allocate)(gantry_backend_context* context, void* address,
                                       uint64_t size);
  void(GANTRY_CALL* free)(gantry_backend_context* context, void* address, uint64_t size);
} gantry_place_extension;

/* Whether copies on `context` reach that kind of memory of `owner`, another context of this plugin.
 * Core remembers the answer, so it covers later blocks too. Fallback: staging through the host. */
#define GANTRY_EXTENSION_PEER "peer/1"
typedef struct gantry_peer_extension {
  uint32_t(GANTRY_CALL* connect)(gantry_backend_context* context, gantry_backend_context* owner,
                                 gantry_memory_kind kind);
} gantry_peer_extension;

/* Fallback: free memory is reported as 0. */
#define GANTRY_EXTENSION_USAGE "usage/1"
typedef struct gantry_usage_extension {
  gantry_status(GANTRY_CALL* free_memory)(gantry_backend_context* context, uint64_t* bytes);
} gantry_usage_extension;

/* A mark is the vendor's event at the present end of a queue; recording one submits to the queue.
 * It may be destroyed before it is reached, or while a queue waits for it. `wait` takes marks of
 * the queue's own context, and may be unsupported. `elapsed` takes timed marks that are reached.
 * Fallback: the host waits, and reads its own clock. */
#define GANTRY_EXTENSION_MARKS "marks/1"
typedef struct gantry_marks_extension {
  gantry_status(GANTRY_CALL* record)(gantry_backend_queue* queue, uint32_t timed,
                                     gantry_backend_mark** mark);
  void(GANTRY_CALL* destroy)(gantry_backend_mark* mark);
  gantry_status(GANTRY_CALL* wait)(gantry_backend_queue* queue, gantry_backend_mark* mark);
  gantry_status(GANTRY_CALL* elapsed)(gantry_backend_mark* start, gantry_backend_mark* end,
                                      int64_t* nanoseconds);
} gantry_marks_extension;

/* `occupancy->group_size` holds the size asked for, or 0 for the best. Fallback: up to 256
 * work-items, and one group for each compute unit. */
#define GANTRY_EXTENSION_OCCUPANCY "occupancy/1"
typedef struct gantry_occupancy_extension {
  gantry_status(GANTRY_CALL* occupancy)(gantry_backend_kernel* kernel, uint32_t dynamic_shared_size,
                                        gantry_occupancy* occupancy);
} gantry_occupancy_extension;

/* As queue_signal, when a wait for `value` without a time-out follows at once. The timeline need
 * not move until that wait, which may also cover work that was submitted before it began. Fallback:
 * queue_signal. */
#define GANTRY_EXTENSION_AWAITED "awaited/1"
typedef struct gantry_awaited_extension {
  gantry_status(GANTRY_CALL* signal)(gantry_backend_queue* queue, uint64_t value);
} gantry_awaited_extension;

/* For an image whose kernels core cannot list: their names, separated by semicolons, which last as
 * long as the program. Fallback: such kernels can be found, but not listed. */
#define GANTRY_EXTENSION_NAMES "names/1"
typedef struct gantry_names_extension {
  const char*(GANTRY_CALL* kernel_names)(gantry_backend_program* program);
} gantry_names_extension;

/* Lets core keep a driver's slow builds on disk, and hand them back in gantry_image's `binary`.
 * `describe_build` adds what the result depends on, beyond the image, the plugin's file and the
 * device's product name, architecture and driver version. It is unsupported for an image that is
 * not to be kept. `binary` sets `size` if `to` is null, and otherwise writes that many bytes.
 * Fallback: every load builds. */
#define GANTRY_EXTENSION_BINARIES "binaries/1"
typedef struct gantry_binaries_extension {
  gantry_status(GANTRY_CALL* describe_build)(gantry_backend_device* device,
                                             const gantry_image* image, gantry_property_sink* sink);
  gantry_status(GANTRY_CALL* binary)(gantry_backend_program* program, void* to, uint64_t* size);
} gantry_binaries_extension;

/* `queue_query` returns GANTRY_TIMEOUT while the stream holds anyone's work, and may overlap calls
 * that submit. `identify` sets kind, base and size for memory that the driver allocated on this
 * context, and kind 0 for ordinary host memory; another device's is GANTRY_ERROR_WRONG_DEVICE.
 * It may be unsupported, and core then takes the application's word that it is device memory.
 * Fallback: no handles, and nothing can be adopted. */
#define GANTRY_EXTENSION_NATIVE "native/1"
typedef struct gantry_native_extension {
  void(GANTRY_CALL* context_handles)(gantry_backend_context* context, void** native_device,
                                     void** native_context);
  void*(GANTRY_CALL* queue_handle)(gantry_backend_queue* queue);
  gantry_status(GANTRY_CALL* queue_adopt)(gantry_backend_context* context, void* native_stream,
                                          gantry_backend_queue** queue);
  gantry_status(GANTRY_CALL* queue_query)(gantry_backend_queue* queue);
  gantry_status(GANTRY_CALL* identify)(gantry_backend_context* context, const void* pointer,
                                       gantry_pointer_info* info);
} gantry_native_extension;

/* A launch if `kernel` is set, else a fill if `pattern_size` is, else a copy. A fill's pattern is
 * 1, 2 or 4 bytes, and `to` is aligned to it. No launch is cooperative. */
typedef struct gantry_graph_node {
  gantry_backend_kernel* kernel;
  const gantry_shape* shape;
  void* to;
  const void* from; /* The source, the pattern or the argument block. */
  uint64_t size;
  uint64_t pattern_size;
} gantry_graph_node;

/* A graph runs its nodes in order. Calls on one graph never overlap. `replay` gets the nodes again,
 * with the indices of the launches whose arguments have changed. Neither that nor `destroy` affects
 * replays already submitted. Core also uses graphs to batch repeated launches, so offer them only
 * if they are faster. A replay that fails has submitted nothing, unless it gives
 * GANTRY_ERROR_DEVICE_FAULT. `create` may be unsupported, which also ends batching on that queue.
 * Fallback: core submits each node. */
#define GANTRY_EXTENSION_GRAPHS "graphs/1"
typedef struct gantry_graphs_extension {
  gantry_status(GANTRY_CALL* create)(gantry_backend_context* context,
                                     const gantry_graph_node* nodes, uint32_t count,
                                     gantry_backend_graph** graph);
  void(GANTRY_CALL* destroy)(gantry_backend_graph* graph);
  gantry_status(GANTRY_CALL* replay)(gantry_backend_graph* graph, gantry_backend_queue* queue,
                                     const gantry_graph_node* nodes, const uint32_t* changed,
                                     uint32_t changed_count);
} gantry_graphs_extension;

#endif
