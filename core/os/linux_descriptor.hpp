// An open file.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <unistd.h>

namespace gantry::core::os {

inline std::error_code last_error() { return {errno, std::system_category()}; }

class Descriptor {
public:
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  // Both leave the file's position alone.
  [[nodiscard]] std::error_code write_all(std::string_view bytes, uint64_t offset = 0) const;
  [[nodiscard]] std::error_code read_all(std::string& bytes) const;

  const int number;
};

} // namespace gantry::core::os
