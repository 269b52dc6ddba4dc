// Services in a global constructor, where there are none yet, and in a destructor.
#include <gantry/kernel.h>

namespace {

struct Witness {
  Witness() noexcept = default;
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    gantry::printf("at first %d, and then %d\n", printed, *memory);
    gantry::free(memory);
  }

  int printed = gantry::printf("too early\n");
  int* memory = static_cast<int*>(gantry::malloc(sizeof(int)));
};

Witness witness;

} // namespace

GANTRY_KERNEL(keep, void*, int) {
  assert(witness.memory == nullptr);
  witness.memory = static_cast<int*>(gantry::malloc(sizeof(int)));
  *witness.memory = 42;
}
