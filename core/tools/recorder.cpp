#include "tools/recorder.hpp"

#include "devices/context.hpp"
#include "programs/kernel.hpp"
#include "support/log.hpp"

#include <gantry/recording.h>

#include <llvm/ADT/StringExtras.h>

#include <charconv>

namespace gantry::core {
namespace {

// A star stands for any text.
bool matches(std::string_view pattern, std::string_view name) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  const std::string_view tail = pattern.substr(pattern.rfind('*') + 1);
  if (name.size() < star + tail.size() || !name.starts_with(pattern.substr(0, star)) ||
      !name.ends_with(tail))
    return false;
  name = name.substr(star, name.size() - star - tail.size());
  for (const std::string_view part :
       split(pattern.substr(star, pattern.size() - star - tail.size()), '*')) {
    const size_t at = name.find(part);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + part.size());
  }
  return true;
}

// Returns what follows it.
std::string_view read_number(std::string_view digits, uint64_t& number) {
  const char* end = std::to_address(digits.end());
  return {std::from_chars(std::to_address(digits.begin()), end, number).ptr, end};
}

} // namespace

Status Recorder::configure(std::unique_ptr<Recorder>& recorder) {
  const std::string folder = os::environment("GANTRY_RECORD");
  if (folder.empty()) return GANTRY_OK;
  auto made = std::make_unique<Recorder>();
  GANTRY_TRY(made->read_range());
  made->patterns_ = trim(os::environment("GANTRY_RECORD_KERNELS"));
  std::error_code error;
  made->folder_ = std::filesystem::absolute(os::path_of(folder), error);
  if (!error) error = os::make_private_folder(made->folder_);
  // New recordings are numbered after the old.
  if (!error)
    for (std::filesystem::directory_iterator file(made->folder_, error), end; !error && file != end;
         file.increment(error))
      if (uint64_t number = 0; file->path().extension() == GANTRY_RECORDING_SUFFIX) {
        read_number(os::text_of(file->path().filename()), number);
        made->file_count_ = std::max(made->file_count_, number);
      }
  if (error)
    return fail(GANTRY_ERROR_INVALID_VALUE, "GANTRY_RECORD: cannot use the folder {}: {}", folder,
                os::text_of(error));
  recorder = std::move(made);
  return GANTRY_OK;
}

Status Recorder::read_range() {
  const std::string setting(trim(os::environment("GANTRY_RECORD_LAUNCHES")));
  has_own_range_ = !setting.empty();
  if (!has_own_range_) return GANTRY_OK;
  first_ = 0;
  std::string_view rest = read_number(setting, first_);
  last_ = rest.empty() ? first_ : UINT64_MAX;
  if (rest.starts_with('-')) rest = read_number(rest.substr(1), last_);
  if (rest.empty() && first_ != 0 && first_ <= last_) return GANTRY_OK;
  return fail(GANTRY_ERROR_INVALID_VALUE,
              "GANTRY_RECORD_LAUNCHES is '{}', not a range such as 3, 1-20 or 1-", setting);
}

std::filesystem::path Recorder::choose(const Kernel& kernel) {
  constexpr size_t longest_name = 60;
  const auto is_named = [&](std::string_view pattern) { return matches(pattern, kernel.name); };
  if (!patterns_.empty() && std::ranges::none_of(split(patterns_, ','), is_named)) return {};
  const std::lock_guard guard(mutex_);
  const std::string whose = text("{} on {}", printable(kernel.name), kernel.context->name());
  const uint64_t number = ++launch_counts_[whose];
  if (number == last_ + 1 && !has_own_range_)
    tell("record", text("only the first {} launches of {} are saved; GANTRY_RECORD_LAUNCHES "
                        "chooses others",
                        last_, whose));
  if (number < first_ || number > last_) return {};
  std::string name = kernel.name.substr(0, longest_name);
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return folder_ /
         text("{:05}-{}-{}" GANTRY_RECORDING_SUFFIX, ++file_count_, name, os::process_number());
}

} // namespace gantry::core
