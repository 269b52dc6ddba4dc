#include "../conformance/shared.hpp"

#include <gantry/kernel.h>

#ifndef STEP
#define STEP 1
#endif

using gantry::global_id;

GANTRY_GLOBAL(uint32_t offset = 1);
GANTRY_GLOBAL(uint32_t launch_count = 0);
GANTRY_GLOBAL(extern const uint32_t factors[2] = {2, 3});

GANTRY_KERNEL(scale, float* values, uint32_t count) {
  const uint64_t i = global_id(0);
  if (i == 0) ++launch_count;
  if (i >= count) return;
  values[i] =
      ((values[i] * static_cast<float>(factors[i % 2])) + static_cast<float>(offset)) * STEP;
}

GANTRY_KERNEL(poke, uint32_t* values, int32_t index) { values[index] = 7; }
GANTRY_KERNEL(poke_through, uint32_t** values, int32_t index) { (*values)[index] = 7; }

// Leaves the running sums in the list, and its last link in `last`.
GANTRY_KERNEL(walk, Link* link, Link** last) {
  for (uint64_t sum = 0; link != nullptr; link = link->next) {
    link->value = sum += link->value;
    *last = link;
  }
}

GANTRY_KERNEL(measure, const char* begin, const char* end, int64_t* next) { *next = end - begin; }

GANTRY_KERNEL(point_at_global, uint32_t** pointer) { *pointer = &offset; }

#ifndef __SPIRV__
GANTRY_KERNEL(give_up, uint32_t* value) {
  if (*value == 0) gantry::trap();
}
#endif
