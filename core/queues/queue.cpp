#include "queues/queue.hpp"

#include "runtime.hpp"

namespace gantry::core {
namespace {

constexpr size_t max_backlog = 65536;
thread_local uint32_t queues_driven = 0;

Status reject_own_wait() {
  return fail(GANTRY_ERROR_WOULD_DEADLOCK, "a host function cannot wait for its own queue");
}

} // namespace

bool Point::is_settled_by(Deadline deadline) const {
  if (!queue->timeline.is_settled(position)) static_cast<void>(queue->wait(position, deadline));
  return queue->timeline.is_settled(position);
}

Queue::Queue(gantry_queue self, SpinLock& lock, std::shared_ptr<Timeline> queue_timeline)
    : handle(self), context(queue_timeline->context), timeline(*queue_timeline), lock_(lock),
      stream_(std::move(queue_timeline), [this] { return may_hold(); }) {
  ++context.queue_count;
}

bool Queue::is_any_driven_here() { return queues_driven != 0; }

void Queue::list_as_busy() {
  runtime().busy_queues.add(shared_from_this());
  is_listed_busy_ = true;
}

bool Queue::stop_being_busy() {
  const Lock lock(lock_, std::try_to_lock);
  if (!lock || !is_idle()) return false;
  is_listed_busy_ = false;
  return true;
}

bool Queue::watch() {
  if (!is_watched_) is_watched_ = runtime().watcher.add(shared_from_this());
  return is_watched_;
}

bool Queue::may_hold() {
  // A driver releases what it holds before it stops.
  return has_backlog() || (watch() && runtime().watcher.is_awake());
}

Status Queue::append(Step step) {
  if (!watch())
    return fail(GANTRY_ERROR_OUT_OF_HOST_MEMORY, "there is no thread to run the queue's host work");
  if (!is_listed_busy_) list_as_busy();
  backlog_.push_back(std::move(step));
  issue(backlog_.back().span);
  backlog_size_.store(backlog_.size(), std::memory_order_relaxed);
  if (!has_backlog()) {
    stream_.batcher().end_segment();
    backlog_ticket_.store(backlog_ticket_.load() + 1, std::memory_order_relaxed);
    has_backlog_.store(true, std::memory_order_relaxed);
  }
  return GANTRY_OK;
}

Status Queue::defer(Lock& lock, Step step) {
  GANTRY_TRY(append(std::move(step)));
  const bool is_shared = timeline.is_shared;
  if ((!is_shared && backlog_.size() < max_backlog) || is_driven_here()) return GANTRY_OK;

  const Point point{shared_from_this(), issued()};
  lock.unlock();
  poll([&] {
    if (!is_shared) return backlog_size_.load(std::memory_order_relaxed) < max_backlog / 2;
    // What the application queues natively after this call must come after this step.
    drive(point.position);
    return driven_to_.load() >= point.position;
  });
  return GANTRY_OK;
}

// A driver may be the first to tell of an earlier kernel's fault when it is given more work.
Status Queue::note_refusal(Status status) {
  if (status != GANTRY_ERROR_DEVICE_FAULT) return status;
  timeline.fail(status);
  return report(timeline.outcome(UINT64_MAX - 1));
}

void Queue::run(const Step& step) {
  const uint64_t end = stream_.position + step.span;
  if (step.runs_after_failure || !timeline.has_failed())
    if (const Status status = catching([&] { return step.work(stream_); }); status != GANTRY_OK)
      timeline.fail(status);
  stream_.position = end;
}

void Queue::drive(uint64_t until) {
  if (!has_backlog() || driver_.load() != std::thread::id()) return;
  Lock lock(lock_, std::try_to_lock); // Callers come back.
  if (!lock || !has_backlog() || driver_.load() != std::thread::id()) return;
  driver_ = std::this_thread::get_id();
  ++queues_driven;
  while (!backlog_.empty() && stream_.position + backlog_.front().span <= until) {
    {
      const Step step = std::move(backlog_.front());
      backlog_.pop_front();
      backlog_size_.store(backlog_.size(), std::memory_order_relaxed);
      lock.unlock();
      run(step);
    }
    lock.lock();
    driven_to_.store(stream_.position, std::memory_order_release);
  }
  stream_.batcher().end_segment();
  if (signal_requested_ >= until) stream_.signal();
  backlog_ticket_.store(backlog_ticket_.load() + 1, std::memory_order_relaxed);
  has_backlog_.store(!backlog_.empty(), std::memory_order_relaxed);
  driver_ = std::thread::id();
  --queues_driven;
  // The watcher lets go of a queue whose driver is blocked for long.
  if (has_backlog()) watch();
}

Queue::Lock Queue::lock_without_backlog() {
  Lock lock(lock_);
  while (has_backlog()) {
    lock.unlock();
    poll([&] {
      drive(UINT64_MAX);
      return !has_backlog();
    });
    lock.lock();
  }
  return lock;
}

bool Queue::request_signal(uint64_t position, Deadline deadline) {
  if (!lock_.try_lock() && !lock_.lock_until(deadline)) return false;
  const Lock lock(lock_, std::adopt_lock);
  if (!has_backlog()) {
    stream_.signal(deadline.is_never() && stream_.position == position);
  } else if (signal_requested_ < position) {
    const auto signal = [](Stream& stream) {
      stream.signal();
      return GANTRY_OK;
    };
    backlog_.push_back({signal, 0, true});
    signal_requested_ = issued();
  }
  return true;
}

Point Queue::end() {
  if (timeline.is_shared) {
    const Lock lock(lock_);
    // The next position stands for whatever the application has queued natively.
    const auto nothing = [](Stream&) { return GANTRY_OK; };
    if (timeline.is_shared) static_cast<void>(has_backlog() ? append({nothing}) : run_now(nothing));
  }
  return {shared_from_this(), issued()};
}

Status Queue::wait(uint64_t position, Deadline deadline) {
  if (!timeline.is_covered(position)) {
    if (is_driven_here()) return deadline.is_now() ? GANTRY_TIMEOUT : reject_own_wait();
    if (!request_signal(position, deadline)) return GANTRY_TIMEOUT;
    const auto is_covered = [&] {
      // A step may take any time, so only a wait without a time-out can run it.
      if (deadline.is_never()) drive(position);
      return timeline.is_covered(position);
    };
    if (!poll(is_covered, deadline)) return GANTRY_TIMEOUT;
  }
  return timeline.wait(position, deadline);
}

Status Queue::query_shared() {
  const Lock lock(lock_, std::try_to_lock);
  const auto& native = context.backend.native;
  if (!lock || has_backlog() || !native) return GANTRY_TIMEOUT;
  GANTRY_TRY(native->queue_query(timeline.native()));
  return timeline.note_idle(issued());
}

Status Queue::wait_for_all(Deadline deadline) {
  if (!timeline.is_shared) return wait(issued(), deadline);
  // Each wait needs a new signal, which is never reached at once. A caller who keeps asking gets
  // the driver's answer instead, and adds nothing to a backlog.
  if (!deadline.is_never() && !poll([&] { return !has_backlog(); }, deadline))
    return GANTRY_TIMEOUT;
  const uint64_t position = issued();
  const Status status = query_shared();
  if (status == GANTRY_OK) return timeline.outcome(position);
  if (status == GANTRY_TIMEOUT && deadline.is_now()) return status;
  return wait(end().position, deadline);
}

Status Queue::report(Status status) {
  if (status != GANTRY_OK && status != GANTRY_TIMEOUT && timeline.has_failed())
    failure_reported_ = true;
  return status;
}

Status Queue::unreported_failure() const {
  return failure_reported_ ? GANTRY_OK : timeline.outcome(issued());
}

Status Queue::share() {
  if (timeline.is_shared) return GANTRY_OK;
  if (is_driven_here()) return reject_own_wait();
  const Lock lock = lock_without_backlog();
  stream_.batcher().disable();
  timeline.is_shared = true;
  issue(0);
  return GANTRY_OK;
}

void Queue::forget_kernels_of(const Context& owner) {
  const Lock lock(lock_);
  if (&owner != &context) return;
  const auto forget = [](Stream& stream) {
    stream.batcher().forget();
    return GANTRY_OK;
  };
  static_cast<void>(has_backlog() ? append({forget, 1, true}) : forget(stream_));
}

void Queue::close() {
  const Lock lock = lock_without_backlog();
  stream_.batcher().disable();
  timeline.is_shared = false;
  // Another thread's wait may have added a position since the last one.
  stream_.signal();
  static_cast<void>(timeline.wait(stream_.position, Deadline::never()));
  --context.queue_count;
  lane.reset(); // Its marks go before the plugin's queue does.
}

uint64_t Queue::ticket() {
  const uint64_t batches = stream_.batcher().ticket();
  const bool holds = has_backlog() ? driver_.load() == std::thread::id() : batches % 2 == 1;
  return ((batches + backlog_ticket_.load(std::memory_order_relaxed)) * 2) + (holds ? 1 : 0);
}

void Queue::release_held_work() {
  drive(UINT64_MAX);
  // Whoever has the lock is still launching.
  if (const Lock lock(lock_, std::try_to_lock); lock && !has_backlog())
    stream_.batcher().time_out();
}

bool Queue::stop_being_watched() {
  const Lock lock(lock_, std::try_to_lock);
  if (!lock || ticket() % 2 == 1) return false;
  is_watched_ = false;
  return true;
}

} // namespace gantry::core
