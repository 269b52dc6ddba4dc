#include "services/mailbox.hpp"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace gantry::core {
namespace {

uint64_t load(uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }
void store(uint64_t& word, uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

} // namespace

Mailbox::Mailbox(gantry_mailbox& memory) : memory_(memory) {
  std::memset(&memory, 0, sizeof memory); // An earlier program's stamps would pass for new ones.
}

uint64_t* Mailbox::cell(uint64_t ticket) const {
  return &memory_.words[ticket % GANTRY_MAILBOX_CELLS * GANTRY_CELL_WORDS];
}

bool Mailbox::is_posted(uint64_t ticket) const {
  return load(*cell(ticket)) == GANTRY_STAMP(ticket);
}

uint64_t Mailbox::restart_at(uint64_t ticket) {
  next_ = ticket;
  untaken_.clear();
  settle();
  return load(memory_.limit);
}

// A kernel may have written anything here.
bool Mailbox::receive(Message& message) {
  if (!is_posted(next_)) return false;
  const uint64_t* words = message.words = cell(next_);
  message.kind = words[1] % 256;
  message.size = std::clamp<uint64_t>(words[1] >> 32, 2, GANTRY_MESSAGE_WORDS);
  message.items.clear();
  const uint32_t count = static_cast<uint32_t>(words[1]) / 256;
  for (uint64_t at = 2; message.items.size() < count && at < message.size;) {
    const uint64_t tag = words[at++];
    const uint64_t size = std::min(tag >> 32, (message.size - at) * sizeof *words);
    message.items.push_back({static_cast<uint32_t>(tag),
                             {reinterpret_cast<const char*>(words + at), size},
                             size != 0 ? words[at] : 0});
    at += llvm::divideCeil(size, sizeof *words);
  }
  if (message.kind != GANTRY_MESSAGE_PRINT) untaken_.push_back(next_);
  next_ += llvm::divideCeil(message.size, uint64_t{GANTRY_CELL_WORDS});
  return true;
}

void Mailbox::answer(const Message& message, std::optional<std::string_view> result) {
  std::string_view rest = result.value_or("");
  for (uint64_t at = 2; !rest.empty() && at < message.size; ++at) {
    uint64_t word = 0;
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&word), sizeof word));
    store(message.words[at], word);
  }
  store(message.words[1], result ? GANTRY_MESSAGE_ANSWERED : GANTRY_MESSAGE_REFUSED);
}

void Mailbox::settle() {
  while (!untaken_.empty() && load(cell(untaken_.front())[1]) == GANTRY_MESSAGE_TAKEN)
    untaken_.pop_front();
  const uint64_t limit = (untaken_.empty() ? next_ : untaken_.front()) + GANTRY_MAILBOX_CELLS;
  if (load(memory_.limit) != limit) store(memory_.limit, limit);
}

uint64_t Mailbox::end_ticket() const {
  uint64_t end = next_ + GANTRY_MAILBOX_CELLS;
  while (end != next_ && !is_posted(end - 1)) --end;
  return end;
}

bool Mailbox::skip_gap() {
  for (uint64_t ticket = next_; ticket != next_ + GANTRY_MAILBOX_CELLS; ++ticket) {
    if (!is_posted(ticket)) continue;
    next_ = ticket;
    return true;
  }
  return false;
}

} // namespace gantry::core
