// A plugin's queue as seen by any thread: how far it has come, and whether it has failed.
#pragma once

#include "devices/context.hpp"
#include "support/waiting.hpp"

namespace gantry::core {

class Timeline;

// Something that follows the work of a queue.
class Listener {
public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  // The device has come this far. The work counts as done once this succeeds.
  virtual Status reached(const Timeline& /*timeline*/, uint64_t /*value*/, Deadline /*deadline*/) {
    return GANTRY_OK;
  }
  // Adds what it knows about a fault of the device.
  virtual void explain(const Timeline& /*timeline*/, Failure& /*failure*/) {}
};

class Timeline {
public:
  static Status create(Context& context, std::shared_ptr<Timeline>& timeline);
  static Status adopt(Context& context, void* native_stream, std::shared_ptr<Timeline>& timeline);

  Timeline(Context& owner, Owned<gantry_backend_queue> queue)
      : context(owner), native_(std::move(queue)) {}

  [[nodiscard]] gantry_backend_queue* native() const { return native_.get(); }

  // Whether `value` can be waited for without submitting anything more.
  [[nodiscard]] bool is_covered(uint64_t value) const { return covered_.load() >= value; }

  // Whether work up to `value` is known to be over, done or failed.
  [[nodiscard]] bool is_settled(uint64_t value) const {
    return completed_.load() >= value || abandoned_.load() >= value;
  }

  // `value` is covered. Returns its outcome, or GANTRY_TIMEOUT.
  Status wait(uint64_t value, Deadline deadline);

  // The failure, if any, of work up to a settled value.
  [[nodiscard]] Status outcome(uint64_t value) const;
  [[nodiscard]] bool has_failed() const { return failed_from_.load() != no_failure; }

  // For the thread that submits. A failure counts from the last signal on.
  void signal(uint64_t value, bool follows_work, bool is_awaited);
  // When the driver says that everything up to `value`, which is all there is, is done.
  Status note_idle(uint64_t value);
  // Whether the device's last two signals were both this queue's.
  [[nodiscard]] bool is_alone() const { return is_alone_; }
  void fail(Status status) { fail_from(covered_.load() + 1, status); }

  // For as long as the listener lives.
  void listen(const std::shared_ptr<Listener>& listener);

  Context& context;
  // The application may queue work of its own on the native stream at any time.
  std::atomic<bool> is_shared{false};
  std::atomic<bool> calls_host{false}; // Some of its kernels have.

private:
  static constexpr uint64_t no_failure = UINT64_MAX;

  static void raise(std::atomic<uint64_t>& mark, uint64_t value);
  void fail_from(uint64_t value, Status status);
  Status tell_listeners(uint64_t value, Deadline deadline);
  std::vector<std::shared_ptr<Listener>> listeners();

  Owned<gantry_backend_queue> native_;
  std::atomic<uint64_t> failed_from_{no_failure};
  std::atomic<uint64_t> covered_{0};
  std::atomic<uint64_t> completed_{0};
  // Work up to here has failed and stopped. Another thread may have submitted more meanwhile.
  std::atomic<uint64_t> abandoned_{0};
  bool is_alone_ = true;
  mutable std::mutex failure_mutex_;
  Failure failure_;
  std::atomic<bool> has_listeners_{false};
  std::mutex listeners_mutex_;
  std::vector<std::weak_ptr<Listener>> listeners_;
};

} // namespace gantry::core
