#include <gantry/kernel.h>

#define LINE "item %u of %s has %f\n"

#ifdef WITH_CUDA_PRINTF
extern "C" int vprintf(const char* format, const void* arguments);

GANTRY_KERNEL(print, uint32_t count) {
  const auto item = static_cast<uint32_t>(gantry::global_id(0));
  const struct {
    uint32_t item;
    const char* text;
    double value;
  } arguments = {item, "many", item * 0.5};
  if (item < count) vprintf(LINE, &arguments);
}
#else
GANTRY_KERNEL(print, uint32_t count) {
  const auto item = static_cast<uint32_t>(gantry::global_id(0));
  if (item < count) gantry::printf(LINE, item, "many", item * 0.5);
}

GANTRY_KERNEL(ask, uint32_t rounds) {
  for (uint32_t value = 0; value < rounds;) value = gantry::call_host<uint32_t>("next", value);
}

GANTRY_KERNEL(churn, uint32_t rounds) {
  for (uint32_t round = 0; round < rounds; ++round) gantry::free(gantry::malloc(64));
}
#endif
