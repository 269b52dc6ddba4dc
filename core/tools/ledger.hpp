// The application's allocations, and the latest ones that it has freed.
#pragma once

#include "os/os.hpp"

#include <gantry/api/memory.h>

#include <deque>
#include <map>
#include <mutex>

namespace gantry::core {

class Context;

class Ledger {
public:
  struct Entry {
    [[nodiscard]] bool is_live() const { return freed_as == never; }

    Context* context = nullptr;
    gantry_memory_kind kind = 0;
    std::byte* start = nullptr;
    uint64_t size = 0;
    bool is_heap = false;      // Kernels allocate from it.
    uint64_t freed_as = never; // What free_count() was until then.
    // For GANTRY_CHECK.
    uint32_t serial = 0, zone_size = 0;
    os::Stack allocated_at{}, freed_at{};
  };

  void add(Entry entry);
  void mark_freed(const void* start, os::Stack stack);
  [[nodiscard]] uint64_t free_count();

  // One that overlaps the addresses from `first` to `last`, or ends just before them.
  std::optional<Entry> find(uintptr_t first, uintptr_t last);

  // Those that were live when free_count() gave `count`, or have been made since.
  std::vector<Entry> live_since(uint64_t count);

private:
  static constexpr uint64_t never = UINT64_MAX;

  std::mutex mutex_;
  std::map<uintptr_t, Entry> entries_;
  std::deque<uintptr_t> freed_;
  uint64_t free_count_ = 0;
};

} // namespace gantry::core
