#include "comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace gantry::command {
namespace {

template <class Real> Real value_at(std::string_view bytes, size_t offset) {
  Real value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

template <class Real> class Reading {
public:
  // Sums near zero have the errors of their terms, so the median result sets a floor.
  Reading(std::string_view before, std::string_view expected, std::string_view got,
          double tolerance)
      : expected_(expected), got_(got), tolerance_(tolerance) {
    constexpr size_t most_samples = 65536;
    std::vector<Real> sizes;
    for (size_t at = 0; at < expected.size() && sizes.size() < most_samples; at += sizeof(Real))
      if (const Real value = value_at<Real>(expected, at);
          std::isnormal(value) &&
          before.substr(at, sizeof value) != expected.substr(at, sizeof value))
        sizes.push_back(std::abs(value));
    const auto middle = sizes.begin() + (std::ssize(sizes) / 2);
    std::ranges::nth_element(sizes, middle);
    if (!sizes.empty()) typical_ = *middle;
  }

  // Small integers read as subnormal numbers, and negative ones as NaNs. Neither is ever close.
  bool accept(size_t offset, Comparison& result) const {
    const auto wanted = value_at<Real>(expected_, offset);
    const auto given = value_at<Real>(got_, offset);
    const auto is_plain = [](Real value) { return std::isnormal(value) || value == 0; };
    if (tolerance_ == 0 || offset + sizeof(Real) > got_.size() || !is_plain(wanted) ||
        !is_plain(given))
      return false;
    const double error = wanted == given ? 0
                                         : std::abs(double{wanted} - given) /
                                               std::max(typical_, std::abs(double{wanted}));
    if (error > tolerance_) return false;
    ++result.close;
    result.worst = std::max(result.worst, error);
    return true;
  }

private:
  std::string_view expected_, got_;
  double tolerance_;
  double typical_ = 0;
};

} // namespace

void Comparison::add(const Comparison& other) {
  close += other.close;
  worst = std::max(worst, other.worst);
  wrong += other.wrong;
}

Comparison compare(std::string_view before, std::string_view expected, std::string_view got,
                   Tolerance tolerance) {
  Comparison result;
  if (expected == got) return result;
  const Reading<float> floats(before, expected, got, tolerance.floats);
  const Reading<double> doubles(before, expected, got, tolerance.doubles);
  const auto differs = [&](size_t at, size_t size) {
    return at < got.size() && expected.substr(at, size) != got.substr(at, size);
  };
  for (size_t pair = 0; pair < got.size(); pair += sizeof(double)) {
    if (!differs(pair, sizeof(double))) continue;
    Comparison as_floats;
    for (const size_t at : {pair, pair + sizeof(float)})
      if (differs(at, sizeof(float)) && !floats.accept(at, as_floats) && as_floats.wrong++ == 0)
        as_floats.first_wrong = at;
    if (as_floats.wrong != 0 && doubles.accept(pair, result)) continue;
    result.add(as_floats);
    if (!result.first_wrong) result.first_wrong = as_floats.first_wrong;
  }
  return result;
}

} // namespace gantry::command
