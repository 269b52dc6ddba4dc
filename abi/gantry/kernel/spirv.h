// kernel.h for SPIR-V, compiled by clang as HIP device code: plain C++ gets no valid address spaces
// on this target. SPIR-V has no global constructors, and no trap.
#ifndef GANTRY_KERNEL_SPIRV_H
#define GANTRY_KERNEL_SPIRV_H

// Every function from here on is for the device, without saying so.
#pragma clang force_cuda_host_device begin

#include "math_list.h"
#include "types.h"

// Dynamic shared memory can only arrive as a parameter. Gantry passes it, and hides it.
#define GANTRY_KERNEL(name, ...)                                                                   \
  extern "C" __attribute__((global)) void name(__VA_ARGS__ __VA_OPT__(                             \
      , ) [[maybe_unused]] ::gantry::detail::SharedBytes gantry_dynamic_shared)
// Padded, so that the dynamic part after it is aligned whatever the driver assumes.
#define GANTRY_SHARED(type, name)                                                                  \
  static __attribute__((shared)) ::gantry::detail::Padded<type> gantry_shared_##name;              \
  auto& name = gantry_shared_##name.value
#define GANTRY_DYNAMIC_SHARED(type, name)                                                          \
  auto* const name = (::gantry::detail::Same<type>*)gantry_dynamic_shared

// Math is the driver's, by way of the OpenCL.std instructions.
#define GANTRY_BUILTIN_CALL(name, ...) ::__spirv_ocl_##name(__VA_ARGS__)
#define GANTRY_LIBRARY_CALL GANTRY_BUILTIN_CALL

// NOLINTBEGIN(bugprone-reserved-identifier): the code generator knows these by name.
[[clang::convergent]] void __spirv_ControlBarrier(int, int, int);
void __spirv_MemoryBarrier(int, int);
unsigned __spirv_AtomicLoad(const unsigned*, int, int);
unsigned long long __spirv_AtomicLoad(const unsigned long long*, int, int);
void __spirv_AtomicStore(unsigned*, int, int, unsigned);
void __spirv_AtomicStore(unsigned long long*, int, int, unsigned long long);
[[clang::convergent]] uint32_t __spirv_SubgroupShuffleINTEL(uint32_t, uint32_t);
[[clang::convergent]] uint64_t __spirv_GroupIAdd(int, int, uint64_t);
[[clang::convergent]] bool __spirv_GroupAny(int, bool);
[[gnu::const]] uint64_t __spirv_ocl_u_mul_hi(uint64_t, uint64_t);

#define GANTRY_UNARY(name)                                                                         \
  [[gnu::const]] float __spirv_ocl_##name(float);                                                  \
  [[gnu::const]] double __spirv_ocl_##name(double);
#define GANTRY_BINARY(name)                                                                        \
  [[gnu::const]] float __spirv_ocl_##name(float, float);                                           \
  [[gnu::const]] double __spirv_ocl_##name(double, double);
GANTRY_BUILTIN_MATH(GANTRY_UNARY, GANTRY_BINARY)
GANTRY_LIBRARY_MATH(GANTRY_UNARY, GANTRY_BINARY)
GANTRY_UNARY(rsqrt)
#undef GANTRY_UNARY
#undef GANTRY_BINARY
[[gnu::const]] float __spirv_ocl_fma(float, float, float);
[[gnu::const]] double __spirv_ocl_fma(double, double, double);
[[gnu::const]] float __spirv_ocl_ldexp(float, int);
[[gnu::const]] double __spirv_ocl_ldexp(double, int);
// NOLINTEND(bugprone-reserved-identifier)

