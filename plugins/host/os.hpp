// What the host plugin needs of the operating system, the compiler and the processor.
#pragma once

#include <gantry/kernel/host_image.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#ifndef _WIN32
#include <gantry/kernel/host_switch.h>
#endif

namespace gantry::host::os {

inline constexpr size_t page_size = 4096;

#ifdef _WIN32
#define GANTRY_ALWAYS_INLINE __forceinline
inline constexpr std::string_view image_format = "host-pe";
inline constexpr std::string_view bitcode_triple;

// What a function finds above its frame: a return address, and room for four arguments.
inline constexpr size_t caller_frame_size = 40;

// With these bounds the system commits the stack as it grows.
inline void set_bounds(gantry_host_fiber& fiber, std::byte* start, size_t size) {
  fiber.stack_start = start;
  fiber.stack_limit = start + size - (2 * page_size);
  fiber.stack_end = start + size;
}

// MSVC has no inline assembly, so the code comes with the kernel.
inline void switch_fiber(const gantry_host_kernel& kernel, gantry_host_fiber* from,
                         gantry_host_fiber* to) {
  kernel.switch_fiber(from, to);
}
#else
#define GANTRY_ALWAYS_INLINE [[gnu::always_inline]] inline
inline constexpr std::string_view image_format = "host-elf";
inline constexpr std::string_view bitcode_triple = "x86_64-unknown-linux-gnu";
inline constexpr size_t caller_frame_size = 8;

inline void set_bounds(gantry_host_fiber& /*fiber*/, std::byte* /*start*/, size_t /*size*/) {}

GANTRY_ALWAYS_INLINE void switch_fiber(const gantry_host_kernel& /*kernel*/,
                                       gantry_host_fiber* from, gantry_host_fiber* to) {
  gantry_host_switch(from, to);
}
#endif

// These give null if the system refuses, and last_error then gives its code.
void* map_memory(size_t size);
void* map_memory_at(void* address, size_t size);
// Only what is touched is ever backed. The lowest page of each stack cannot be.
void* map_stacks(size_t count, size_t size);
void unmap(void* memory, size_t size);
int64_t last_error();

struct Machine {
  std::string processor, vendor, system;
  uint64_t clock_mhz = 0, memory_size = 0;
};
Machine describe_machine();

// The best of GANTRY_HOST_VARIANTS that this processor runs.
unsigned best_variant();

struct Failure {
  gantry_status status = GANTRY_OK;
  int64_t code = 0;
  std::string message;
};

// A shared library of its own, however often the same bytes are loaded.
class Library {
public:
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  Failure load(std::string_view bytes);
  [[nodiscard]] void* find(const std::string& symbol) const;

private:
  void* library_ = nullptr;
#ifdef _WIN32
  void* file_ = nullptr;
  std::wstring path_;
#else
  int file_ = -1;
  std::string path_;
#endif
};

} // namespace gantry::host::os
