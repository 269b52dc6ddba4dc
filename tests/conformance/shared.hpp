// What the test kernels and the tests both know.
#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers): a GPU has no C++ library.

struct Mixed {
  uint8_t small;
  double wide;
  uint16_t tail[3];
};

struct Link {
  Link* next;
  uint64_t value;
};

struct alignas(32) Large {
  uint32_t words[200]; // Most of the 1,024 bytes of arguments that every device takes.
};

// The order of these steps shows in the result.
#define STIR(value, salt) (((value) * 2654435761U) + (salt))
#define FOLD(value, salt) (((value) ^ ((value) >> 15)) - (salt))
