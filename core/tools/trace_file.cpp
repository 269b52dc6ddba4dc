// A trace's file, the names in it, and its summary.
#include "devices/context.hpp"
#include "support/log.hpp"
#include "tools/trace.hpp"

#include <llvm/Support/ConvertUTF.h>

#include <utility>

namespace gantry::core {
namespace {

constexpr std::string_view ending = "\n]}\n";
// Devices are shown as processes after that of the API calls, and queues as their threads.
constexpr uint32_t first_device = 2;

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
  const uint32_t track = new_track();
  add_name("thread", process_of(context), track, "Queue");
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
  if (is_full_) text_.clear();
  if (text_.empty()) return;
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
