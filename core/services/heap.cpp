#include "services/heap.hpp"

#include "devices/context.hpp"
#include "memory/allocation.hpp"
#include "runtime.hpp"
#include "tools/ledger.hpp"

#include <llvm/Support/MathExtras.h>

namespace gantry::core {
namespace {

constexpr uint64_t alignment = 16;
constexpr uint64_t min_chunk_size = mib;
constexpr uint64_t max_spare_size = 256 * mib;
// A driver may put off an allocation until the kernel that waits for it has ended.
constexpr std::chrono::seconds driver_patience{10};

// Four sizes to each power of two.
uint64_t block_size(uint64_t size) {
  return llvm::alignTo(std::max(size, alignment), std::max(std::bit_floor(size) / 4, alignment));
}

void free_chunk(void* chunk) {
  if (Ledger* ledger = runtime().tools.ledger.get()) ledger->mark_freed(chunk, {});
  free_own(chunk);
}

} // namespace

uint64_t Heap::allocate(uint64_t size) {
  if (size > context_.limits.max_allocation_size) return 0;
  size = block_size(size);
  uint64_t address = 0;
  if (auto& blocks = free_blocks_[size]; !blocks.empty()) {
    address = blocks.back();
    blocks.pop_back();
  } else {
    const uint64_t spare = std::clamp(total_, min_chunk_size, max_spare_size);
    if (size > uncut_size_ && !grow(std::max(size, spare)) && !grow(size)) return 0;
    address = std::exchange(uncut_, uncut_ + size);
    uncut_size_ -= size;
  }
  sizes_[address] = size;
  return address;
}

bool Heap::free(uint64_t address) {
  const auto found = address % alignment == 0 ? sizes_.find(address) : sizes_.end();
  if (found == sizes_.end()) return false;
  free_blocks_[found->second].push_back(address);
  sizes_.erase(found);
  return true;
}

bool Heap::grow(uint64_t size) {
  if (size >= refused_size_ || is_growing_) return false;
  chunks_.push_back(nullptr);
  is_growing_ = true;
  const auto take_chunk = [this, size] {
    static_cast<void>(catching([&] {
      return context_.pool(GANTRY_MEMORY_DEVICE)
          .allocate(size + alignment, 0, nullptr, chunks_.back());
    }));
    is_growing_ = false;
  };
  if (!runtime().threads.post(take_chunk)) is_growing_ = false;
  if (!poll([&] { return !is_growing_; }, Deadline::after(driver_patience))) return false;
  if (chunks_.back() == nullptr) {
    chunks_.pop_back();
    refused_size_ = size;
    return false;
  }
  if (Ledger* ledger = runtime().tools.ledger.get())
    ledger->add({&context_, GANTRY_MEMORY_DEVICE, static_cast<std::byte*>(chunks_.back()),
                 size + alignment, true});
  // No block starts where the chunk does, so that gantry_free refuses them all.
  uncut_ = reinterpret_cast<uint64_t>(chunks_.back()) + alignment;
  uncut_size_ = size;
  total_ += size;
  return true;
}

std::vector<void*> Heap::take_chunks() {
  free_blocks_.clear();
  uncut_size_ = total_ = 0;
  return std::exchange(chunks_, {});
}

void Heap::rest() {
  refused_size_ = UINT64_MAX;
  if (!sizes_.empty() || is_growing_ || chunks_.empty()) return;
  // The driver may take until the next kernel has ended.
  if (runtime().threads.post([chunks = chunks_] { std::ranges::for_each(chunks, free_chunk); }))
    take_chunks();
}

void Heap::clear() {
  poll([&] { return !is_growing_; });
  std::ranges::for_each(take_chunks(), free_chunk);
}

} // namespace gantry::core
