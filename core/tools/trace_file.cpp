// The text of a trace, and of its summary.
#include "api.hpp"
#include "devices/context.hpp"
#include "support/log.hpp"
#include "tools/trace.hpp"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace gantry::core {
namespace {

constexpr std::string_view ending = "\n]}\n";
// Devices and queues are shown as processes and threads, with numbers that no real one has.
constexpr uint32_t first_device = 1U << 29;
constexpr uint32_t first_queue = 1U << 30;
// Changes of memory that are closer than this are merged, keeping their peak.
constexpr int64_t sample_interval = 10'000;

std::string quoted(std::string_view name) {
  std::string json = "\"";
  while (!name.empty()) {
    const auto* start = reinterpret_cast<const llvm::UTF8*>(name.data());
    const size_t length = llvm::getUTF8SequenceSize(start, start + name.size());
    if (length == 0) json += "\\ufffd";
    else if (*start < ' ' || *start == '"' || *start == '\\') json += text("\\u{:04x}", *start);
    else json += name.substr(0, length);
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return json + '"';
}

// One event. Formatting it with fmt would take longer than the call that it stands for.
class Line {
public:
  template <size_t Size> GANTRY_INLINE Line& operator<<(const char (&literal)[Size]) {
    end_ = std::copy_n(literal, Size - 1, end_);
    return *this;
  }
  Line& operator<<(int64_t number) {
    end_ = std::to_chars(end_, end_ + 20, number).ptr;
    return *this;
  }
  Line& name(std::string_view short_name) {
    end_ += short_name.copy(end_, 64);
    return *this;
  }
  // In microseconds.
  Line& time(int64_t nanoseconds) {
    const auto whole = static_cast<uint64_t>(std::max<int64_t>(nanoseconds, 0));
    *this << static_cast<int64_t>(whole / 1000) << ".";
    for (const uint64_t digit : {whole / 100, whole / 10, whole})
      *end_++ = static_cast<char>('0' + (digit % 10));
    return *this;
  }
  void append_to(std::string& json) const { json += std::string_view(bytes_.data(), end_); }

private:
  std::array<char, 384> bytes_;
  char* end_ = bytes_.data();
};

// Of `value` thousandths.
std::string decimal(uint64_t value) { return text("{}.{:03}", value / 1000, value % 1000); }

} // namespace

// Processes that share the variable, as under mpirun, each get a file.
Status Trace::open() {
  path_ = os::path_of(setting_);
  std::error_code error = file_.open(path_, os::OutputFile::Mode::replace);
  if (error == std::errc::device_or_resource_busy) {
    path_.replace_extension(
        os::path_of(text("{}{}", os::process_number(), os::text_of(path_.extension()))));
    error = file_.open(path_, os::OutputFile::Mode::replace);
  }
  const std::string start =
      R"({"displayTimeUnit":"ns","traceEvents":[)"
      "\n"
      R"({"ph":"M","name":"process_name","pid":1,"args":{"name":"API calls"}})";
  if (!error) error = file_.write(0, start + std::string(ending));
  file_size_ = start.size();
  if (!error) return GANTRY_OK;
  return fail(GANTRY_ERROR_INVALID_VALUE, "GANTRY_TRACE: cannot write {}: {}", os::text_of(path_),
              os::text_of(error));
}

void Trace::add_name(const char* what, uint32_t process, uint32_t track, std::string_view name) {
  new_names_ += text(",\n"
                     R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                     what, process, track, quoted(name));
}

uint32_t Trace::process_of(const Context& context) {
  const auto [device, is_new] = devices_.try_emplace(
      std::string(context.name()), first_device + static_cast<uint32_t>(devices_.size()));
  if (is_new)
    add_name("process", device->second, device->second,
             text("{} {}", context.name(),
                  context.device.properties().find(GANTRY_PROPERTY_NAME)->text));
  return device->second;
}

uint32_t Trace::add_queue(const Context& context) {
  const std::lock_guard guard(names_mutex_);
  const uint32_t track = first_queue + ++queue_count_;
  add_name("thread", process_of(context), track, text("Queue {}", queue_count_));
  return track;
}

// Memory has no category.
Subject& Trace::subject(const Context& context, const char* category, std::string_view name) {
  const std::lock_guard guard(names_mutex_);
  const std::string json =
      text(",\n{{\"name\":{},\"pid\":{},{}", quoted(name), process_of(context),
           category != nullptr ? text(R"("ph":"X","cat":"{}")", category) : R"("ph":"C")");
  Subject& found = subjects_[json];
  if (found.json.empty()) {
    found.name = name;
    found.device = context.name();
    found.json = json;
  }
  return found;
}

void Trace::format_memory(Subject& subject, int64_t time, int64_t bytes) {
  Line line;
  (line << ",\"ts\":").time(time) << R"(,"args":{"bytes":)" << bytes << "}}";
  line.append_to(text_ += subject.json);
}

// In nanoseconds from the trace's start.
int64_t Trace::time_of(const Event& event, int64_t reading) const {
  if (event.function == nullptr) return reading - origin_;
  return static_cast<int64_t>(static_cast<double>(reading - origin_ticks_) * tick_length_);
}

void Trace::sample(Subject& subject, int64_t time, int64_t bytes) {
  if (subject.unwritten_time == 0) sampled_.push_back(&subject);
  else if (time - subject.last_sample >= sample_interval) write_samples(subject);
  if (subject.unwritten_time == 0) subject.last_sample = time;
  subject.unwritten_time = time;
  subject.unwritten = bytes;
  subject.unwritten_peak = std::max(subject.unwritten_peak, bytes);
}

void Trace::format(const Event& event) {
  const int64_t start = time_of(event, event.start);
  Subject* subject = event.subject;
  Line line;
  if (event.function != nullptr) {
    if (subject != nullptr) sample(*subject, start, event.bytes);
    (line << ",\n{\"name\":\"gantry_").name(event.function) << R"(","pid":1,"ph":"X")";
    if (event.status != GANTRY_OK)
      (line << R"(,"args":{"status":")").name(api::status_name(event.status)) << "\"}";
  } else {
    text_ += subject->json;
    if (event.bytes != 0) line << R"(,"args":{"bytes":)" << event.bytes << "}";
    if (event.launch[0] != 0)
      line << R"(,"args":{"groups":)" << event.launch[0] << R"(,"group_size":)" << event.launch[1]
           << "}";
    ++subject->count;
    subject->nanoseconds += static_cast<uint64_t>(event.end - event.start);
    subject->bytes += static_cast<uint64_t>(event.bytes);
  }
  (line << ",\"tid\":" << event.track << ",\"ts\":").time(start);
  (line << ",\"dur\":").time(time_of(event, event.end) - start) << "}";
  line.append_to(text_);
}

