/* The format of a recorded launch: a header, and then records. Numbers are little-endian.
 * docs/recording.md describes it. */
#ifndef GANTRY_RECORDING_H
#define GANTRY_RECORDING_H

#include <stdint.h>

#define GANTRY_RECORDING_SUFFIX ".launch"
#define GANTRY_RECORDING_MAGIC "GANTRYRC"
#define GANTRY_RECORDING_VERSION 1

typedef struct gantry_recording_header {
  char magic[8];
  uint32_t version;
  uint32_t reserved;
  uint64_t size; /* With this header. Any bytes after that are not part of the recording. */
} gantry_recording_header;

/* It is followed by `size` bytes, and zeros up to a multiple of 8. */
typedef struct gantry_record {
  uint32_t kind;
  uint32_t block; /* Blocks are numbered in the order of their records. */
  uint64_t number;
  uint64_t size;
  uint64_t checksum; /* XXH3-64 of the fields above, XOR that of the bytes. */
} gantry_record;

enum {
  GANTRY_RECORD_KERNEL = 1,      /* Its name. */
  GANTRY_RECORD_DEVICE = 2,      /* Its selector. */
  GANTRY_RECORD_DEVICE_NAME = 3, /* Its name. */
  GANTRY_RECORD_IMAGE = 4,       /* All that the application loaded. */
  GANTRY_RECORD_SHAPE = 5,       /* A gantry_shape. */
  GANTRY_RECORD_ARGUMENT = 6,    /* Its bytes. `number` is its gantry_parameter_kind. */
  GANTRY_RECORD_BLOCK = 7,       /* A gantry_recorded_block, and then a global's name. */
  GANTRY_RECORD_BEFORE = 8,      /* Bytes of `block`, from the offset `number`. */
  GANTRY_RECORD_AFTER = 9,       /* Likewise, where the launch has changed them. */
  GANTRY_RECORD_OUTCOME = 10     /* `number` is a gantry_status, and the bytes are its message. */
};

typedef struct gantry_recorded_block {
  uint64_t address;
  uint64_t size;
  uint32_t kind; /* A gantry_memory_kind. */
  uint32_t reserved;
} gantry_recorded_block;

#endif
