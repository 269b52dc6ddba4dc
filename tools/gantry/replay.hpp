// gantry replay: runs recorded launches alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gantry::command {

struct ReplayOptions {
  std::vector<std::string> paths;
  std::string device, image;
  std::vector<uint32_t> groups, group_size;
  std::optional<uint32_t> shared_size;
  uint32_t repeats = 5;
  std::optional<double> float_tolerance, double_tolerance;
  bool relocates = false;
};

// Tries them all, and then throws if any has not been verified.
void replay(const ReplayOptions& options);

} // namespace gantry::command
