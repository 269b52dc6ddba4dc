// kernel.h for a GPU, compiled by clang as plain C++.
#ifndef GANTRY_KERNEL_GPU_H
#define GANTRY_KERNEL_GPU_H

#include "builtins.h"
#include "libclc.h"

#include <gpuintrin.h>

#define GANTRY_KERNEL(name, ...) extern "C" __gpu_kernel void name(__VA_ARGS__)
// By way of a plain reference, so that the address space stays out of the kernel's types.
#define GANTRY_SHARED(type, name)                                                                  \
  [[clang::loader_uninitialized]] static __gpu_local ::gantry::detail::Same<type>                  \
      gantry_shared_##name;                                                                        \
  auto& name = *(::gantry::detail::Same<type>*)&gantry_shared_##name
#define GANTRY_DYNAMIC_SHARED(type, name)                                                          \
  auto* const name = (::gantry::detail::Same<type>*)gantry_dynamic_shared

extern "C" {
alignas(16) extern __gpu_local char gantry_dynamic_shared[];
}

namespace gantry {

#ifdef __GFX11__
// clang 22 crashes on a gfx11 function that has more code after a trap.
[[gnu::noinline]]
#endif
[[noreturn]] GANTRY_DEVICE void trap() {
  __builtin_trap();
}

} // namespace gantry

#ifndef GANTRY_WITHOUT_DESTRUCTORS
#define GANTRY_HALT trap
#include "destructors.h"
#endif

namespace gantry {

GANTRY_DEVICE uint32_t local_id(int dimension) { return __gpu_thread_id(dimension); }
GANTRY_DEVICE uint32_t group_id(int dimension) { return __gpu_block_id(dimension); }
GANTRY_DEVICE uint32_t group_size(int dimension) { return __gpu_num_threads(dimension); }
GANTRY_DEVICE uint32_t group_count(int dimension) { return __gpu_num_blocks(dimension); }

#ifdef __AMDGPU__
// Not __gpu_sync_threads, which lets a wave's stores finish after the barrier.
GANTRY_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
GANTRY_DEVICE void fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
#else
GANTRY_DEVICE void barrier() { __gpu_sync_threads(); }
GANTRY_DEVICE void fence() { __nvvm_membar_gl(); }
#endif
GANTRY_DEVICE void relax() { __gpu_thread_suspend(); }

namespace detail {

constexpr bool can_halt = true;
GANTRY_DEVICE void halt() { trap(); }
GANTRY_DEVICE void pause() { relax(); }
GANTRY_DEVICE bool any_lane(bool vote) { return __gpu_ballot(__gpu_lane_mask(), vote) != 0; }

GANTRY_DEVICE uint32_t lane() { return __gpu_lane_id(); }

#ifdef __AMDGPU__
GANTRY_DEVICE void host_fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

GANTRY_DEVICE uint32_t lane_count() { return __builtin_amdgcn_wavefrontsize(); }

GANTRY_DEVICE uint32_t shuffle(uint32_t word, uint32_t source, uint32_t) {
#if defined(__GFX10__) || defined(__GFX11__)
  // With -mwavefrontsize64, their permutation stays within each half of the wave.
  if (lane_count() == 64) {
    uint32_t taken = 0;
    for (uint32_t each = 0; each < 64; ++each) {
      const uint32_t offered = __builtin_amdgcn_readlane(word, each);
      if (each == source) taken = offered;
    }
    return taken;
  }
#endif
  return __builtin_amdgcn_ds_bpermute(source * 4, word);
}

GANTRY_DEVICE uint64_t ballot(bool vote, uint32_t) { return __builtin_amdgcn_ballot_w64(vote); }

GANTRY_DEVICE void wait_for_lanes(uint32_t) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#else
GANTRY_DEVICE void host_fence() { __nvvm_membar_sys(); }

GANTRY_DEVICE uint32_t lane_count() { return 32; }
GANTRY_DEVICE uint32_t members(uint32_t size) { return ~0U >> (32 - size); }

GANTRY_DEVICE uint32_t shuffle(uint32_t word, uint32_t source, uint32_t size) {
  return __nvvm_shfl_sync_idx_i32(members(size), word, source, 31);
}

GANTRY_DEVICE uint64_t ballot(bool vote, uint32_t size) {
  return __nvvm_vote_ballot_sync(members(size), vote);
}

GANTRY_DEVICE void wait_for_lanes(uint32_t size) { __nvvm_bar_warp_sync(members(size)); }
#endif

} // namespace detail
} // namespace gantry

#endif
