// One kind of memory of one device. Small blocks come from the thread's own bin, then from slabs
// that all threads share. Large blocks, and slabs themselves, are whole regions.
#pragma once

#include "memory/region_cache.hpp"
#include "memory/size_classes.hpp"

namespace gantry::core {

class Queue;
struct Subject;

class Pool {
public:
  Pool(Context& context, gantry_memory_kind kind);

  // With a `queue`, the block may be one that earlier work on that queue still uses.
  Status allocate(uint64_t size, uint64_t alignment, const Queue* queue, void*& pointer);

  Status allocate_at(void* address, uint64_t size);

  // Takes back a block that no work uses.
  void recycle(Block block);

  void trim();
  void measure(gantry_memory_usage& usage);

  [[nodiscard]] bool has_too_much_pending() const { return pending_bytes > max_pending_; }
  std::atomic<uint64_t> pending_bytes{0};
  std::atomic<Subject*> subject{nullptr}; // In a trace.

private:
  struct alignas(64) Shard {
    SpinLock lock;
    std::array<std::vector<Block>, class_count> bins;
  };

  [[nodiscard]] bool is_small(uint64_t size) const { return size <= max_small_size && has_slabs_; }
  [[nodiscard]] uint64_t region_size(uint64_t size) const;
  static std::byte* occupy(Block block, uint64_t size, uint64_t alignment);
  Block take_from_bin(size_t size_class);
  Block take_from_slabs(size_t size_class);
  Block take_cached(uint64_t size);
  Status take_new(uint64_t size, Block& block);
  Status take_slowly(uint64_t size, const Queue* queue, Block& block);
  Block cut_slab(Region& region, size_t size_class);
  void return_to_slabs(const std::vector<Block>& blocks);

  Context& context_;
  const uint64_t capacity_;
  const uint64_t max_size_;
  const uint64_t max_pending_;
  const bool has_slabs_;
  RegionCache regions_;
  std::array<Shard, shard_count> shards_;
  SpinLock slabs_lock_;
  std::array<std::set<Region*>, class_count> slabs_with_room_;
};

} // namespace gantry::core
