#include "support/log.hpp"

#include <llvm/ADT/StringRef.h>

#include <array>
#include <atomic>
#include <cstdio>

namespace gantry::core {
namespace {

constexpr std::array<std::string_view, 5> level_names = {"off", "error", "warning", "info",
                                                         "debug"};
std::atomic<gantry_log_level> log_level{0};

} // namespace

void set_log_level(std::string_view setting) {
  const llvm::StringRef wanted = setting.empty() ? "off" : llvm::StringRef(setting).trim();
  for (gantry_log_level level = 0; level < level_names.size(); ++level) {
    if (wanted.equals_insensitive(level_names[level])) {
      log_level = level;
      return;
    }
  }
  // Whoever sets the variable wants to see something.
  log_level = GANTRY_LOG_INFO;
  log(GANTRY_LOG_WARNING, "GANTRY_LOG is '{}', not off, error, warning, info or debug; using info",
      setting);
}

bool is_logged(gantry_log_level level) {
  return level != 0 && level <= log_level.load(std::memory_order_relaxed);
}

void tell(std::string_view topic, std::string_view lines) {
  const std::string whole = text("gantry: {}: {}\n", topic, lines);
  static_cast<void>(std::fwrite(whole.data(), 1, whole.size(), stderr));
}

void write_log(gantry_log_level level, std::string_view message) {
  tell(level_names[level], printable(message));
}

} // namespace gantry::core
