#include "../../tools/gantry/comparison.hpp"

#include "catch.hpp"

using gantry::command::compare;

namespace {

// How many of 1,000 results are wrong, at the tolerances for another device.
template <class Expected, class Got>
uint64_t count_wrong(const Expected& expected, const Got& got) {
  const auto bytes_of = [](const auto& make) {
    std::string bytes;
    for (int index = 0; index < 1000; ++index) {
      const auto value = make(index);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    return bytes;
  };
  const std::string wanted = bytes_of(expected);
  const auto count = [&](std::string_view before) {
    return compare(before, wanted, bytes_of(got), {1e-4, 1e-12}).wrong;
  };
  // A launch may write what was there already.
  CHECK(count(wanted) == count(std::string(wanted.size(), '\1')));
  return count(wanted);
}

} // namespace

TEST_CASE("Rounding errors are within the tolerance, also near zero") {
  const auto floats = [](int i) { return static_cast<float>(i - 500) / 7; };
  const auto doubles = [](int i) { return (i - 500) / 7.0; };
  CHECK(count_wrong(floats, [&](int i) { return floats(i) + 1e-4F; }) == 0);
  CHECK(count_wrong(doubles, [&](int i) { return doubles(i) + 1e-13; }) == 0);
  CHECK(count_wrong(floats, [&](int i) { return floats(i) + 0.1F; }) == 1000);
  CHECK(count_wrong(doubles, [&](int i) { return doubles(i) + 1e-6; }) == 1000);
}

TEST_CASE("Values do not pass by being read as another type") {
  const auto floats = [](int i) { return i == 11 ? 1 : static_cast<float>(100 + (i % 20)); };
  CHECK(count_wrong(floats, [&](int i) { return i == 10 ? -12345678 : floats(i); }) == 1);
  CHECK(count_wrong([](int i) { return 10000.0 + i; }, [](int i) { return 10001.0 + i; }) == 1000);
  CHECK(count_wrong([](int i) { return 1'000'000 + i; }, [](int i) { return 1'000'001 + i; }) ==
        1000);
  CHECK(count_wrong([](int) { return 0xff3060c8U; }, [](int) { return 0xff306000U; }) == 1000);
}
