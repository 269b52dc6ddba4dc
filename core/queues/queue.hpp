// An application's queue.
//
// Work normally goes straight to the stream. Work that needs the host (a host function, a staged
// copy, a wait that the plugin cannot do) goes to a backlog, and so does everything behind it. One
// thread at a time drives the backlog: a thread that waits for it, or else one of the watcher's. A
// plugin's queue therefore never waits for the host, and cannot deadlock its driver.
#pragma once

#include "queues/point.hpp"
#include "queues/stream.hpp"

#include <llvm/ADT/ScopeExit.h>

#include <deque>
#include <thread>

namespace gantry::core {

class Lane;
class LaunchHistory;

class Queue : public std::enable_shared_from_this<Queue> {
public:
  using Lock = std::unique_lock<SpinLock>;

  Queue(gantry_queue self, SpinLock& lock, std::shared_ptr<Timeline> queue_timeline);

  // Submitting. All of these need the lock; those that take it may release it.

  [[nodiscard]] bool has_backlog() const { return has_backlog_.load(std::memory_order_relaxed); }
  [[nodiscard]] uint64_t issued() const { return issued_.load(std::memory_order_relaxed); }

  // These two only without a backlog.
  [[nodiscard]] bool expects(const Kernel& kernel, const gantry_shape& shape) {
    return stream_.batcher().expects(kernel, shape);
  }
  template <class Work> GANTRY_INLINE Status run_now(const Work& work, uint64_t span = 1) {
    const llvm::scope_exit move_on([this, end = issue(span)] { stream_.position = end; });
    const Status status = work(stream_);
    if (status != GANTRY_OK) [[unlikely]]
      return note_refusal(status);
    return GANTRY_OK;
  }

  Status defer(Lock& lock, Step step);

  template <class Work> Status submit(Lock& lock, Work work, uint64_t span = 1) {
    return has_backlog() ? defer(lock, {std::move(work), span}) : run_now(work, span);
  }

  // The rest takes the lock itself where it needs it.

  // Covers all work so far, the application's own on a shared stream too.
  Point end();
  Status wait(uint64_t position, Deadline deadline);
  Status wait_for_all(Deadline deadline);
  [[nodiscard]] bool is_idle() const {
    return !timeline.is_shared && timeline.is_settled(issued());
  }
  [[nodiscard]] bool is_driven_here() const { return driver_.load() == std::this_thread::get_id(); }
  static bool is_any_driven_here();

  // Passes on a status that is about to reach the application.
  Status report(Status status);
  [[nodiscard]] Status unreported_failure() const;

  Status share();
  // After this, and the work queued so far, the queue refers to no kernel that had lost its handle.
  void forget_kernels_of(const Context& owner);
  [[nodiscard]] uint64_t batched_count() { return stream_.batcher().batched_count(); }
  // Once all work is over.
  void close();

  // For the watcher. A ticket is odd while work is held and nobody attends to it, and changes when
  // other work is.
  [[nodiscard]] uint64_t ticket();
  void release_held_work();
  bool stop_being_watched();

  // For BusyQueues.
  bool stop_being_busy();

  const gantry_queue handle;
  Context& context;
  Timeline& timeline;
  // Set from the start, if their tools are on.
  std::shared_ptr<Lane> lane;
  std::shared_ptr<LaunchHistory> history;

private:
  GANTRY_INLINE uint64_t issue(uint64_t span) {
    if (!is_listed_busy_) [[unlikely]]
      list_as_busy();
    const uint64_t end = issued() + span;
    issued_.store(end, std::memory_order_release);
    return end;
  }

  GANTRY_COLD Status note_refusal(Status status);
  Status query_shared();
  void list_as_busy();
  bool watch();
  bool may_hold();
  Status append(Step step);
  bool request_signal(uint64_t position, Deadline deadline);
  void drive(uint64_t until);
  void run(const Step& step);
  Lock lock_without_backlog();

  SpinLock& lock_;
  std::atomic<uint64_t> issued_{0};
  std::atomic<bool> has_backlog_{false};
  bool is_listed_busy_ = false;
  bool is_watched_ = false;
  Stream stream_; // The lock holder's, or the driver's while there is a backlog.

  std::deque<Step> backlog_;
  std::atomic<size_t> backlog_size_{0};
  std::atomic<uint64_t> backlog_ticket_{0};
  std::atomic<uint64_t> driven_to_{0};
  std::atomic<std::thread::id> driver_;
  uint64_t signal_requested_ = 0;
  std::atomic<bool> failure_reported_{false};
};

} // namespace gantry::core
