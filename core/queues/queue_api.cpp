// The API for queues and host functions.
#include "api.hpp"
#include "queues/submission.hpp"
#include "support/structs.hpp"
#include "tools/checker.hpp"
#include "tools/lane.hpp"

namespace gantry::core {
namespace {

Status add_queue(std::shared_ptr<Timeline> timeline, gantry_queue& handle) {
  const auto make = [&](gantry_queue self, SpinLock& lock) {
    auto queue = std::make_shared<Queue>(self, lock, std::move(timeline));
    const Tools& tools = runtime().tools;
    if (tools.checker) queue->timeline.listen(queue->history = std::make_shared<LaunchHistory>());
    if (tools.trace != nullptr) Lane::add_to(*queue, *tools.trace);
    // A shared queue counts as busy from the start.
    if (queue->timeline.is_shared) queue->end();
    return queue;
  };
  return runtime().queues.emplace(make, handle);
}

Status call_host_function(Stream& stream, gantry_host_function function, void* data) {
  const Status before = stream.drain();
  Status result = GANTRY_OK;
  try {
    result = function(data, before);
  } catch (...) {
    return fail(GANTRY_ERROR_HOST_FUNCTION, "a host function threw an exception");
  }
  if (before != GANTRY_OK || result == GANTRY_OK) return GANTRY_OK;
  return record_failure(GANTRY_ERROR_HOST_FUNCTION, result,
                        text("a host function returned {} ({})", result, api::status_name(result)));
}

} // namespace

Status api::queue_create(gantry_device device, gantry_queue* queue) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(require(queue, "queue"));
  std::shared_ptr<Timeline> timeline;
  GANTRY_TRY(Timeline::create(*context, timeline));
  return add_queue(std::move(timeline), *queue);
}

Status api::queue_adopt(gantry_device device, void* native_stream, gantry_queue* queue) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(require(queue, "queue"));
  std::shared_ptr<Timeline> timeline;
  GANTRY_TRY(Timeline::adopt(*context, native_stream, timeline));
  return add_queue(std::move(timeline), *queue);
}

Status api::queue_destroy(gantry_queue queue) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  if (found->is_driven_here())
    return fail(GANTRY_ERROR_WOULD_DEADLOCK, "a host function cannot destroy its own queue");
  // Its host functions may still use the handle, and add work with it.
  static_cast<void>(found->wait_for_all(Deadline::never()));
  GANTRY_TRY(runtime().queues.remove(queue, found));
  static_cast<void>(found->wait(found->issued(), Deadline::never()));
  found->close();
  runtime().busy_queues.remove(*found);
  runtime().retirement.collect();
  return found->unreported_failure();
}

Status api::queue_describe(gantry_queue queue, gantry_queue_info* info) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  return write_result(info,
                      {0, found->timeline.is_shared ? 1U : 0U, found->context.device.handle,
                       found->batched_count()},
                      "info");
}

Status api::queue_wait(gantry_queue queue, uint64_t timeout_ns) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  GANTRY_TRY(found->report(found->wait_for_all(Deadline(timeout_ns))));
  if (!runtime().retirement.is_empty()) runtime().retirement.collect();
  return GANTRY_OK;
}

Status api::queue_call(gantry_queue queue, gantry_host_function function, void* data) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  if (function == nullptr) return fail(GANTRY_ERROR_INVALID_VALUE, "`function` is null");
  const auto call = [=](Stream& stream) { return call_host_function(stream, function, data); };
  if (Lane* lane = submission.queue->lane.get()) [[unlikely]]
    return lane->submit(submission, {"host", "Host function"}, true, {call, 2, true});
  return submission.defer({call, 2, true});
}

Status api::queue_native(gantry_queue queue, void** native_stream) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  GANTRY_TRY(require(native_stream, "native_stream"));
  const auto& native = found->context.backend.native;
  if (!native)
    return fail(GANTRY_ERROR_UNSUPPORTED, "{} has no native streams", found->context.name());
  GANTRY_TRY(found->share());
  *native_stream = native->queue_handle(found->timeline.native());
  return GANTRY_OK;
}

} // namespace gantry::core
