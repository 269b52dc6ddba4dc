// A handle is a generation, a kind and an index. A slot holds the one handle that is valid for it,
// so checking a handle is one comparison. Slots never move.
#pragma once

#include "support/status.hpp"
#include "support/waiting.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <vector>

namespace gantry::core {

enum class HandleKind : uint8_t {
  plugin = 1,
  platform,
  device,
  queue,
  event,
  program,
  kernel,
  graph,
  bundle
};

inline constexpr unsigned handle_index_bits = 24;
inline constexpr uint32_t max_handles = 1U << handle_index_bits;

// Generations are unique in the process, across shutdowns too.
uint64_t make_handle(HandleKind kind, uint32_t index);
Status reject_handle(uint64_t handle, HandleKind expected);
Status reject_handle_count(HandleKind kind);
void disown_handles_after_fork();

template <class Handle, class Object, HandleKind Kind> class HandleTable {
public:
  struct alignas(64) Slot {
    std::atomic<uint64_t> handle{0};
    std::atomic<Object*> object{nullptr};
    SpinLock lock; // While it is held, the object stays in the table.
    std::atomic<uint32_t> readers{0};
    std::shared_ptr<Object> owner;
    uint32_t next_free = 0;
  };

  // `make` gets the new handle and its slot's lock, and returns the object.
  template <class Make> Status emplace(const Make& make, Handle& handle) {
    const std::lock_guard guard(mutex_);
    if (first_free_ == used_) {
      if (used_ == max_handles) return reject_handle_count(Kind);
      if (at(used_) == nullptr) {
        Slot* chunk = storage_.emplace_back(used_ + first_chunk_size).data();
        chunks_[storage_.size() - 1].store(chunk, std::memory_order_release);
      }
      at(used_)->next_free = used_ + 1;
      ++used_;
    }
    const Handle made{make_handle(Kind, first_free_)};
    Slot& slot = *at(first_free_);
    slot.owner = make(made, slot.lock);
    slot.object.store(slot.owner.get(), std::memory_order_release);
    slot.handle.store(made.bits);
    first_free_ = slot.next_free;
    handle = made;
    return GANTRY_OK;
  }

  Status insert(const std::shared_ptr<Object>& object, Handle& handle) {
    return emplace([&](Handle, SpinLock&) { return object; }, handle);
  }

  // Without ownership: the caller must know what keeps the object alive.
  GANTRY_INLINE Status peek(Handle handle, Object*& object) const {
    if (const Slot* slot = at(handle.bits)) [[likely]] {
      object = slot->object.load(std::memory_order_acquire);
      if (holds(*slot, handle) && object != nullptr) [[likely]]
        return GANTRY_OK;
    }
    return reject_handle(handle.bits, Kind);
  }

  // On success the caller holds `lock`.
  GANTRY_INLINE Status lock(Handle handle, Object*& object, std::unique_lock<SpinLock>& lock) {
    if (Slot* slot = at(handle.bits)) [[likely]] {
      lock = std::unique_lock(slot->lock);
      object = slot->object.load(std::memory_order_acquire);
      if (holds(*slot, handle) && object != nullptr) [[likely]]
        return GANTRY_OK;
    }
    return reject_handle(handle.bits, Kind);
  }

  Status share(Handle handle, std::shared_ptr<Object>& object) const {
    object = try_share(handle);
    return object ? GANTRY_OK : reject_handle(handle.bits, Kind);
  }

  Status remove(Handle handle, std::shared_ptr<Object>& object) {
    {
      std::unique_lock<SpinLock> held;
      Object* found = nullptr;
      GANTRY_TRY(lock(handle, found, held));
      Slot& slot = *at(handle.bits);
      slot.handle.store(0);
      slot.object.store(nullptr, std::memory_order_relaxed);
      poll([&] { return slot.readers.load() == 0; });
      object = std::move(slot.owner);
    }
    const std::lock_guard guard(mutex_);
    at(handle.bits)->next_free = first_free_;
    first_free_ = handle.bits % max_handles;
    return GANTRY_OK;
  }

  [[nodiscard]] std::vector<std::shared_ptr<Object>> all() const {
    const std::lock_guard guard(mutex_);
    std::vector<std::shared_ptr<Object>> objects;
    for (uint32_t index = 0; index < used_; ++index)
      if (auto object = try_share({at(index)->handle.load()})) objects.push_back(std::move(object));
    return objects;
  }

  // These two are for the last shutdown, when no other thread is in the runtime.
  [[nodiscard]] size_t count() const {
    size_t live = 0;
    for (uint32_t index = 0; index < used_; ++index) live += at(index)->handle != 0 ? 1U : 0U;
    return live;
  }
  void clear() {
    for (uint32_t index = 0; index < used_; ++index) {
      at(index)->handle = 0;
      at(index)->owner.reset();
    }
  }

private:
  // Each chunk is twice the size of the one before.
  static constexpr unsigned first_chunk_bits = 4;
  static constexpr uint32_t first_chunk_size = 1U << first_chunk_bits;

  static bool holds(const Slot& slot, Handle handle) {
    return slot.handle.load() == handle.bits && handle.bits != 0;
  }

  [[nodiscard]] GANTRY_INLINE Slot* at(uint64_t bits) const {
    const uint32_t place = (bits % max_handles) + first_chunk_size;
    const auto size_bits = static_cast<unsigned>(std::bit_width(place)) - 1;
    Slot* chunk = chunks_[size_bits - first_chunk_bits].load(std::memory_order_acquire);
    return chunk != nullptr ? chunk + (place - (1U << size_bits)) : nullptr;
  }

  [[nodiscard]] std::shared_ptr<Object> try_share(Handle handle) const {
    Slot* slot = at(handle.bits);
    if (slot == nullptr) return nullptr;
    ++slot->readers;
    auto object = holds(*slot, handle) ? slot->owner : nullptr;
    --slot->readers;
    return object;
  }

  std::array<std::atomic<Slot*>, handle_index_bits> chunks_{};
  mutable std::mutex mutex_;
  std::vector<std::vector<Slot>> storage_;
  uint32_t used_ = 0;
  uint32_t first_free_ = 0;
};

} // namespace gantry::core
