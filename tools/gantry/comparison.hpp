// Comparing memory whose types nobody knows.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gantry::command {

// Each is a part of the expected value, or of the block's typical value if that is larger.
struct Tolerance {
  double floats = 0, doubles = 0;
};

struct Comparison {
  void add(const Comparison& other);

  uint64_t close = 0; // Numbers that differ within the tolerance.
  double worst = 0;   // Among those.
  uint64_t wrong = 0; // Doubles, or else words of 4 bytes, that differ by more.
  std::optional<uint64_t> first_wrong;
};

// All three have one size. `before` tells which values are results, and those are taken to be all
// floats, all doubles or neither, by how they look.
Comparison compare(std::string_view before, std::string_view expected, std::string_view got,
                   Tolerance tolerance);

} // namespace gantry::command
