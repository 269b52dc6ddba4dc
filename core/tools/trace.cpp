// Collecting events. trace_events.cpp and trace_file.cpp write them.
#include "tools/trace.hpp"

#include "devices/context.hpp"

#include <algorithm>
#include <utility>

namespace gantry::core {
namespace {

using namespace std::chrono_literals;

constexpr size_t events_to_wake = 4096;
constexpr size_t max_events = 4 * events_to_wake; // In each shard.
constexpr auto write_interval = 50ms;

struct Caller {
  uint32_t thread;
  Subject* memory;
  int64_t in_use;
};
thread_local Caller caller;

} // namespace

Status Trace::configure(std::unique_ptr<Trace>& trace) {
  const std::string setting = os::environment("GANTRY_TRACE");
  if (trace && trace->setting_ != setting) trace.reset();
  if (setting.empty()) return GANTRY_OK;
  if (!trace) {
    auto made = std::make_unique<Trace>(setting);
    GANTRY_TRY(made->open());
    trace = std::move(made);
  }
  trace->start();
  return GANTRY_OK;
}

void Trace::start() {
  stop();
  should_stop_ = false;
  writer_ = std::thread([this] {
    os::prepare_thread("gantry-trace");
    std::unique_lock lock(writer_mutex_);
    while (!should_stop_) {
      writer_woken_.wait_for(lock, write_interval);
      lock.unlock();
      {
        const std::lock_guard guard(file_mutex_);
        if (!is_exiting_) write_out();
      }
      lock.lock();
    }
  });
}

void Trace::stop() {
  {
    const std::lock_guard guard(writer_mutex_);
    should_stop_ = true;
  }
  writer_woken_.notify_one();
  if (writer_.joinable()) writer_.join();
}

void Trace::finish() {
  stop();
  const std::lock_guard guard(file_mutex_);
  write_out();
  summarise();
  for (auto& [json, subject] : subjects_) subject.in_use = 0;
}

void Trace::finish_at_exit() {
  std::unique_lock lock(file_mutex_, std::defer_lock);
  if (!os::is_process_ending()) {
    lock.lock();
  } else {
    const auto is_free = [](auto& mutex) {
      return std::unique_lock(mutex, std::try_to_lock).owns_lock();
    };
    if (!lock.try_lock() || !is_free(names_mutex_) ||
        !std::ranges::all_of(shards_, is_free, &Shard::lock))
      return;
  }
  is_exiting_ = true;
  write_out();
  summarise();
}

// Past the devices' numbers, since Perfetto gives each process a thread with its own.
uint32_t Trace::new_track() {
  static std::atomic<uint32_t> last{1000};
  return ++last;
}

void Trace::end_call(const char* function, int64_t start, Status status) {
  Caller& own = caller;
  if (own.thread == 0) own.thread = new_track();
  add({function, std::exchange(own.memory, nullptr), start, os::ticks(), own.in_use, own.thread,
       status});
}

void Trace::count_memory(Context& context, gantry_memory_kind kind, int64_t change) {
  constexpr std::array names = {"Device memory", "Pinned memory", "Shared memory"};
  std::atomic<Subject*>& known = context.pool(kind).subject;
  if (known == nullptr) known = &subject(context, nullptr, names[kind - 1]);
  caller.memory = known;
  caller.in_use = caller.memory->in_use += change;
}

void Trace::add(const Event& event) {
  Shard& shard = shards_[this_shard()];
  size_t count = 0;
  static_cast<void>(catching([&] {
    const std::lock_guard guard(shard.lock);
    shard.events.push_back(event);
    count = shard.events.size();
    return GANTRY_OK;
  }));
  if (count == events_to_wake) writer_woken_.notify_one();
  if (count < max_events) return;
  const std::lock_guard guard(file_mutex_);
  if (!is_exiting_) {
    write_out();
    return;
  }
  const std::lock_guard own(shard.lock);
  shard.events.clear();
}

} // namespace gantry::core
