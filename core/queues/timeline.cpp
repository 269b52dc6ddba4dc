#include "queues/timeline.hpp"

#include "support/log.hpp"

#include <llvm/ADT/STLExtras.h>

namespace gantry::core {

Status Timeline::create(Context& context, std::shared_ptr<Timeline>& timeline) {
  gantry_backend_queue* queue = nullptr;
  GANTRY_TRY(context.backend.queue_create(context.native(), &queue));
  timeline = std::make_shared<Timeline>(
      context, Owned<gantry_backend_queue>(queue, context.backend.queue_destroy));
  return GANTRY_OK;
}

Status Timeline::adopt(Context& context, void* native_stream, std::shared_ptr<Timeline>& timeline) {
  const auto& native = context.backend.native;
  if (!native)
    return core::fail(GANTRY_ERROR_UNSUPPORTED, "{} has no native streams", context.name());
  gantry_backend_queue* queue = nullptr;
  GANTRY_TRY(native->queue_adopt(context.native(), native_stream, &queue));
  timeline = std::make_shared<Timeline>(
      context, Owned<gantry_backend_queue>(queue, context.backend.queue_destroy));
  timeline->is_shared = true;
  return GANTRY_OK;
}

Status Timeline::wait(uint64_t value, Deadline deadline) {
  // A queue that has failed is still asked about values before that: it may not have reached them.
  if (completed_.load() < value && !(value >= failed_from_.load() && is_settled(value))) {
    Status status = context.backend.queue_wait(native(), value, deadline.remaining_ns());
    if (has_listeners_.load() && status == GANTRY_OK) [[unlikely]]
      status = tell_listeners(value, deadline);
    if (status == GANTRY_TIMEOUT) return status;
    if (status == GANTRY_OK) {
      raise(completed_, value);
    } else {
      fail_from(value, status);
      raise(abandoned_, value);
    }
  }
  return outcome(value);
}

Status Timeline::note_idle(uint64_t value) {
  const Status status = has_listeners_ ? tell_listeners(value, Deadline::now()) : GANTRY_OK;
  if (status == GANTRY_TIMEOUT) return status;
  if (status != GANTRY_OK) fail(status);
  raise(completed_, value);
  covered_ = value;
  return GANTRY_OK;
}

void Timeline::listen(const std::shared_ptr<Listener>& listener) {
  const std::lock_guard guard(listeners_mutex_);
  std::erase_if(listeners_,
                [&](const auto& each) { return each.expired() || each.lock() == listener; });
  listeners_.push_back(listener);
  has_listeners_ = true;
}

std::vector<std::shared_ptr<Listener>> Timeline::listeners() {
  const std::lock_guard guard(listeners_mutex_);
  std::vector<std::shared_ptr<Listener>> living;
  for (const auto& each : listeners_)
    if (auto listener = each.lock()) living.push_back(std::move(listener));
  return living;
}

Status Timeline::tell_listeners(uint64_t value, Deadline deadline) {
  for (const auto& listener : listeners()) GANTRY_TRY(listener->reached(*this, value, deadline));
  return GANTRY_OK;
}

Status Timeline::outcome(uint64_t value) const {
  if (value < failed_from_.load()) return GANTRY_OK;
  const std::lock_guard guard(failure_mutex_);
  return failure_.raise();
}

void Timeline::raise(std::atomic<uint64_t>& mark, uint64_t value) {
  uint64_t known = mark.load();
  while (known < value && !mark.compare_exchange_weak(known, value)) {}
}

void Timeline::signal(uint64_t value, bool follows_work, bool is_awaited) {
  const uint64_t covered = covered_.load();
  if (value <= covered) return;
  if (!follows_work && !is_shared && completed_.load() >= covered) {
    raise(completed_, value);
  } else {
    is_alone_ = context.last_signaller.exchange(this, std::memory_order_relaxed) == this;
    const auto submit = is_awaited ? context.backend.awaited.signal : context.backend.queue_signal;
    if (const Status status = submit(native(), value); status != GANTRY_OK) {
      fail(status);
      raise(abandoned_, value);
    }
  }
  covered_.store(value, std::memory_order_release);
}

void Timeline::fail_from(uint64_t value, Status status) {
  const std::lock_guard guard(failure_mutex_);
  if (!has_failed()) {
    failure_ = Failure::latest(status);
    if (status == GANTRY_ERROR_DEVICE_FAULT)
      static_cast<void>(catching([&] {
        // The first to listen has the last word, so that a tool's report has the whole cause.
        const auto all = listeners();
        for (const auto& listener : llvm::reverse(all)) listener->explain(*this, failure_);
        return GANTRY_OK;
      }));
    log(GANTRY_LOG_ERROR, "a queue of {} failed: {}", context.name(), failure_.message);
  }
  failed_from_ = std::min(failed_from_.load(), value);
}

} // namespace gantry::core
