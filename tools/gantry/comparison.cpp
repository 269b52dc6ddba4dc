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

// The sizes of the first results, or nothing unless nearly all are numbers of a usual size.
// Integers and bytes mostly read as tiny or huge ones, and so does the lower half of a double.
template <class Real>
std::vector<double> sizes_as(std::string_view before, std::string_view expected,
                             std::string_view got) {
  constexpr size_t most_samples = 65536;
  constexpr double largest = sizeof(Real) == 4 ? 1e20 : 1e100;
  std::vector<double> sizes;
  size_t odd = 0;
  bool has_lower_halves = sizeof(Real) == 8;
  for (size_t at = 0; at + sizeof(Real) <= expected.size() && sizes.size() + odd < most_samples;
       at += sizeof(Real)) {
    const double size = std::abs(value_at<Real>(expected, at));
    if (size == 0) continue;
    has_lower_halves |= at % 8 == 0 || expected.size() < 8;
    const std::string_view value = expected.substr(at, sizeof(Real));
    if (value == before.substr(at, sizeof(Real)) && value == got.substr(at, sizeof(Real))) continue;
    if (size > 1 / largest && size < largest) sizes.push_back(size);
    else ++odd;
  }
  // Whole numbers as doubles have zeros there.
  if (!has_lower_halves || odd * 10 > sizes.size()) sizes.clear();
  return sizes;
}

// With a tolerance of 0, the type does not matter.
template <class Real>
Comparison compare_as(std::string_view expected, std::string_view got, std::vector<double> sizes,
                      double tolerance) {
  // Sums near zero have the errors of their terms, so the median result sets a floor.
  const auto middle = sizes.begin() + (std::ssize(sizes) / 2);
  std::ranges::nth_element(sizes, middle);
  const double typical = sizes.empty() ? 0 : *middle;
  const auto is_plain = [](Real value) { return std::isnormal(value) || value == 0; };
  Comparison result;
  for (size_t at = 0; at < got.size(); at += sizeof(Real)) {
    if (expected.substr(at, sizeof(Real)) == got.substr(at, sizeof(Real))) continue;
    const auto wanted = value_at<Real>(expected, at);
    const auto given = value_at<Real>(got, at);
    const double error =
        std::abs(double{wanted} - given) / std::max(typical, std::abs(double{wanted}));
    if (tolerance != 0 && is_plain(wanted) && is_plain(given) && error <= tolerance) {
      ++result.close;
      result.worst = std::max(result.worst, error);
    } else if (result.wrong++ == 0) {
      result.first_wrong = at;
    }
  }
  return result;
}

} // namespace

void Comparison::add(const Comparison& other) {
  close += other.close;
  worst = std::max(worst, other.worst);
  wrong += other.wrong;
}

Comparison compare(std::string_view before, std::string_view expected, std::string_view got,
                   Tolerance tolerance) {
  if (expected == got) return {};
  if (auto sizes = sizes_as<float>(before, expected, got); !sizes.empty())
    return compare_as<float>(expected, got, std::move(sizes), tolerance.floats);
  if (auto sizes = sizes_as<double>(before, expected, got); !sizes.empty())
    return compare_as<double>(expected, got, std::move(sizes), tolerance.doubles);
  return compare_as<float>(expected, got, {}, 0);
}

} // namespace gantry::command
