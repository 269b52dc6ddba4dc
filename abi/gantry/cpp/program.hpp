// Programs, kernels, and what a launch is made of.
#ifndef GANTRY_CPP_PROGRAM_HPP
#define GANTRY_CPP_PROGRAM_HPP

#include "memory.hpp"
#include "service.hpp"

#include <array>
#include <filesystem>
#include <fstream>

namespace gantry {

struct Extent {
  uint32_t x = 1, y = 1, z = 1;
};

struct Shape : gantry_shape {
  Shape(Extent count, Extent size, uint32_t shared_bytes = 0)
      : gantry_shape{sizeof(gantry_shape), 0, {count.x, count.y, count.z}, {size.x, size.y, size.z},
                     shared_bytes,         0} {}

  // Enough groups for `items`, and one at least. The kernel skips the work-items past the end.
  static Shape covering(uint64_t items, uint32_t size = 256, uint32_t shared_bytes = 0) {
    const uint64_t count = items == 0 || size == 0 ? 1 : ((items - 1) / size) + 1;
    return {{static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX))}, {size}, shared_bytes};
  }

  [[nodiscard]] Shape cooperative() const {
    Shape shape = *this;
    shape.flags |= GANTRY_LAUNCH_COOPERATIVE;
    return shape;
  }
};

class Kernel {
public:
  Kernel() = default;
  explicit Kernel(gantry_kernel kernel) : handle_(kernel) {}

  [[nodiscard]] gantry_kernel handle() const { return handle_; }
  [[nodiscard]] gantry_kernel_info info() const {
    return detail::get<gantry_kernel_info>(gantry_kernel_describe, handle_);
  }
  [[nodiscard]] gantry_occupancy occupancy(uint32_t group_size = 0,
                                           uint32_t shared_bytes = 0) const {
    return detail::get<gantry_occupancy>(gantry_kernel_occupancy, handle_, group_size,
                                         shared_bytes);
  }

private:
  gantry_kernel handle_{};
};

inline std::string read_image(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  std::string bytes(error ? 0 : size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!error && file.read(bytes.data(), std::ssize(bytes))) return bytes;
  const std::u8string name = path.u8string();
  throw Error(GANTRY_ERROR_NOT_FOUND, "cannot read " + std::string(name.begin(), name.end()) +
                                          (error ? ": " + error.message() : ""));
}

class Program : public Owner<gantry_program> {
public:
  using Owner::Owner;

  static Program built_in(Device device, const char* names) {
    return Program{detail::get<gantry_program>(gantry_program_built_in, device.handle(), names)};
  }

  template <std::ranges::contiguous_range Bytes>
    requires(sizeof(std::ranges::range_value_t<Bytes>) == 1)
  Program(Device device, const Bytes& image)
      : Owner(detail::get<gantry_program>(gantry_program_load, device.handle(),
                                          std::ranges::data(image), std::ranges::size(image))) {}

  [[nodiscard]] Kernel kernel(const char* name) const {
    return Kernel(detail::get<gantry_kernel>(gantry_kernel_find, handle(), name));
  }
  [[nodiscard]] std::vector<Kernel> kernels() const {
    const auto handles = detail::list<gantry_kernel>(gantry_kernel_list, handle());
    return {handles.begin(), handles.end()};
  }

  // `T` is the variable's type, or an array's element type.
  template <class T> [[nodiscard]] Span<T> global(const char* name) const {
    void* start = nullptr;
    const auto bytes = detail::get<uint64_t>(gantry_global_find, handle(), name, &start);
    if (bytes % sizeof(T) != 0)
      throw Error(GANTRY_ERROR_INVALID_VALUE, std::string(name) + " has " + std::to_string(bytes) +
                                                  " bytes, which are no whole number of that type");
    return {static_cast<T*>(start), bytes / sizeof(T)};
  }

  // For the kernels' call_host. If `function` throws, the kernel ends and its queue fails.
  template <class Function> void serve(const char* name, Function function) const {
    detail::serve(handle(), name, std::function(std::move(function)));
  }
};

namespace detail {

// A kernel gets a Span or a Buffer as a pointer, and anything else as it is.
template <class T> T* argument(Span<T> span) { return span.data(); }
template <class T> T* argument(const Buffer<T>& buffer) { return buffer.data(); }
template <class T> const T& argument(const T& value) {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                "a kernel's argument is copied as bytes; put containers and arrays in a Buffer");
  return value; // NOLINT(bugprone-return-const-ref-from-parameter): used in the same expression.
}

// Calls `use(arguments, count)`.
template <class Use, class... Values> void with_arguments(const Use& use, const Values&... values) {
  [&](const auto&... plain) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own size is meant.
    const std::array<gantry_argument, sizeof...(Values)> all{{{&plain, sizeof plain}...}};
    check(use(all.data(), uint32_t{sizeof...(Values)}));
  }(argument(values)...);
}

} // namespace detail
} // namespace gantry

#endif
