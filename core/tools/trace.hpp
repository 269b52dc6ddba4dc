// GANTRY_TRACE: a timeline in Chrome's JSON format, and a summary.
//
// Callers only add an event to a buffer. A thread turns the buffers into text, and leaves the file
// whole after each write.
#pragma once

#include "support/status.hpp"
#include "support/waiting.hpp"

#include <gantry/api/launch.h>
#include <gantry/api/memory.h>

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace gantry::core {

class Context;

// One kind of work on one device, such as a kernel, or one kind of its memory.
struct Subject {
  std::string name, device;
  std::string json; // The start of each of its events.
  alignas(64) std::atomic<int64_t> in_use{0};
  alignas(64) uint64_t count = 0, nanoseconds = 0, bytes = 0; // The writer's, as is the rest.
  int64_t last_sample = 0, unwritten_time = 0, unwritten_peak = 0, unwritten = 0;
};

class Trace {
public:
  struct Event {
    const char* function = nullptr; // Null for work on a queue.
    Subject* subject = nullptr;     // The work, or the memory that a call has changed.
    int64_t start = 0, end = 0;     // By now() for work, and by os::ticks() for a call.
    int64_t bytes = 0;              // Those that work moves, or the memory in use.
    uint32_t track = 0;
    Status status = GANTRY_OK;
    std::array<uint32_t, 2> launch{}; // The groups, and their size.
  };

  static Status configure(std::unique_ptr<Trace>& trace);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  explicit Trace(std::string setting) : setting_(std::move(setting)) {}
  ~Trace() { stop(); }

  // In nanoseconds.
  static int64_t now() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

  // Never 0.
  static int64_t begin_call() { return os::ticks() | 1; }
  void end_call(const char* function, int64_t start, Status status);
  // During a call, whose event then has the new sum.
  void count_memory(Context& context, gantry_memory_kind kind, int64_t change);
  void add(const Event& event);

  // These last as long as the trace.
  Subject& subject(const Context& context, const char* category, std::string_view name);
  uint32_t add_queue(const Context& context);

  void finish(); // At a shutdown.
  // Other threads may go on, or have been killed. The process may end at any moment after this, so
  // only a shutdown writes again.
  void finish_at_exit();

private:
  struct alignas(64) Shard {
    SpinLock lock;
    std::vector<Event> events;
  };

  Status open();
  void start();
  void stop();
  static uint32_t new_track();
  uint32_t process_of(const Context& context);
  void add_name(const char* what, uint32_t process, uint32_t track, std::string_view name);
  void write_out();
  [[nodiscard]] int64_t time_of(const Event& event, int64_t reading) const;
  void format(const Event& event);
  void sample(Subject& subject, int64_t time, int64_t bytes);
  void format_memory(Subject& subject, int64_t time, int64_t bytes);
  void write_samples(Subject& subject);
  void save();
  void summarise();

  const std::string setting_;
  const int64_t origin_ = now(), origin_ticks_ = os::ticks();
  std::array<Shard, shard_count> shards_;

  std::mutex names_mutex_;
  std::map<std::string, Subject> subjects_;
  std::map<std::string, uint32_t, std::less<>> devices_;
  std::string new_names_;

  std::mutex file_mutex_;
  std::filesystem::path path_;
  os::OutputFile file_;
  uint64_t file_size_ = 0; // Without the ending.
  bool is_full_ = false, is_exiting_ = false;
  double tick_length_ = 1;
  std::vector<Event> taken_;
  std::vector<Subject*> sampled_;
  std::string text_;

  std::mutex writer_mutex_;
  std::condition_variable writer_woken_;
  bool should_stop_ = false;
  std::thread writer_;
};

} // namespace gantry::core
