#include "shared.hpp"

#include <gantry/kernel.h>

using gantry::global_id;

GANTRY_KERNEL(count_off, uint32_t salt) {
  const auto item = static_cast<uint32_t>(global_id(0));
  gantry::printf("item %u says %s%08x\n", item, item % 2 == 0 ? "" : "a rather longer word, 0x",
                 STIR(item, salt));
}

GANTRY_KERNEL(print_forms, const char* unended) {
  gantry::printf("plain 100%%\n");
  gantry::printf("%d %i %u %x %#o %c %hhd %hu\n", -1, 7, -1, 255U, 8, 'q', 300, 70000);
  gantry::printf("%lld %llu %zu %+05d|%-4d|\n", int64_t{-1} << 40, ~uint64_t{0}, sizeof(int), 42,
                 7);
  gantry::printf("%f %.2f %e %g %10.3f\n", 1.5, 2.255F, 1e100, 0.0001, -3.24159);
  gantry::printf("%*d|%-*d|%.*f\n", 4, 1, 3, 2, 1, 0.26);
  gantry::printf("%s %.3s %.*s %6s|%s\n", "größe 内核", unended, 2, unended, "ab",
                 static_cast<const char*>(nullptr));
  gantry::printf("%d %f %s %n %d %\n", 2.0, 3, 4, 5);
}

GANTRY_KERNEL(print_text, const char* text) { gantry::printf("%s", text); }

GANTRY_KERNEL(insist, uint32_t limit) {
  if (global_id(0) == limit) gantry::printf("before\n");
  gantry::barrier();
  GANTRY_ASSERT(global_id(0) != limit);
}

#ifndef __SPIRV__
GANTRY_KERNEL(last_words, uint32_t count) {
  for (uint32_t line = 0; line < count; ++line) gantry::printf("line %u\n", line);
  gantry::trap();
}
#endif

// Each work-item makes a list of its own, which a later kernel adds up and frees.
GANTRY_KERNEL(make_lists, Link** heads, uint32_t length) {
  Link* head = nullptr;
  for (uint32_t i = 0; i < length; ++i) {
    gantry::free(gantry::malloc(uint64_t{100} * (i + 1)));
    auto* link = static_cast<Link*>(gantry::malloc(sizeof(Link)));
    *link = {head, global_id(0) + i};
    head = link;
  }
  heads[global_id(0)] = head;
}

GANTRY_KERNEL(eat_lists, Link** heads, uint64_t* sums) {
  uint64_t sum = 0;
  for (Link* link = heads[global_id(0)]; link != nullptr;) {
    sum += link->value;
    Link* next = link->next;
    gantry::free(link);
    link = next;
  }
  sums[global_id(0)] = sum;
}

GANTRY_KERNEL(take, void** pointer, uint64_t size) { *pointer = gantry::malloc(size); }
GANTRY_KERNEL(give, void* pointer) { gantry::free(pointer); }

GANTRY_KERNEL(ask, double* answers) {
  const auto item = static_cast<uint16_t>(global_id(0));
  const auto answer = gantry::call_host<Mixed>("mix", uint8_t{3}, Mixed{1, 0.5, {0, 0, item}});
  gantry::call_host("tick");
  answers[global_id(0)] = answer.wide + answer.tail[2];
}
