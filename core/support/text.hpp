// Formatting. Only text.cpp compiles fmt's implementation.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace gantry::core {

std::string format_text(fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
std::string text(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return format_text(format, fmt::make_format_args(arguments...));
}

// Adds `item` to a list in prose.
void append(std::string& list, std::string_view separator, std::string_view item);

std::string_view trim(std::string_view text);

// A name from a user's file must not start a line or steer the terminal.
std::string printable(std::string_view given);

// The trimmed items between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view list, char separator);

} // namespace gantry::core
