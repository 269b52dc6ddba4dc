// kernel.h for an NVIDIA GPU, compiled as CUDA.
#ifndef GANTRY_KERNEL_NVCC_H
#define GANTRY_KERNEL_NVCC_H

#include "math_list.h"
#include "types.h"

#define GANTRY_KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)
#define GANTRY_DEVICE [[maybe_unused]] static inline __device__
#define GANTRY_OUT_OF_LINE __noinline__
#define GANTRY_SHARED(type, name) __shared__ ::gantry::detail::Same<type> name
#define GANTRY_DYNAMIC_SHARED(type, name)                                                          \
  auto* const name = reinterpret_cast<::gantry::detail::Same<type>*>(gantry_dynamic_shared)
#define GANTRY_GLOBAL(...)                                                                         \
  extern "C" {                                                                                     \
  __device__ __VA_ARGS__;                                                                          \
  }                                                                                                \
  static_assert(true)

#define GANTRY_BUILTIN_CALL(name, ...) ::name(__VA_ARGS__)
#define GANTRY_LIBRARY_CALL(name, ...) detail::cuda::name(__VA_ARGS__)

extern __shared__ __align__(16) char gantry_dynamic_shared[];

namespace gantry {
namespace detail {

namespace cuda {
#define GANTRY_UNARY(name)                                                                         \
  template <class T> GANTRY_DEVICE T name(T x) { return ::name(x); }
#define GANTRY_BINARY(name)                                                                        \
  template <class T> GANTRY_DEVICE T name(T x, T y) { return ::name(x, y); }
GANTRY_LIBRARY_MATH(GANTRY_UNARY, GANTRY_BINARY)
#undef GANTRY_UNARY
#undef GANTRY_BINARY
// CUDA's overflows at the largest double, where the other side adds nothing.
GANTRY_DEVICE double hypot(double x, double y) {
  if (::fabs(y) < ::fabs(x) * 0x1p-27) return ::fabs(x);
  return ::fabs(x) < ::fabs(y) * 0x1p-27 ? ::fabs(y) : ::hypot(x, y);
}
} // namespace cuda

GANTRY_DEVICE uint32_t pick(dim3 triple, int dimension) {
  return dimension == 0 ? triple.x : dimension == 1 ? triple.y : triple.z;
}

template <class To, class From> GANTRY_DEVICE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> GANTRY_DEVICE T load(const T* address) {
  return *static_cast<const volatile T*>(address);
}
template <class T> GANTRY_DEVICE void store(T* address, T value) {
  *static_cast<volatile T*>(address) = value;
}
template <class T> GANTRY_DEVICE T exchange(T* address, T value) {
  return atomicExch(address, value);
}
template <class T> GANTRY_DEVICE T compare_exchange(T* address, T expected, T desired) {
  return atomicCAS(address, expected, desired);
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
template <class T> inline constexpr bool adds_atomically = sizeof(T) == 4;
#else
template <class T> inline constexpr bool adds_atomically = true;
#endif

template <Update How, class T> GANTRY_DEVICE T update(T* address, T value) {
  auto* const bits = reinterpret_cast<Bits<T>*>(address);
  if constexpr (Real<T>) return atomicAdd(address, value);
  else if constexpr (How == Update::add) return atomicAdd(bits, value);
  else if constexpr (How == Update::bit_and) return atomicAnd(bits, value);
  else if constexpr (How == Update::bit_or) return atomicOr(bits, value);
  else if constexpr (How == Update::bit_xor) return atomicXor(bits, value);
  else if constexpr (is_same<T, long>)
    return update<How, long long>(reinterpret_cast<long long*>(address), value);
  else if constexpr (is_same<T, unsigned long>) return update<How, Bits<T>>(bits, value);
  else if constexpr (How == Update::min) return atomicMin(address, value);
  else return atomicMax(address, value);
}

template <class T> GANTRY_DEVICE int count_ones(T bits) {
  return sizeof(T) == 8 ? __popcll(bits) : __popc(bits);
}
template <class T> GANTRY_DEVICE int count_leading_zeros(T bits) {
  return sizeof(T) == 8 ? __clzll(bits) : __clz(bits);
}
template <class T> GANTRY_DEVICE int count_trailing_zeros(T bits) {
  return sizeof(T) == 8 ? __clzll(__brevll(bits)) : __clz(__brev(bits));
}
GANTRY_DEVICE uint64_t high_product(uint64_t a, uint64_t b) { return __umul64hi(a, b); }

GANTRY_DEVICE void host_fence() { __threadfence_system(); }
GANTRY_DEVICE void pause() {}
GANTRY_DEVICE bool any_lane(bool vote) { return __any_sync(__activemask(), vote); }
GANTRY_DEVICE void halt() { __trap(); }

GANTRY_DEVICE uint32_t lane_count() { return 32; }
GANTRY_DEVICE uint32_t members(uint32_t size) { return ~0U >> (32 - size); }

GANTRY_DEVICE uint32_t lane() {
  uint32_t number;
  asm("mov.u32 %0, %%laneid;" : "=r"(number));
  return number;
}

GANTRY_DEVICE uint32_t shuffle(uint32_t word, uint32_t source, uint32_t size) {
  return __shfl_sync(members(size), word, source);
}
GANTRY_DEVICE uint64_t ballot(bool vote, uint32_t size) {
  return __ballot_sync(members(size), vote);
}
GANTRY_DEVICE void wait_for_lanes(uint32_t size) { __syncwarp(members(size)); }

} // namespace detail

GANTRY_DEVICE uint32_t local_id(int dimension) { return detail::pick(threadIdx, dimension); }
GANTRY_DEVICE uint32_t group_id(int dimension) { return detail::pick(blockIdx, dimension); }
GANTRY_DEVICE uint32_t group_size(int dimension) { return detail::pick(blockDim, dimension); }
GANTRY_DEVICE uint32_t group_count(int dimension) { return detail::pick(gridDim, dimension); }

GANTRY_DEVICE void barrier() { __syncthreads(); }
GANTRY_DEVICE void fence() { __threadfence(); }
GANTRY_DEVICE void relax() {}
GANTRY_DEVICE void trap() { __trap(); }

} // namespace gantry

#endif
