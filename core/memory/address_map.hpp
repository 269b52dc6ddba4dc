// Every range of memory that Gantry knows, by address.
#pragma once

#include "support/status.hpp"
#include "support/waiting.hpp"

#include <gantry/api/memory.h>

#include <array>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace gantry::core {

class Context;

// What the application holds in a block, in one word. The size is 0 while the block is free.
class Tenant {
public:
  static constexpr uint64_t max_size = (uint64_t{1} << 46) - 1;

  // Free, and with a serial that blocks which were at its address before are unlikely to have had.
  static Tenant first();

  [[nodiscard]] Tenant successor(uint64_t bytes, unsigned alignment_bits) const {
    return with(((serial() + uint64_t{1}) << serial_shift) |
                (uint64_t{alignment_bits} << alignment_shift) | bytes);
  }
  [[nodiscard]] Tenant vacated() const { return with(bits_ & ~max_size); }

  [[nodiscard]] uint64_t size() const { return bits_ & max_size; }
  [[nodiscard]] uint32_t serial() const { return static_cast<uint32_t>(bits_ >> serial_shift); }
  [[nodiscard]] std::byte* start_in(std::byte* block) const {
    const uintptr_t mask = (uintptr_t{1} << ((bits_ >> alignment_shift) % 64)) - 1;
    return block + (-reinterpret_cast<uintptr_t>(block) & mask);
  }

private:
  static constexpr unsigned alignment_shift = 46, serial_shift = 52;

  static Tenant with(uint64_t bits) {
    Tenant tenant;
    tenant.bits_ = bits;
    return tenant;
  }

  uint64_t bits_ = 0;
};

// A block from a plugin, divided into equal blocks; or a range that someone else owns, as one.
struct Region {
  Region(Context& owner, gantry_memory_kind memory_kind, gantry_memory_origin memory_origin,
         void* start, uint64_t bytes);

  [[nodiscard]] bool contains(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(base) < size;
  }

  Context& context;
  const gantry_memory_kind kind;
  const gantry_memory_origin origin;
  std::byte* const base;
  const uint64_t size;
  bool is_placed = false; // By the plugin's extension for that.
  uint32_t lead = 0;      // Bytes before its block, for GANTRY_CHECK.
  bool is_pinned = true;  // False for registered memory that the plugin could not pin.

  // Changed only while the map is locked for writing.
  uint64_t block_size;
  std::vector<std::atomic<Tenant>> tenants;

  // The pool's, under its lock.
  std::vector<uint32_t> free_blocks;
};

struct Block {
  Region* region = nullptr;
  uint32_t index = 0;

  [[nodiscard]] uint64_t size() const { return region->block_size; }
  [[nodiscard]] std::byte* start() const { return region->base + region->lead + (index * size()); }
  [[nodiscard]] std::atomic<Tenant>& tenant() const { return region->tenants[index]; }
};

// A live allocation, as the application sees it.
struct Allocation {
  Context* context = nullptr; // Null for memory that Gantry does not know.
  gantry_memory_kind kind = 0;
  gantry_memory_origin origin = 0;
  std::byte* base = nullptr;
  uint64_t size = 0;
  bool is_pinned = false;
  uint32_t serial = 0; // Tells it from earlier allocations at its address.
};

// A reader locks only its own shard, and a writer locks them all. Writes come with calls to a
// driver, which cost far more.
class AddressMap {
public:
  // Null if the range overlaps a known one.
  Region* insert(std::unique_ptr<Region> region);
  std::unique_ptr<Region> erase(const void* base);
  void divide(Region& region, uint64_t block_size);

  // Fails for memory that has been freed.
  Status find(const void* pointer, Allocation& allocation);

  bool overlaps(const void* pointer, uint64_t size);

  // Ends the allocation that starts at `pointer`. Of two calls for one allocation, one fails.
  Status vacate(const void* pointer, Block& block, uint64_t& size);

  std::vector<void*> bases_with(gantry_memory_origin origin);

private:
  struct alignas(64) Shard {
    SpinLock lock;
    Region* recent = nullptr;
  };
  struct Range {
    uintptr_t start = 0;
    uint64_t size = 0;
  };
  class WriteLock;

  Block block_at(Shard& shard, const void* pointer);
  [[nodiscard]] bool is_taken(const void* pointer, uint64_t size) const;
  [[nodiscard]] bool was_released(const void* pointer) const;

  std::array<Shard, shard_count> shards_;
  std::map<const void*, std::unique_ptr<Region>> regions_;
  // The latest blocks that went back to a driver, so that a stale pointer into one is not taken
  // for ordinary host memory.
  std::array<Range, 32> released_;
  size_t release_count_ = 0;
};

} // namespace gantry::core
