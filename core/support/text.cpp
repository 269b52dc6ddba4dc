#define FMT_HEADER_ONLY
// Core formats no floating-point numbers, and the code for them is large.
#define FMT_USE_FLOAT 0
#define FMT_USE_DOUBLE 0
#define FMT_USE_LONG_DOUBLE 0
#include "support/text.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

namespace gantry::core {

std::string format_text(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

void append(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

std::string_view trim(std::string_view text) { return llvm::StringRef(text).trim(); }

std::string printable(std::string_view given) {
  std::string shown;
  for (const char character : given) {
    const auto byte = static_cast<unsigned char>(character);
    if (byte < 0x20 || byte == 0x7f) shown += text("\\x{:02x}", byte);
    else shown += character;
  }
  return shown;
}

std::vector<std::string_view> split(std::string_view list, char separator) {
  std::vector<std::string_view> items;
  for (llvm::StringRef rest = list; !rest.empty();) {
    const auto [item, next] = rest.split(separator);
    if (!item.trim().empty()) items.emplace_back(item.trim());
    rest = next;
  }
  return items;
}

} // namespace gantry::core
