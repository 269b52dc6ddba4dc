// A recording's memory, set up again on a device.
#pragma once

#include "comparison.hpp"
#include "recording.hpp"

#include <gantry/gantry.hpp>

namespace gantry::command {

struct AddressesTaken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A pointer that is an argument can simply be changed. One in memory or in a struct only looks like
// a pointer, so the blocks then get their old addresses, unless the user `relocates`.
class ReplayMemory {
public:
  ReplayMemory(const Recording& recording, const Queue& queue, const Program& program,
               bool relocates);

  void restore() const;
  // `place` says where the first wrong bytes are.
  Comparison check(Tolerance tolerance, std::string& place) const;

  std::vector<std::string> arguments;

private:
  struct Block {
    Span<char> memory;
    std::string before, expected;
  };

  [[nodiscard]] std::string name_of(const Recording::Block& block) const;
  void check_arguments() const;
  [[nodiscard]] bool is_used(const Recording::Block& block) const;
  void find_global(const Program& program, const Recording::Block& recorded, bool is_pointed_to,
                   Block& block) const;
  void allocate_at_old_addresses();
  void allocate_anywhere();
  [[nodiscard]] std::string relocated(llvm::StringRef bytes) const;

  const Recording& recording_;
  const Queue& queue_;
  const Device device_;
  std::vector<std::unique_ptr<void, decltype(&gantry_free)>> allocations_;
  std::vector<Block> blocks_;
};

} // namespace gantry::command
