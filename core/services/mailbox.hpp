// The host's side of gantry/kernel/channel.h.
#pragma once

#include <gantry/kernel/channel.h>

#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <optional>
#include <string_view>

namespace gantry::core {

struct Item {
  uint32_t type = GANTRY_ITEM_BYTES;
  std::string_view bytes;
  uint64_t number = 0; // Its first word.
};

// It points into the mailbox, and lasts until that is settled, or if it needs one, until the
// answer.
struct Message {
  // Empty past the end.
  [[nodiscard]] Item operator[](size_t index) const {
    return index < items.size() ? items[index] : Item();
  }

  uint32_t kind = 0;
  uint64_t* words = nullptr;
  uint64_t size = 0; // In words.
  llvm::SmallVector<Item, 12> items;
};

// For one thread at a time.
class Mailbox {
public:
  explicit Mailbox(gantry_mailbox& memory);

  // Forgets the messages before `ticket`, and returns the new limit.
  uint64_t restart_at(uint64_t ticket);

  bool receive(Message& message);
  // Without a result, the work-item traps.
  static void answer(const Message& message, std::optional<std::string_view> result);
  // Gives back the room of what has been received.
  void settle();

  [[nodiscard]] uint64_t next_ticket() const { return next_; }
  // Past the last message that is there now. Some before it may still be on their way.
  [[nodiscard]] uint64_t end_ticket() const;
  // Passes over a message whose work-item has been killed. False if no other follows.
  bool skip_gap();

private:
  [[nodiscard]] uint64_t* cell(uint64_t ticket) const;
  [[nodiscard]] bool is_posted(uint64_t ticket) const;

  gantry_mailbox& memory_;
  uint64_t next_ = 0;
  std::deque<uint64_t> untaken_; // Messages whose work-items have yet to take the answer.
};

} // namespace gantry::core
