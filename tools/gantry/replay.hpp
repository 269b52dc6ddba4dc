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
  uint32_t retries = 3;
  std::vector<std::string> words; // The other options as they were given, for a new process.
};

// Whether all have been verified.
bool replay(const ReplayOptions& options);

} // namespace gantry::command
