// The text of each event of a trace.
#include "api.hpp"
#include "tools/trace.hpp"

#include <algorithm>
#include <charconv>

namespace gantry::core {
namespace {

// Changes of memory that are closer than this are merged, keeping their peak.
constexpr int64_t sample_interval = 10'000;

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

} // namespace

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

} // namespace gantry::core