void Trace::write_samples(Subject& subject) {
  if (subject.unwritten_time == 0) return;
  if (subject.unwritten_peak != subject.unwritten)
    format_memory(subject, subject.last_sample, subject.unwritten_peak);
  format_memory(subject, subject.unwritten_time, subject.unwritten);
  subject.unwritten_time = subject.unwritten_peak = 0;
}

void Trace::write_out() {
  static_cast<void>(catching([&] {
    text_.clear();
    {
      const std::lock_guard guard(names_mutex_);
      text_ += std::exchange(new_names_, {});
    }
    for (Shard& shard : shards_) {
      taken_.clear();
      {
        const std::lock_guard guard(shard.lock);
        if (!shard.events.empty()) taken_.swap(shard.events);
      }
      if (!taken_.empty())
        tick_length_ =
            static_cast<double>(now() - origin_) / static_cast<double>(os::ticks() - origin_ticks_);
      for (const Event& event : taken_) format(event);
      for (Subject* subject : std::exchange(sampled_, {})) write_samples(*subject);
      save();
    }
    return GANTRY_OK;
  }));
}

void Trace::save() {
  if (text_.empty() || is_full_) return text_.clear();
  const size_t size = text_.size();
  const std::error_code error = file_.write(file_size_, text_ += ending);
  text_.clear();
  if (!error) {
    file_size_ += size;
    return;
  }
  // The ending has had its room all along.
  is_full_ = true;
  std::ignore = file_.write(file_size_, ending);
  std::ignore = file_.resize(file_size_ + ending.size());
  tell("trace", text("{} ends here: {}", printable(os::text_of(path_)), os::text_of(error)));
}

void Trace::summarise() {
  const std::lock_guard guard(names_mutex_);
  std::multimap<uint64_t, Subject*, std::greater<>> by_time;
  for (auto& [json, subject] : subjects_)
    if (subject.count != 0) by_time.emplace(subject.nanoseconds, &subject);
  if (by_time.empty()) return;
  constexpr const char* row = "\n  {:>12} {:>9} {:>12} {:>10}  {:<12} {}";
  std::string table = text("the timeline is in {}", printable(os::text_of(path_))) +
                      text(row, "Total ms", "Count", "Each us", "GB/s", "Device", "Work");
  for (const auto& [time, subject] : by_time) {
    const double speed = static_cast<double>(subject->bytes) / static_cast<double>(time + 1);
    table += text(row, decimal(time / 1000), subject->count, decimal(time / subject->count),
                  subject->bytes != 0 ? decimal(static_cast<uint64_t>(1000 * speed)) : "",
                  subject->device, printable(subject->name));
    subject->count = subject->nanoseconds = subject->bytes = 0;
  }
  tell("trace", table);
}

} // namespace gantry::core
