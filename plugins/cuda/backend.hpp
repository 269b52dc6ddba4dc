// The CUDA plugin's objects and functions.
#pragma once

#include "driver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

struct gantry_backend_device {
  // 0 if the driver does not know it.
  [[nodiscard]] uint32_t attribute(CUdevice_attribute which) const;

  CUdevice handle = 0;
  uint32_t architecture = 0; // As in 90 for sm_90.
};

struct gantry_backend_context {
  explicit gantry_backend_context(gantry_backend_device& owner);
  gantry_backend_context(const gantry_backend_context&) = delete;
  gantry_backend_context& operator=(const gantry_backend_context&) = delete;
  ~gantry_backend_context();

  gantry_backend_device& device;
  CUcontext handle = nullptr; // The primary context, shared with the rest of the process.
  const uint32_t multiprocessors;
  const uint32_t max_pitch;
  const bool shares_concurrently;
  std::atomic<bool> signals_by_write; // Or else by a host function, which is slower.
  alignas(64) std::atomic<uint32_t> waiters{0};

  std::mutex mutex;
  std::vector<void*> timeline_pages;
  std::vector<uint64_t*> free_timelines;
  std::array<std::vector<CUevent>, 2> free_events; // Untimed and timed.
  std::mutex fill_mutex;
  bool lacks_compiler = false;
  CUmodule fill_module = nullptr;
  std::atomic<CUfunction> fill_kernel{nullptr};
};

// The timeline is a word of pinned memory that the stream writes and waiters read.
struct gantry_backend_queue {
  gantry_backend_context& context;
  CUcontext context_handle = context.handle;
  CUstream stream = nullptr;
  uint64_t* timeline = nullptr;
  bool owns_stream = false;
  bool implies_context = false;

  // While many threads use the driver, a write costs as much as a launch. A short wait that follows
  // its signal at once then synchronises the stream instead.
  std::atomic<bool> is_shared{false}, had_short_wait{false};
  std::atomic<uint64_t> unwritten{0}, synchronised{0};
  uint32_t crowded_signals = 0;
};

struct gantry_backend_kernel {
  gantry_backend_context& context;
  CUfunction function;
  std::span<const gantry_parameter> parameters;
};

namespace gantry::cuda {

// Makes a driver call that names the queue's stream. CUDA 13 takes the context from the stream when
// the thread has none, which spares a push and a pop that contend between threads.
template <class Call> CUresult on_stream(const gantry_backend_queue& queue, const Call& call) {
  CUcontext current = nullptr;
  driver.ctx_get_current(&current);
  if (current == queue.context_handle) return call();
  if (current == nullptr && queue.implies_context)
    if (const CUresult result = call(); result != CUDA_ERROR_INVALID_CONTEXT) return result;
  const Scope scope(queue.context_handle);
  return call();
}

#define GANTRY_CUDA_ON(queue, call)                                                                \
  GANTRY_TRY(check(on_stream(queue, [&] { return driver.call; }), #call))

// Ends a submission. Windows's driver holds work back until it is asked about it, which would spoil
// a capture on a stream that the application holds. A fault that it tells of lasts for the next
// wait.
inline gantry_status flush(const gantry_backend_queue& queue) {
  if (!kit::os::is_windows || !queue.owns_stream || queue.is_shared) return GANTRY_OK;
  const BlockingScope scope(queue.context_handle);
  driver.stream_query(queue.stream);
  return GANTRY_OK;
}

// The address of each argument, from which the driver lays out the block as the device wants it.
class ArgumentList {
public:
  ArgumentList(const gantry_backend_kernel& kernel, const void* block) {
    const size_t count = kernel.parameters.size();
    if (count > few_.size()) [[unlikely]]
      many_ = std::make_unique_for_overwrite<void*[]>(count);
    std::ranges::transform(kernel.parameters, data(), [=](const gantry_parameter& parameter) {
      return const_cast<char*>(static_cast<const char*>(block)) + parameter.offset;
    });
  }
  void** data() { return many_ ? many_.get() : few_.data(); }

private:
  std::array<void*, 64> few_;
  std::unique_ptr<void*[]> many_;
};

// device.cpp
gantry_status discover(gantry_device_sink* sink);
gantry_status describe(gantry_backend_device* device, gantry_property_sink* sink);
gantry_status context_create(gantry_backend_device* device, gantry_backend_context** context);
uint32_t newest_ptx_version();

// memory.cpp
gantry_status memory_allocate(gantry_backend_context* context, gantry_memory_kind kind,
                              uint64_t size, void** block);
void memory_free(gantry_backend_context* context, gantry_memory_kind kind, void* block,
                 uint64_t size);
gantry_status queue_copy(gantry_backend_queue* queue, void* to, const void* from, uint64_t size);
gantry_status identify(gantry_backend_context* context, const void* pointer,
                       gantry_pointer_info* info);
extern const gantry_box_extension box_extension;
extern const gantry_peer_extension peer_extension;
extern const gantry_pin_extension pin_extension;
extern const gantry_prefetch_extension prefetch_extension;
extern const gantry_usage_extension usage_extension;

// queue.cpp
gantry_status queue_create(gantry_backend_context* context, gantry_backend_queue** queue);
void queue_destroy(gantry_backend_queue* queue);
gantry_status queue_launch(gantry_backend_queue* queue, gantry_backend_kernel* kernel,
                           const gantry_shape* shape, const void* arguments);
gantry_status queue_signal(gantry_backend_queue* queue, uint64_t value);
gantry_status queue_wait(gantry_backend_queue* queue, uint64_t value, uint64_t timeout_ns);
extern const gantry_awaited_extension awaited_extension;
extern const gantry_marks_extension marks_extension;
extern const gantry_native_extension native_extension;

// program.cpp
gantry_status image_rank(gantry_backend_device* device, const gantry_image* image, uint32_t* rank);
gantry_status load_module(const void* image, CUmodule& module);
gantry_status program_load(gantry_backend_context* context, const gantry_image* image,
                           gantry_backend_program** program);
void program_unload(gantry_backend_program* program);
gantry_status symbol_find(gantry_backend_program* program, gantry_symbol* symbol);
extern const gantry_occupancy_extension occupancy_extension;

extern const gantry_fill_extension fill_extension;     // fill.cpp
extern const gantry_graphs_extension graphs_extension; // graph.cpp
extern const gantry_place_extension place_extension;   // place.cpp

} // namespace gantry::cuda
