// One C++20 kernel source for every device. Compile it once for each target:
//
//   GANTRY_KERNEL(saxpy, float a, const float* x, float* y, uint64_t n) {
//     const uint64_t i = gantry::global_id(0);
//     if (i < n) y[i] += a * x[i];
//   }
//
// Each target's header defines:
//   GANTRY_KERNEL(name, parameters...)  a kernel, found by that name
//   GANTRY_DEVICE                       starts a function that kernels call
//   GANTRY_GLOBAL(declaration)          a global variable, found by its name
//   GANTRY_SHARED(type, name)           a local variable of the whole group, not initialised
//   GANTRY_DYNAMIC_SHARED(type, name)   in a kernel's own body: a pointer to the launch's dynamic
//                                       shared memory, which is aligned to 16 bytes
//   local_id, group_id, group_size, group_count   by dimension: 0, 1 or 2
//   barrier()                           waits for the group, and orders its memory
//   fence()                             orders this work-item's memory for the whole device
//   relax()                             goes in a loop that waits for another group
//   trap()                              ends the kernel and fails its queue; not in SPIR-V
// and, in gantry::detail, the primitives that atomics.h, bits.h, math.h, sending.h and sub_group.h
// list.
#ifndef GANTRY_KERNEL_H
#define GANTRY_KERNEL_H

#if defined(__SPIRV__)
#include "kernel/spirv.h"
#elif defined(__CUDACC__)
#include "kernel/nvcc.h"
#elif defined(__NVPTX__) || defined(__AMDGPU__)
#include "kernel/gpu.h"
#else
#include "kernel/cpu.h"
#endif

#include "kernel/atomics.h"
#include "kernel/bits.h"
#include "kernel/math.h"
#include "kernel/services.h"
#include "kernel/sub_group.h"

namespace gantry {

GANTRY_DEVICE uint64_t global_id(int dimension) {
  return (uint64_t{group_id(dimension)} * group_size(dimension)) + local_id(dimension);
}

GANTRY_DEVICE uint64_t global_size(int dimension) {
  return uint64_t{group_count(dimension)} * group_size(dimension);
}

// Waits for every work-item of a cooperative launch. `arrivals` is device memory that is 0 at the
// start of the launch.
GANTRY_DEVICE void grid_barrier(uint64_t* arrivals) {
  barrier();
  if (local_id(0) == 0 && local_id(1) == 0 && local_id(2) == 0) {
    const uint64_t groups = uint64_t{group_count(0)} * group_count(1) * group_count(2);
    fence();
    const uint64_t goal = ((atomic_add(arrivals, 1) / groups) + 1) * groups;
    while (atomic_load(arrivals) < goal) relax();
    fence();
  }
  barrier();
}

} // namespace gantry

#endif
