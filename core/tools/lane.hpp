// One queue in a trace. Its work lies between two of the plugin's marks, whose times are read once
// a wait has passed them.
#pragma once

#include "queues/stream.hpp"
#include "tools/trace.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <deque>

namespace gantry::core {

class Queue;
struct Submission;

class Lane final : public Listener {
public:
  struct Work {
    Subject* subject = nullptr;
    uint64_t bytes = 0;
    std::array<uint32_t, 2> launch{};
  };

  struct Label {
    const char* category;
    const char* name;
    uint64_t bytes = 0;
  };

  // The positions that `measure` adds to those of the work.
  static constexpr uint64_t span = 4;

  static void add_to(Queue& queue, Trace& trace);
  Lane(Trace& trace, Context& context);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() override;

  // Without marks, `measure` waits for the device.
  [[nodiscard]] bool needs_host() const { return !context_.backend.marks; }
  Status measure(Stream& stream, const Work& work, llvm::function_ref<Status()> run);

  // For work other than launches.
  Status submit(Submission& submission, const Label& label, bool is_host_work, Step step);

  Status reached(const Timeline& timeline, uint64_t value, Deadline deadline) override;

private:
  struct Stamp {
    gantry_backend_mark* mark = nullptr;
    int64_t time = 0; // When a start was submitted, and once it has been read, when it was reached.
    uint64_t position = 0;
    Work ends{}; // Empty at the start of work.
  };

  bool stamp(Stream& stream, const Work& ends);
  void destroy(const Stamp& stamp) const;

  Trace& trace_;
  Context& context_;
  const uint32_t track_;
  std::map<const char*, Subject*> subjects_; // Under the queue's lock.
  uint64_t last_submission_ = UINT64_MAX;
  int64_t last_end_ = 0;
  uint32_t since_signal_ = 0;
  std::deque<uint64_t> signals_;

  std::mutex mutex_;
  std::deque<Stamp> unread_;
  Stamp last_read_;
};

} // namespace gantry::core
