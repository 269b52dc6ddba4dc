/* The one list of the API's functions, which drives the table and the exports. It only grows, and
 * only at its end. An entry is (result, name, parameters, arguments); STARTED ones need a start. */
#ifndef GANTRY_API_FUNCTIONS_H
#define GANTRY_API_FUNCTIONS_H

/* clang-format off */
#define GANTRY_FUNCTIONS(ANYTIME, STARTED) \
  ANYTIME(uint32_t, version, (void), ()) \
  ANYTIME(gantry_status, start, (void), ()) \
  ANYTIME(gantry_status, shutdown, (void), ()) \
  ANYTIME(const char*, status_name, (gantry_status status), (status)) \
  ANYTIME(const char*, error_message, (void), ()) \
  ANYTIME(int64_t, error_vendor_code, (void), ()) \
  STARTED(gantry_status, plugin_list, (gantry_plugin* plugins, uint32_t capacity, uint32_t* \
      count), (plugins, capacity, count)) \
  STARTED(gantry_status, plugin_describe, (gantry_plugin plugin, gantry_plugin_info* info), \
      (plugin, info)) \
  STARTED(gantry_status, platform_list, (gantry_platform* platforms, uint32_t capacity, uint32_t* \
      count), (platforms, capacity, count)) \
  STARTED(gantry_status, platform_describe, (gantry_platform platform, gantry_platform_info* \
      info), (platform, info)) \
  STARTED(gantry_status, device_list, (const char* selector, gantry_device* devices, uint32_t \
      capacity, uint32_t* count), (selector, devices, capacity, count)) \
  STARTED(gantry_status, device_find, (const char* selector, gantry_device* device), (selector, \
      device)) \
  STARTED(gantry_status, device_describe, (gantry_device device, gantry_device_info* info), \
      (device, info)) \
  STARTED(gantry_status, device_property, (gantry_device device, const char* name, \
      gantry_property* property), (device, name, property)) \
  STARTED(gantry_status, device_property_at, (gantry_device device, uint32_t index, \
      gantry_property* property), (device, index, property)) \
  STARTED(gantry_status, allocate, (gantry_device device, gantry_memory_kind kind, uint64_t size, \
      uint64_t alignment, void** pointer), (device, kind, size, alignment, pointer)) \
  STARTED(gantry_status, free, (void* pointer), (pointer)) \
  STARTED(gantry_status, queue_allocate, (gantry_queue queue, gantry_memory_kind kind, uint64_t \
      size, uint64_t alignment, void** pointer), (queue, kind, size, alignment, pointer)) \
  STARTED(gantry_status, queue_free, (gantry_queue queue, void* pointer), (queue, pointer)) \
  STARTED(gantry_status, memory_register, (gantry_device device, void* pointer, uint64_t size), \
      (device, pointer, size)) \
  STARTED(gantry_status, memory_release, (void* pointer), (pointer)) \
  STARTED(gantry_status, pointer_describe, (const void* pointer, gantry_pointer_info* info), \
      (pointer, info)) \
  STARTED(gantry_status, memory_measure, (gantry_device device, gantry_memory_kind kind, \
      gantry_memory_usage* usage), (device, kind, usage)) \
  STARTED(gantry_status, memory_trim, (gantry_device device), (device)) \
  STARTED(gantry_status, copy, (gantry_queue queue, void* to, const void* from, uint64_t size), \
      (queue, to, from, size)) \
  STARTED(gantry_status, copy_box, (gantry_queue queue, const gantry_box* box), (queue, box)) \
  STARTED(gantry_status, fill, (gantry_queue queue, void* to, uint64_t size, const void* pattern, \
      uint64_t pattern_size), (queue, to, size, pattern, pattern_size)) \
  STARTED(gantry_status, prefetch, (gantry_queue queue, const void* pointer, uint64_t size, \
      gantry_prefetch_target target), (queue, pointer, size, target)) \
  STARTED(gantry_status, queue_create, (gantry_device device, gantry_queue* queue), (device, \
      queue)) \
  STARTED(gantry_status, queue_destroy, (gantry_queue queue), (queue)) \
  STARTED(gantry_status, queue_describe, (gantry_queue queue, gantry_queue_info* info), (queue, \
      info)) \
  STARTED(gantry_status, queue_wait, (gantry_queue queue, uint64_t timeout_ns), (queue, \
      timeout_ns)) \
  STARTED(gantry_status, queue_call, (gantry_queue queue, gantry_host_function function, void* \
      data), (queue, function, data)) \
  STARTED(gantry_status, event_record, (gantry_queue queue, gantry_event_flags flags, \
      gantry_event* event), (queue, flags, event)) \
  STARTED(gantry_status, event_destroy, (gantry_event event), (event)) \
  STARTED(gantry_status, event_wait, (gantry_event event, uint64_t timeout_ns), (event, \
      timeout_ns)) \
  STARTED(gantry_status, event_elapsed, (gantry_event start, gantry_event end, int64_t* \
      nanoseconds), (start, end, nanoseconds)) \
  STARTED(gantry_status, queue_after, (gantry_queue queue, gantry_event event), (queue, event)) \
  STARTED(gantry_status, program_load, (gantry_device device, const void* image, uint64_t size, \
      gantry_program* program), (device, image, size, program)) \
  STARTED(gantry_status, program_destroy, (gantry_program program), (program)) \
  STARTED(gantry_status, kernel_list, (gantry_program program, gantry_kernel* kernels, uint32_t \
      capacity, uint32_t* count), (program, kernels, capacity, count)) \
  STARTED(gantry_status, kernel_find, (gantry_program program, const char* name, gantry_kernel* \
      kernel), (program, name, kernel)) \
  STARTED(gantry_status, kernel_describe, (gantry_kernel kernel, gantry_kernel_info* info), \
      (kernel, info)) \
  STARTED(gantry_status, global_find, (gantry_program program, const char* name, void** pointer, \
      uint64_t* size), (program, name, pointer, size)) \
  STARTED(gantry_status, launch, (gantry_queue queue, gantry_kernel kernel, const gantry_shape* \
      shape, const gantry_argument* arguments, uint32_t argument_count), (queue, kernel, shape, \
      arguments, argument_count)) \
  STARTED(gantry_status, kernel_occupancy, (gantry_kernel kernel, uint32_t group_size, uint32_t \
      dynamic_shared_size, gantry_occupancy* occupancy), (kernel, group_size, dynamic_shared_size, \
      occupancy)) \
  STARTED(gantry_status, graph_create, (gantry_device device, gantry_graph* graph), (device, \
      graph)) \
  STARTED(gantry_status, graph_destroy, (gantry_graph graph), (graph)) \
  STARTED(gantry_status, graph_launch, (gantry_graph graph, gantry_kernel kernel, const \
      gantry_shape* shape, const gantry_argument* arguments, uint32_t argument_count, uint32_t* \
      node), (graph, kernel, shape, arguments, argument_count, node)) \
  STARTED(gantry_status, graph_copy, (gantry_graph graph, void* to, const void* from, uint64_t \
      size), (graph, to, from, size)) \
  STARTED(gantry_status, graph_fill, (gantry_graph graph, void* to, uint64_t size, const void* \
      pattern, uint64_t pattern_size), (graph, to, size, pattern, pattern_size)) \
  STARTED(gantry_status, graph_update, (gantry_graph graph, uint32_t node, const gantry_argument* \
      arguments, uint32_t argument_count), (graph, node, arguments, argument_count)) \
  STARTED(gantry_status, graph_replay, (gantry_graph graph, gantry_queue queue), (graph, queue)) \
  STARTED(gantry_status, device_native, (gantry_device device, void** native_device, void** \
      native_context), (device, native_device, native_context)) \
  STARTED(gantry_status, queue_native, (gantry_queue queue, void** native_stream), (queue, \
      native_stream)) \
  STARTED(gantry_status, queue_adopt, (gantry_device device, void* native_stream, gantry_queue* \
      queue), (device, native_stream, queue)) \
  STARTED(gantry_status, memory_adopt, (gantry_device device, void* pointer, uint64_t size), \
      (device, pointer, size)) \
  STARTED(gantry_status, device_same, (gantry_device first, gantry_device second, uint32_t* \
      is_same), (first, second, is_same)) \
  STARTED(gantry_status, program_built_in, (gantry_device device, const char* names, \
      gantry_program* program), (device, names, program)) \
  STARTED(gantry_status, bundle_open, (const void* data, uint64_t size, gantry_bundle* bundle), \
      (data, size, bundle)) \
  STARTED(gantry_status, bundle_destroy, (gantry_bundle bundle), (bundle)) \
  STARTED(gantry_status, bundle_count, (gantry_bundle bundle, uint32_t* count), (bundle, count)) \
  STARTED(gantry_status, image_describe, (gantry_bundle bundle, uint32_t image, \
      gantry_image_info* info), (bundle, image, info)) \
  STARTED(gantry_status, image_symbol_count, (gantry_bundle bundle, uint32_t image, uint32_t* \
      count), (bundle, image, count)) \
  STARTED(gantry_status, image_symbol_at, (gantry_bundle bundle, uint32_t image, uint32_t index, \
      gantry_symbol_info* info), (bundle, image, index, info)) \
  STARTED(gantry_status, image_extract, (gantry_bundle bundle, uint32_t image, void* to, uint64_t \
      capacity), (bundle, image, to, capacity)) \
  STARTED(gantry_status, image_rank, (gantry_bundle bundle, uint32_t image, gantry_device device, \
      uint64_t* rank), (bundle, image, device, rank)) \
  STARTED(gantry_status, program_serve, (gantry_program program, const char* name, const \
      gantry_service* service), (program, name, service)) \
  STARTED(gantry_status, allocate_at, (gantry_device device, void* address, uint64_t size), \
      (device, address, size))
/* clang-format on */

#endif
