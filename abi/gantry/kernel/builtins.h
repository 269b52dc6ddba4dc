// The primitives that clang has built in.
#ifndef GANTRY_KERNEL_BUILTINS_H
#define GANTRY_KERNEL_BUILTINS_H

#include "types.h"

#define GANTRY_DEVICE [[maybe_unused]] static inline
#define GANTRY_OUT_OF_LINE [[gnu::noinline]]
#if defined(_WIN32) && !defined(GANTRY_GLOBAL_ATTRIBUTES)
#define GANTRY_GLOBAL_ATTRIBUTES [[gnu::dllexport]]
#elif !defined(GANTRY_GLOBAL_ATTRIBUTES)
#define GANTRY_GLOBAL_ATTRIBUTES [[gnu::visibility("protected"), gnu::used]]
#endif
#define GANTRY_GLOBAL(...)                                                                         \
  extern "C" {                                                                                     \
  GANTRY_GLOBAL_ATTRIBUTES __VA_ARGS__;                                                            \
  }                                                                                                \
  static_assert(true)

#ifndef GANTRY_BUILTIN_CALL
// Inside a template of the type T.
#define GANTRY_BUILTIN_CALL(name, ...)                                                             \
  [&] {                                                                                            \
    if constexpr (sizeof(T) == 4) return __builtin_##name##f(__VA_ARGS__);                         \
    else return __builtin_##name(__VA_ARGS__);                                                     \
  }()
#endif

#if !defined(__AMDGPU__)
#define GANTRY_ATOMIC_MODE
#elif defined(GANTRY_ATOMICS_ON_DEVICE_MEMORY)
#define GANTRY_ATOMIC_MODE                                                                         \
  [[clang::atomic(no_fine_grained_memory, no_remote_memory, ignore_denormal_mode)]]
#else
// Otherwise clang picks instructions that can lose their updates to the host's memory.
#define GANTRY_ATOMIC_MODE [[clang::atomic(fine_grained_memory, remote_memory)]]
#endif

namespace gantry::detail {

template <class To, class From> GANTRY_DEVICE To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

#ifndef __SPIRV__
// These two reach the host as well, so that a kernel can wait for it.
template <class T> GANTRY_DEVICE T load(const T* address) {
  return __atomic_load_n(address, __ATOMIC_RELAXED);
}
template <class T> GANTRY_DEVICE void store(T* address, T value) {
  __atomic_store_n(address, value, __ATOMIC_RELAXED);
}

template <class T> inline constexpr bool adds_atomically = true;

GANTRY_DEVICE uint64_t high_product(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
}
#endif

template <class T> GANTRY_DEVICE T exchange(T* address, T value) {
  GANTRY_ATOMIC_MODE {
    return __scoped_atomic_exchange_n(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }
}

template <class T> GANTRY_DEVICE T compare_exchange(T* address, T expected, T desired) {
  __scoped_atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return expected;
}

template <Update How, class T> GANTRY_DEVICE T update(T* address, T value) {
#define GANTRY_FETCH(name)                                                                         \
  __scoped_atomic_fetch_##name(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
  GANTRY_ATOMIC_MODE {
    if constexpr (How == Update::add) return GANTRY_FETCH(add);
    else if constexpr (How == Update::min) return GANTRY_FETCH(min);
    else if constexpr (How == Update::max) return GANTRY_FETCH(max);
    else if constexpr (How == Update::bit_and) return GANTRY_FETCH(and);
    else if constexpr (How == Update::bit_or) return GANTRY_FETCH(or);
    else return GANTRY_FETCH(xor);
  }
#undef GANTRY_FETCH
}

template <class T> GANTRY_DEVICE int count_ones(T bits) { return __builtin_popcountg(bits); }
template <class T> GANTRY_DEVICE int count_leading_zeros(T bits) {
  return __builtin_clzg(bits, int{sizeof(T) * 8});
}
template <class T> GANTRY_DEVICE int count_trailing_zeros(T bits) {
  return __builtin_ctzg(bits, int{sizeof(T) * 8});
}

} // namespace gantry::detail

#undef GANTRY_ATOMIC_MODE

#endif
