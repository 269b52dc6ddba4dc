// The device's side of channel.h. Each target defines
//   host_fence()   orders this work-item's memory for the host too
//   pause()        goes in a loop that waits for the host; unlike relax(), it always returns
//   any_lane(vote) the vote of this work-item, or of any that keeps in step with it
//   halt()         traps, if `can_halt`
#ifndef GANTRY_KERNEL_SENDING_H
#define GANTRY_KERNEL_SENDING_H

#include "atomics.h"
#include "channel.h"

// Templates throughout, so that a program which sends nothing has no channel.
namespace gantry::detail {

#ifdef __NVCC__
template <class> __device__ gantry_channel channel = {GANTRY_CHANNEL_VERSION, 1, 0, 0, 0};
#else
template <class>
GANTRY_GLOBAL_ATTRIBUTES gantry_channel channel __asm__(GANTRY_CHANNEL_SYMBOL) = {
    GANTRY_CHANNEL_VERSION, can_halt ? 1 : 0, 0, 0, 0};
#endif

// Up to eight bytes may be in `word`, with no `bytes`.
struct Part {
  uint32_t type, size;
  const char* bytes;
  uint64_t word;
};

constexpr uint32_t max_text_size = GANTRY_MESSAGE_WORDS * 8;

GANTRY_DEVICE Part number_part(uint64_t value) { return {GANTRY_ITEM_UNSIGNED, 8, nullptr, value}; }

GANTRY_DEVICE Part text_part(const char* text, uint32_t most = max_text_size) {
  uint32_t size = 0;
  while (size < most && text[size] != 0) ++size;
  return {GANTRY_ITEM_BYTES, size, text, 0};
}

GANTRY_DEVICE void write_parts(uint64_t* to, const Part* parts, uint32_t count) {
  for (const Part* part = parts; part != parts + count; ++part) {
    *to++ = GANTRY_PAIR(part->type, part->size);
    for (uint32_t start = 0; start < part->size; start += 8) {
      uint64_t word = part->word;
      for (uint32_t i = 0; part->bytes != nullptr && i < 8 && start + i < part->size; ++i)
        word |= uint64_t{static_cast<unsigned char>(part->bytes[start + i])} << (8 * i);
      *to++ = word;
    }
  }
}

// Only the first work-item that has no room asks the host, which is far away.
GANTRY_DEVICE bool has_room(gantry_channel& own, const gantry_mailbox& mailbox, uint64_t first,
                            uint64_t end) {
  const uint64_t limit = atomic_load(&own.known_limit);
  if (end <= limit || first > limit) return end <= limit;
  const uint64_t latest = atomic_load(&mailbox.limit);
  if (latest > limit) atomic_max(&own.known_limit, latest);
  return end <= latest;
}

// Returns the header that the host has put there, or 0 if it has not yet.
GANTRY_DEVICE uint64_t take_answer(uint64_t* message, char* result, uint32_t size) {
  const uint64_t header = atomic_load(message + 1);
  if (header > GANTRY_MESSAGE_TAKEN) return 0;
  host_fence();
  for (uint32_t start = 0; header == GANTRY_MESSAGE_ANSWERED && start < size; start += 8) {
    const uint64_t word = atomic_load(message + 2 + (start / 8));
    for (uint32_t i = 0; i < 8 && start + i < size; ++i)
      result[start + i] = static_cast<char>(word >> (8 * i));
  }
  fence();
  atomic_store(message + 1, GANTRY_MESSAGE_TAKEN);
  return header;
}

// False if nothing came of it, as in a global constructor.
template <class Tag>
GANTRY_OUT_OF_LINE GANTRY_DEVICE bool send(uint32_t kind, const Part* parts, uint32_t count,
                                           void* result = nullptr, uint32_t result_size = 0) {
  gantry_channel& own = channel<Tag>;
  if (own.mailbox == 0) return false;
  auto& mailbox = *reinterpret_cast<gantry_mailbox*>(own.mailbox); // NOLINT(*-no-int-to-ptr)
  uint32_t words = 0;
  for (uint32_t i = 0; i < count; ++i) words += 1 + ((parts[i].size + 7) / 8);
  uint32_t room = 2 + gantry::max(words, (result_size + 7) / 8);
  if (room > GANTRY_MESSAGE_WORDS) {
    kind = GANTRY_MESSAGE_TOO_LONG;
    count = 0;
    room = 2;
  }
  const uint64_t cells = (room + GANTRY_CELL_WORDS - 1) / GANTRY_CELL_WORDS;
  const uint64_t ticket = atomic_add(&own.next_ticket, cells);
  uint64_t* message = mailbox.words + (ticket % GANTRY_MAILBOX_CELLS * GANTRY_CELL_WORDS);

  // One loop for all of it. Lanes that keep in step would otherwise wait at the end of a loop for
  // one that needs the room which only they can make.
  bool is_sent = false;
  uint64_t answer = 0;
  while (true) {
    if (!is_sent && has_room(own, mailbox, ticket, ticket + cells)) {
      message[1] = GANTRY_PAIR(kind + (count << 8), room);
      write_parts(message + 2, parts, count);
      host_fence();
      atomic_store(message, GANTRY_STAMP(ticket));
      is_sent = true;
      if (kind == GANTRY_MESSAGE_PRINT) answer = GANTRY_MESSAGE_ANSWERED;
    }
    if (is_sent && answer == 0)
      answer = take_answer(message, static_cast<char*>(result), result_size);
    if (!any_lane(answer == 0)) break;
    pause();
  }
  if (answer != GANTRY_MESSAGE_ANSWERED) halt();
  return answer == GANTRY_MESSAGE_ANSWERED;
}

} // namespace gantry::detail

#endif