namespace gantry::detail {

using SharedBytes = __attribute__((address_space(3))) char*;

template <class T> struct alignas(alignof(T) > 16 ? alignof(T) : 16) Padded {
  T value;
};

constexpr int system_scope = 0, device_scope = 1, group_scope = 2, sub_group_scope = 3;
constexpr int all_memory_in_order = 0x310; // Sequentially consistent, shared and global memory.

// The code generator makes a plain load of __atomic_load, which drivers then move out of loops.
template <class T> T load(const T* address) { return __spirv_AtomicLoad(address, system_scope, 0); }
template <class T> void store(T* address, T value) {
  __spirv_AtomicStore(address, system_scope, 0, value);
}

// Adding floating-point numbers is an extension that many drivers lack.
template <class T> inline constexpr bool adds_atomically = false;

constexpr bool can_halt = false;
inline void halt() {}
inline void host_fence() { __spirv_MemoryBarrier(system_scope, all_memory_in_order); }
inline void pause() { host_fence(); }
// Only a whole sub-group can vote. This at least keeps the compiler from moving code out of a loop.
inline bool any_lane(bool vote) {
  const volatile uint32_t hidden = vote ? 1 : 0;
  return hidden != 0;
}

inline uint64_t high_product(uint64_t a, uint64_t b) { return __spirv_ocl_u_mul_hi(a, b); }

inline uint32_t lane_count() { return __builtin_spirv_subgroup_max_size(); }
inline uint32_t lane() { return __builtin_spirv_subgroup_local_invocation_id(); }

// Intel's, since the standard shuffle needs SPIR-V 1.3.
inline uint32_t shuffle(uint32_t word, uint32_t source, uint32_t) {
  return __spirv_SubgroupShuffleINTEL(word, source);
}

// As a sum of bits, for the same reason.
inline uint64_t ballot(bool vote, uint32_t) {
  constexpr int reduce = 0;
  return __spirv_GroupIAdd(sub_group_scope, reduce, uint64_t{vote && lane() < 64} << (lane() % 64));
}

inline void wait_for_lanes(uint32_t) {
  __spirv_ControlBarrier(sub_group_scope, sub_group_scope, all_memory_in_order);
}

} // namespace gantry::detail

#define GANTRY_GLOBAL_ATTRIBUTES [[gnu::visibility("default")]] __attribute__((device))
#include "builtins.h"

namespace gantry {

#define GANTRY_BY_DIMENSION(name, builtin)                                                         \
  GANTRY_DEVICE uint32_t name(int dimension) {                                                     \
    return static_cast<uint32_t>(dimension == 0   ? builtin(0)                                     \
                                 : dimension == 1 ? builtin(1)                                     \
                                                  : builtin(2));                                   \
  }
GANTRY_BY_DIMENSION(local_id, __builtin_spirv_local_invocation_id)
GANTRY_BY_DIMENSION(group_id, __builtin_spirv_workgroup_id)
GANTRY_BY_DIMENSION(group_size, __builtin_spirv_workgroup_size)
GANTRY_BY_DIMENSION(group_count, __builtin_spirv_num_workgroups)
#undef GANTRY_BY_DIMENSION

GANTRY_DEVICE void barrier() {
  __spirv_ControlBarrier(detail::group_scope, detail::group_scope, detail::all_memory_in_order);
}
GANTRY_DEVICE void fence() {
  __spirv_MemoryBarrier(detail::device_scope, detail::all_memory_in_order);
}
GANTRY_DEVICE void relax() { fence(); } // There is no pause.
void trap() = delete;

// The driver decides how a group is cut up, and may make more lanes than a ballot holds.
GANTRY_DEVICE uint32_t sub_group_size() { return __builtin_spirv_subgroup_size(); }
GANTRY_DEVICE uint32_t sub_group_id() { return __builtin_spirv_subgroup_id(); }
GANTRY_DEVICE uint32_t sub_group_count() { return __builtin_spirv_num_subgroups(); }
GANTRY_DEVICE bool sub_group_any(bool vote) {
  return __spirv_GroupAny(detail::sub_group_scope, vote);
}

} // namespace gantry

#endif
