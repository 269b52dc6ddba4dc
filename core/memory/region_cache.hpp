// Whole blocks from a plugin: getting them, keeping a bounded number for reuse, giving them back.
#pragma once

#include "memory/address_map.hpp"

#include <list>
#include <map>
#include <set>

namespace gantry::core {

class RegionCache {
public:
  RegionCache(Context& context, gantry_memory_kind kind, uint64_t limit);
  RegionCache(const RegionCache&) = delete;
  RegionCache& operator=(const RegionCache&) = delete;
  ~RegionCache();

  static bool fits(uint64_t block_size, uint64_t size) {
    return block_size >= size && block_size - size <= size / 4;
  }

  // Of the block that is to hold `bytes`.
  [[nodiscard]] uint64_t size_for(uint64_t bytes, uint64_t most) const;

  Region* take_cached(uint64_t size);
  Status take_new(uint64_t size, Region*& region);
  Status take_at(void* address, uint64_t size, Region*& region);
  void give_back(Region& region);

  // Returns the oldest to the plugin until at most `bytes` are cached.
  void shrink_to(uint64_t bytes);

  void measure(gantry_memory_usage& usage);

private:
  Status keep(void* block, uint64_t size, bool is_placed, Region*& region);
  void release(Region& region);
  void free(void* block, uint64_t size, bool is_placed);

  Context& context_;
  const gantry_memory_kind kind_;
  // Then the cache only holds blocks back, and never gives them out again.
  const bool is_checked_;
  const uint32_t zone_size_;
  const uint64_t limit_;

  SpinLock lock_;
  std::set<Region*> held_;
  std::list<Region*> by_age_;
  std::multimap<uint64_t, std::list<Region*>::iterator> by_size_;
  uint64_t cached_bytes_ = 0, held_bytes_ = 0, peak_bytes_ = 0, driver_allocations_ = 0;
};

} // namespace gantry::core
