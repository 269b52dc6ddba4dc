// GANTRY_LOG: one line on standard error for each message.
#pragma once

#include "support/text.hpp"

#include <gantry/plugin/host.h>

#include <string_view>

namespace gantry::core {

// Whatever the level, for a tool that the user has turned on.
void tell(std::string_view topic, std::string_view lines);

void set_log_level(std::string_view setting);
bool is_logged(gantry_log_level level);
void write_log(gantry_log_level level, std::string_view message);

template <class... Arguments>
void log(gantry_log_level level, fmt::format_string<const Arguments&...> format,
         const Arguments&... arguments) noexcept {
  try {
    if (is_logged(level)) write_log(level, text(format, arguments...));
  } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): logging never fails a call.
  }
}

} // namespace gantry::core
