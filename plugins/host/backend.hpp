// The host plugin's objects and functions.
#pragma once

#include "group_runner.hpp"
#include "workers.hpp"

#include <gantry/plugin_kit.hpp>

#include <list>

struct gantry_backend_context {
  gantry::host::Workers workers{gantry::kit::host->processor_count()};
};

struct gantry_backend_kernel {
  std::string name;
  const gantry_host_kernel* descriptor = nullptr;
  gantry_host_entry entry = nullptr;
  uint32_t block_size = 0;
  // From its last launch. Until then it counts as slow.
  std::atomic<float> ns_per_item{1e9F};
};

namespace gantry::host {

// device.cpp
gantry_status discover(gantry_device_sink* sink);
gantry_status describe(gantry_backend_device* device, gantry_property_sink* sink);
gantry_status context_create(gantry_backend_device* device, gantry_backend_context** context);

// memory.cpp
gantry_status memory_allocate(gantry_backend_context* context, gantry_memory_kind kind,
                              uint64_t size, void** block);
void memory_free(gantry_backend_context* context, gantry_memory_kind kind, void* block,
                 uint64_t size);
extern const gantry_place_extension place_extension;
void copy_now(Workers& workers, const gantry_box& box);
void fill_now(Workers& workers, std::byte* to, uint64_t size, const std::byte* pattern,
              uint64_t pattern_size);

// queue.cpp
gantry_status queue_create(gantry_backend_context* context, gantry_backend_queue** queue);
void queue_destroy(gantry_backend_queue* queue);
gantry_status queue_copy(gantry_backend_queue* queue, void* to, const void* from, uint64_t size);
gantry_status queue_launch(gantry_backend_queue* queue, gantry_backend_kernel* kernel,
                           const gantry_shape* shape, const void* arguments);
gantry_status queue_signal(gantry_backend_queue* queue, uint64_t value);
gantry_status queue_wait(gantry_backend_queue* queue, uint64_t value, uint64_t timeout_ns);
extern const gantry_box_extension box_extension;
extern const gantry_fill_extension fill_extension;
extern const gantry_marks_extension marks_extension;

// program.cpp
gantry_status image_rank(gantry_backend_device* device, const gantry_image* image, uint32_t* rank);
gantry_status program_load(gantry_backend_context* context, const gantry_image* image,
                           gantry_backend_program** program);
void program_unload(gantry_backend_program* program);
gantry_status symbol_find(gantry_backend_program* program, gantry_symbol* symbol);
Ending launch_now(Workers& workers, gantry_backend_kernel& kernel, const gantry_shape& shape,
                  const void* arguments);

} // namespace gantry::host
