// A C++ function as a gantry_service.
#ifndef GANTRY_CPP_SERVICE_HPP
#define GANTRY_CPP_SERVICE_HPP

#include "base.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <memory>
#include <tuple>

namespace gantry::detail {

// NOLINTBEGIN(bugprone-sizeof-expression): a pointer's own size is meant.
template <class Value> Value from_bytes(const void* bytes) {
  std::array<char, sizeof(Value)> copy{};
  std::memcpy(copy.data(), bytes, copy.size());
  return std::bit_cast<Value>(copy);
}

template <class Result, class... Parameters>
void serve(gantry_program program, const char* name,
           std::function<Result(Parameters...)> function) {
  using Function = decltype(function);
  auto kept = std::make_unique<Function>(std::move(function));
  const std::array<uint32_t, sizeof...(Parameters)> sizes = {sizeof(Parameters)...};
  gantry_service service{};
  service.struct_size = sizeof service;
  if constexpr (!std::is_void_v<Result>) service.result_size = sizeof(Result);
  service.parameter_count = sizeof...(Parameters);
  service.parameter_sizes = sizes.data();
  service.function = [](void* data, [[maybe_unused]] const void* const* arguments,
                        [[maybe_unused]] void* result) -> gantry_status {
    try {
      // Braces, for the order.
      const std::tuple<std::remove_cvref_t<Parameters>...> values{
          from_bytes<std::remove_cvref_t<Parameters>>(*arguments++)...};
      if constexpr (std::is_void_v<Result>) {
        std::apply(*static_cast<Function*>(data), values);
      } else {
        static_assert(std::is_trivially_copyable_v<Result>, "the result is copied as bytes");
        const Result value = std::apply(*static_cast<Function*>(data), values);
        std::memcpy(result, static_cast<const void*>(&value), sizeof(Result));
      }
      return GANTRY_OK;
    } catch (const Error& error) {
      return error.status();
    } catch (...) {
      return GANTRY_ERROR_HOST_FUNCTION;
    }
  };
  service.release = [](void* data) { delete static_cast<Function*>(data); };
  service.data = kept.get();
  check(gantry_program_serve(program, name, &service));
  std::ignore = kept.release();
}
// NOLINTEND(bugprone-sizeof-expression)

} // namespace gantry::detail

#endif
