#include "services/printing.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace gantry::core {
namespace {

using llvm::StringRef;

constexpr int64_t max_width = 16384;

double real_of(const Item& item) {
  if (item.type == GANTRY_ITEM_DOUBLE) return std::bit_cast<double>(item.number);
  return item.type == GANTRY_ITEM_SIGNED ? static_cast<double>(static_cast<int64_t>(item.number))
                                         : static_cast<double>(item.number);
}

uint64_t integer_of(const Item& item) {
  if (item.type != GANTRY_ITEM_DOUBLE) return item.number;
  const double real = real_of(item);
  return std::abs(real) < 0x1p63 ? static_cast<uint64_t>(static_cast<int64_t>(real)) : 0;
}

class Printer {
public:
  Printer(std::string& output, const Message& message)
      : output_(output), message_(message), rest_(message[0].bytes) {}

  void print() {
    while (!rest_.empty()) {
      output_ += take([](char c) { return c != '%'; });
      const StringRef start = rest_;
      if (rest_.consume_front("%") && !convert()) output_ += start.drop_back(rest_.size());
    }
  }

private:
  template <class Test> StringRef take(const Test& test) {
    const auto size = static_cast<size_t>(std::ranges::find_if_not(rest_, test) - rest_.begin());
    return std::exchange(rest_, rest_.substr(size)).take_front(size);
  }

  int take_number() {
    int64_t number = 0;
    if (rest_.consume_front("*")) number = static_cast<int64_t>(integer_of(message_[next_++]));
    for (const char digit : take(llvm::isDigit))
      number =
          std::min((std::clamp(number, -max_width, max_width) * 10) + (digit - '0'), max_width);
    return static_cast<int>(std::clamp(number, -max_width, max_width));
  }

  bool convert() {
    flags_ = take([](char c) { return c == '-' || c == '+' || c == ' ' || c == '#' || c == '0'; });
    width_ = take_number();
    precision_ = rest_.consume_front(".") ? take_number() : -1;
    const StringRef length =
        take([](char c) { return c == 'h' || c == 'l' || c == 'j' || c == 'z' || c == 't'; });
    if (rest_.empty()) return false;
    const char letter = std::exchange(rest_, rest_.drop_front())[0];
    if (letter == '%') {
      output_ += letter;
      return true;
    }
    if (letter < 'A' || next_ >= message_.items.size()) return false;
    const Item& item = message_.items[next_++];
    switch (letter) {
    case 'c': pad(std::string(1, static_cast<char>(integer_of(item)))); return true;
    case 'p': pad("0x" + llvm::utohexstr(item.number, /*LowerCase=*/true)); return true;
    case 's':
      if (item.type == GANTRY_ITEM_BYTES)
        pad(item.bytes.substr(0, precision_ < 0 ? SIZE_MAX : static_cast<size_t>(precision_)));
      else pad(item.number == 0 ? "(null)" : "(not a string)");
      return true;
    default: break;
    }
    if (StringRef("diuoxX").contains(letter)) put_integer(item, length, letter);
    else if (StringRef("fFeEgGaA").contains(letter)) put_real(real_of(item), letter);
    else return false;
    return true;
  }

  void pad(std::string_view text) {
    const auto width = static_cast<size_t>(std::abs(width_));
    const size_t blanks = width - std::min(width, text.size());
    const bool is_left = width_ < 0 || flags_.contains('-');
    output_.append(is_left ? 0 : blanks, ' ').append(text).append(is_left ? blanks : 0, ' ');
  }

  void put_integer(const Item& item, StringRef length, char letter) {
    unsigned bits = item.bytes.size() == 4 && length.empty() ? 32 : 64;
    if (length.starts_with("h")) bits = length.size() == 1 ? 16 : 8;
    const uint64_t value = integer_of(item) & llvm::maskTrailingOnes<uint64_t>(bits);
    if (letter == 'd' || letter == 'i') put_integer(llvm::SignExtend64(value, bits), letter);
    else put_integer(value, letter);
  }

  // Here and below, the usual cases go without snprintf, at a fifth of its cost.
  void put_real(double value, char letter) {
    std::array<char, 64> digits{};
    if (flags_.empty() && (letter == 'f' || letter == 'e' || letter == 'g')) {
      using enum std::chars_format;
      const auto other = letter == 'e' ? scientific : general;
      const auto [end, error] =
          std::to_chars(digits.data(), &digits.back(), value, letter == 'f' ? fixed : other,
                        precision_ < 0 ? 6 : precision_);
      if (error == std::errc()) {
        pad({digits.data(), end});
        return;
      }
    }
    put("", letter, value);
  }

  template <class Integer> void put_integer(Integer value, char letter) {
    std::array<char, 24> digits{};
    if (flags_.empty() && precision_ < 0 && letter != 'X' && letter != 'o')
      pad({digits.data(),
           std::to_chars(digits.data(), &digits.back(), value, letter == 'x' ? 16 : 10).ptr});
    else put("ll", letter, static_cast<long long>(value));
  }

  template <class Value> void put(const char* length, char letter, Value value) {
    constexpr size_t longest_double = 320;
    const std::string format = "%" + flags_.str().append("*.*").append(length).append(1, letter);
    const size_t start = output_.size();
    const size_t room =
        longest_double + static_cast<size_t>(std::max(std::abs(width_), precision_));
    output_.resize(start + room);
    const int size =
        std::snprintf(&output_[start], room, format.c_str(), width_, precision_, value);
    output_.resize(start + static_cast<size_t>(std::max(size, 0)));
  }

  std::string& output_;
  const Message& message_;
  StringRef rest_;
  size_t next_ = 1;
  StringRef flags_;
  int width_ = 0, precision_ = -1;
};

} // namespace

void append_printed(std::string& output, const Message& message) {
  Printer(output, message).print();
}

} // namespace gantry::core
