// GANTRY_RECORD: which launches are saved, and under what names.
#pragma once

#include "support/status.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace gantry::core {

struct Kernel;

class Recorder {
public:
  static Status configure(std::unique_ptr<Recorder>& recorder);

  // Counts a launch. The path is empty if it is not to be saved.
  std::filesystem::path choose(const Kernel& kernel);

private:
  Status read_range();

  std::filesystem::path folder_;
  std::string patterns_;
  uint64_t first_ = 1, last_ = 10;
  bool has_own_range_ = false;

  std::mutex mutex_;
  uint64_t file_count_ = 0;
  std::map<std::string, uint64_t> launch_counts_; // By device and kernel.
};

} // namespace gantry::core
