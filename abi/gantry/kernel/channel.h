/* How a running kernel calls the host. services.h writes messages, and core reads them.
 *
 * The mailbox is a ring of cells in pinned memory. A work-item draws a ticket for each cell that it
 * needs, waits until those are under the limit, writes its message, and last of all the stamp. The
 * host reads messages in the order of their tickets. Only the tickets need an atomic update, and
 * they are in the device's own memory.
 *
 * A message is words: the stamp, a header, and items. An item is a tag and its bytes, padded. */
#ifndef GANTRY_KERNEL_CHANNEL_H
#define GANTRY_KERNEL_CHANNEL_H

#include <stdint.h>

/* Only a program that calls the host has this global. */
#define GANTRY_CHANNEL_SYMBOL "_ZN6gantry6detail7channelIvEE"
#define GANTRY_CHANNEL_VERSION 1

enum { GANTRY_CELL_WORDS = 8, GANTRY_MAILBOX_CELLS = 16384, GANTRY_MESSAGE_WORDS = 2048 };

typedef struct gantry_mailbox {
  uint64_t limit;
  uint64_t reserved[GANTRY_CELL_WORDS - 1];
  /* A message at the ring's end runs on, and does not wrap. */
  uint64_t words[(GANTRY_CELL_WORDS * GANTRY_MAILBOX_CELLS) + GANTRY_MESSAGE_WORDS];
} gantry_mailbox;

typedef struct gantry_channel {
  uint32_t version;
  uint32_t traps;   /* Whether the target can end a kernel. */
  uint64_t mailbox; /* Its address, or 0 until the program is loaded. */
  uint64_t next_ticket;
  uint64_t known_limit;
} gantry_channel;

/* No data is likely to look like it. */
#define GANTRY_STAMP(ticket) (((ticket) + 1) * 0x9e3779b97f4a7c15ULL)

/* A header is the kind plus 256 times the number of items, and the words that are reserved. A tag
 * is an item's type and its size in bytes. */
#define GANTRY_PAIR(low, high) ((low) + ((high) * 0x100000000ULL))

enum {
  GANTRY_MESSAGE_PRINT = 1,  /* The format and its arguments. Only this one has no answer. */
  GANTRY_MESSAGE_ASSERT = 2, /* The condition, file and line, and six indices. */
  GANTRY_MESSAGE_MALLOC = 3, /* The size. */
  GANTRY_MESSAGE_FREE = 4,   /* The address. */
  GANTRY_MESSAGE_CALL = 5,   /* The function's name, the size of its result, and its arguments. */
  GANTRY_MESSAGE_TOO_LONG = 6,

  /* The host puts the result in place of the items, and one of these in place of the header. */
  GANTRY_MESSAGE_ANSWERED = 16,
  GANTRY_MESSAGE_REFUSED = 17,
  GANTRY_MESSAGE_TAKEN = 18 /* The work-item then puts this there. */
};

enum { GANTRY_ITEM_BYTES, GANTRY_ITEM_SIGNED, GANTRY_ITEM_UNSIGNED, GANTRY_ITEM_DOUBLE };

#endif
