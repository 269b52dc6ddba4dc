#include "memory/region_cache.hpp"

#include "devices/context.hpp"
#include "runtime.hpp"
#include "support/log.hpp"
#include "tools/checker.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/MathExtras.h>

namespace gantry::core {

namespace {

constexpr uint64_t large_granule = 64 * kib;

// Far from where systems and sanitizers put things, so that a replay can have the same addresses.
void* next_quiet_address(uint64_t size) {
  static std::atomic<uintptr_t> next{0x5800'0000'0000};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(next.fetch_add(llvm::alignTo(size, large_granule)));
}

} // namespace

RegionCache::RegionCache(Context& context, gantry_memory_kind kind, uint64_t limit)
    : context_(context), kind_(kind), is_checked_(runtime().tools.checker != nullptr),
      zone_size_(is_checked_ ? runtime().tools.checker->zone_size : 0),
      limit_(is_checked_ ? std::min(limit, runtime().tools.checker->most_held) : limit) {}

uint64_t RegionCache::size_for(uint64_t bytes, uint64_t most) const {
  return is_checked_ ? bytes + (uint64_t{2} * zone_size_)
                     : std::min(llvm::alignTo(bytes, large_granule), most);
}

RegionCache::~RegionCache() {
  while (!held_.empty()) release(**held_.begin());
}

Region* RegionCache::take_cached(uint64_t size) {
  const std::lock_guard guard(lock_);
  const auto best = by_size_.lower_bound(size);
  if (is_checked_ || best == by_size_.end() || !fits(best->first, size)) return nullptr;
  Region* region = *best->second;
  by_age_.erase(best->second);
  by_size_.erase(best);
  cached_bytes_ -= region->size;
  return region;
}

Status RegionCache::take_new(uint64_t size, Region*& region) {
  if (!runtime().tools.recorder || !context_.limits.shares_host_memory ||
      take_at(next_quiet_address(size), size, region) != GANTRY_OK) {
    void* block = nullptr;
    GANTRY_TRY(context_.backend.memory_allocate(context_.native(), kind_, size, &block));
    GANTRY_TRY(keep(block, size, false, region));
  }
  region->lead = zone_size_;
  return GANTRY_OK;
}

Status RegionCache::take_at(void* address, uint64_t size, Region*& region) {
  const auto& place = context_.backend.place;
  if (!place)
    return fail(GANTRY_ERROR_UNSUPPORTED, "{} cannot allocate at an address", context_.name());
  GANTRY_TRY(place->allocate(context_.native(), address, llvm::alignTo(size, large_granule)));
  return keep(address, size, true, region);
}

void RegionCache::free(void* block, uint64_t size, bool is_placed) {
  if (const auto& place = context_.backend.place; place && is_placed)
    place->free(context_.native(), block, llvm::alignTo(size, large_granule));
  else context_.backend.memory_free(context_.native(), kind_, block, size);
}

Status RegionCache::keep(void* block, uint64_t size, bool is_placed, Region*& region) {
  llvm::scope_exit undo([&] { free(block, size, is_placed); });
  if (block == nullptr || reinterpret_cast<uintptr_t>(block) % min_alignment != 0)
    return fail(GANTRY_ERROR_BACKEND, "{} returned the block {}, not one aligned to {} bytes",
                context_.name(), block, min_alignment);
  std::set<Region*> entry{nullptr};
  auto node = entry.extract(entry.begin());
  region = runtime().addresses.insert(
      std::make_unique<Region>(context_, kind_, GANTRY_ORIGIN_ALLOCATED, block, size));
  if (region == nullptr)
    return fail(GANTRY_ERROR_INVALID_POINTER,
                "the new block at {} overlaps known memory: was registered or adopted memory freed "
                "without gantry_memory_release?",
                block);
  undo.release();
  region->is_placed = is_placed;
  log(GANTRY_LOG_DEBUG, "{} allocated {} bytes at {}", context_.name(), size, block);

  const std::lock_guard guard(lock_);
  node.value() = region;
  held_.insert(std::move(node));
  held_bytes_ += size;
  peak_bytes_ = std::max(peak_bytes_, held_bytes_);
  ++driver_allocations_;
  return GANTRY_OK;
}

void RegionCache::give_back(Region& region) {
  if (is_checked_ && runtime().tools.checker) runtime().tools.checker->hold_back(region);
  if (region.size > limit_ || (region.is_placed && region.lead == 0)) {
    release(region);
    return;
  }
  std::list<Region*> entry{&region};
  std::unique_lock lock(lock_);
  // In front of its equals, so that the block used last is used next.
  by_size_.emplace_hint(by_size_.lower_bound(region.size), region.size, entry.begin());
  by_age_.splice(by_age_.end(), entry);
  cached_bytes_ += region.size;
  if (cached_bytes_ <= limit_) return;
  lock.unlock();
  shrink_to(limit_);
}

void RegionCache::shrink_to(uint64_t bytes) {
  std::unique_lock lock(lock_);
  while (cached_bytes_ > bytes) {
    Region& oldest = *by_age_.front();
    by_size_.erase(std::prev(by_size_.upper_bound(oldest.size)));
    by_age_.pop_front();
    cached_bytes_ -= oldest.size;
    lock.unlock();
    release(oldest);
    lock.lock();
  }
}

void RegionCache::release(Region& region) {
  if (is_checked_ && runtime().tools.checker) runtime().tools.checker->let_go(region);
  {
    const std::lock_guard guard(lock_);
    held_.erase(&region);
    held_bytes_ -= region.size;
  }
  const auto erased = runtime().addresses.erase(region.base);
  free(erased->base, erased->size, erased->is_placed);
  log(GANTRY_LOG_DEBUG, "{} freed {} bytes at {}", context_.name(), erased->size,
      static_cast<void*>(erased->base));
}

void RegionCache::measure(gantry_memory_usage& usage) {
  const std::lock_guard guard(lock_);
  usage.held = held_bytes_;
  usage.peak_held = peak_bytes_;
  (is_checked_ ? usage.pending : usage.cached) = cached_bytes_;
  usage.cache_limit = limit_;
  usage.driver_allocations = driver_allocations_;
}

} // namespace gantry::core
