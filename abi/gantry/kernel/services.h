// What a kernel can ask of the host: printf, assert, malloc, free and the application's functions.
#ifndef GANTRY_KERNEL_SERVICES_H
#define GANTRY_KERNEL_SERVICES_H

#include "sending.h"

namespace gantry {
namespace detail {

// Follows a format, argument by argument, since only that tells how much of a char* may be read.
struct Format {
  const char* rest;
  bool is_in_conversion, has_precision;
  uint32_t precision;
};

// The letter that takes the next argument, or '*'.
GANTRY_DEVICE char next_conversion(Format& format) {
  for (; *format.rest != 0; ++format.rest) {
    const char c = *format.rest;
    if (!format.is_in_conversion) {
      format = {format.rest, c == '%', false, 0};
    } else if (c == '.') {
      format.has_precision = true;
    } else if (c >= '0' && c <= '9') {
      if (format.has_precision)
        format.precision = gantry::min((format.precision * 10) + (c - '0'), max_text_size);
    } else if (c == '%') {
      format.is_in_conversion = false;
    } else if (c == '*' || (c >= 'A' && c != 'h' && c != 'l' && c != 'j' && c != 'z' && c != 't')) {
      format.is_in_conversion = c == '*';
      return *format.rest++;
    }
  }
  return 0;
}

template <class T> inline constexpr bool is_pointer = is_same<T, decltype(nullptr)>;
template <class T> inline constexpr bool is_pointer<T*> = true;
template <class T>
inline constexpr bool is_text =
    is_among<T, char*, const char*, unsigned char*, const unsigned char*>;

template <bool HasText, class T> GANTRY_DEVICE Part print_part(Format& format, T value) {
  [[maybe_unused]] const char letter = HasText ? next_conversion(format) : '\0';
  if constexpr (is_pointer<T>) {
    if constexpr (is_text<T>)
      if (letter == 's' && value != nullptr)
        return text_part(reinterpret_cast<const char*>(value),
                         format.has_precision ? format.precision : max_text_size);
    return number_part(reinterpret_cast<uint64_t>(value));
  } else if constexpr (Real<T>) {
    return {GANTRY_ITEM_DOUBLE, 8, nullptr, bit_cast<uint64_t>(static_cast<double>(value))};
  } else {
    using Promoted = decltype(+value);
    static_assert(Integer<Promoted>, "printf takes numbers, pointers and strings");
    const auto word = static_cast<uint64_t>(+value);
    if (letter == '*' && format.has_precision)
      format.precision = static_cast<uint32_t>(gantry::min(word, uint64_t{max_text_size}));
    return {is_signed<Promoted> ? GANTRY_ITEM_SIGNED : GANTRY_ITEM_UNSIGNED, sizeof(Promoted),
            nullptr, word};
  }
}

// Makes a use of the channel depend on a template's arguments.
template <class...> struct Later : Identity<void> {};

template <class Tag = void>
GANTRY_OUT_OF_LINE GANTRY_DEVICE void fail_assertion(const char* condition, const char* file,
                                                     uint32_t line) {
  constexpr uint32_t most = 1024;
  const Part parts[] = {
      text_part(condition, most), text_part(file, most),    number_part(line),
      number_part(local_id(0)),   number_part(local_id(1)), number_part(local_id(2)),
      number_part(group_id(0)),   number_part(group_id(1)), number_part(group_id(2))};
  send<Tag>(GANTRY_MESSAGE_ASSERT, parts, sizeof parts / sizeof *parts);
  halt();
}

} // namespace detail

// The text goes to the process's standard output in one piece. Returns 0, or -1 if it is not sent.
template <class... Arguments> GANTRY_DEVICE int printf(const char* format, Arguments... arguments) {
  using Tag = detail::Later<Arguments...>::Type;
  [[maybe_unused]] constexpr bool has_text = (detail::is_text<Arguments> || ...);
  // NOLINTNEXTLINE(misc-const-correctness): arguments change it.
  [[maybe_unused]] detail::Format cursor{format, false, false, 0};
  const detail::Part parts[] = {detail::text_part(format),
                                detail::print_part<has_text>(cursor, arguments)...};
  return detail::send<Tag>(GANTRY_MESSAGE_PRINT, parts, 1 + sizeof...(Arguments)) ? 0 : -1;
}

// Device memory, aligned to 16 bytes, or null. It lasts until a kernel of this program frees it, or
// the program is destroyed.
template <class Tag = void> GANTRY_DEVICE void* malloc(uint64_t size) {
  const detail::Part part = detail::number_part(size);
  uint64_t address = 0;
  detail::send<Tag>(GANTRY_MESSAGE_MALLOC, &part, 1, &address, sizeof address);
  return reinterpret_cast<void*>(address); // NOLINT(performance-no-int-to-ptr)
}

template <class Tag = void> GANTRY_DEVICE void free(void* pointer) {
  const detail::Part part = detail::number_part(reinterpret_cast<uint64_t>(pointer));
  if (pointer != nullptr) detail::send<Tag>(GANTRY_MESSAGE_FREE, &part, 1);
}

// Calls the function that the application serves under this name, and waits for it.
template <class Result = void, class... Arguments>
GANTRY_DEVICE Result call_host(const char* name, Arguments... arguments) {
  using Tag = detail::Later<Result>::Type;
  static_assert((__is_trivially_copyable(Arguments) && ...), "arguments are copied as bytes");
  const auto call = [&](void* result, uint32_t size) {
    const detail::Part parts[] = {
        detail::text_part(name),
        detail::number_part(size),
        {GANTRY_ITEM_BYTES, sizeof(Arguments), reinterpret_cast<const char*>(&arguments), 0}...};
    if (!detail::send<Tag>(GANTRY_MESSAGE_CALL, parts, 2 + sizeof...(Arguments), result, size))
      detail::halt();
  };
  if constexpr (detail::is_same<Result, void>) {
    call(nullptr, 0);
  } else {
    static_assert(__is_trivially_copyable(Result), "the result is copied as bytes");
    Result result{};
    call(&result, sizeof(Result));
    return result;
  }
}

} // namespace gantry

#ifdef NDEBUG
#define GANTRY_ASSERT(...) static_cast<void>(0)
#else
#define GANTRY_ASSERT(...)                                                                         \
  ((__VA_ARGS__) ? static_cast<void>(0)                                                            \
                 : ::gantry::detail::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#endif

// With nvcc, the file may hold host code too.
#ifndef __NVCC__
#undef assert
#define assert GANTRY_ASSERT
#endif

#endif
