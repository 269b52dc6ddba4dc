#include "memory/pool.hpp"

#include "devices/context.hpp"
#include "queues/queue.hpp"
#include "runtime.hpp"

#include <numeric>

namespace gantry::core {
namespace {

constexpr uint64_t slab_size = 2 * mib;
// The cache keeps this part of the memory at most, and leaves the rest to other libraries.
constexpr uint64_t cache_share = 16;
constexpr std::chrono::seconds longest_throttle{1};

constexpr auto bin_capacities = [] {
  std::array<uint64_t, class_count> capacities{};
  for (size_t each = 0; each < class_count; ++each)
    capacities[each] = std::clamp<uint64_t>(256 * kib / class_size(each), 2, 64);
  return capacities;
}();

} // namespace

Pool::Pool(Context& context, gantry_memory_kind kind)
    : context_(context),
      capacity_(kind == GANTRY_MEMORY_PINNED ? os::physical_memory() : context.limits.memory_size),
      max_size_(kind == GANTRY_MEMORY_PINNED ? capacity_ : context.limits.max_allocation_size),
      max_pending_(capacity_ / cache_share),
      has_slabs_(!runtime().tools.checker &&
                 (kind != GANTRY_MEMORY_SHARED || !context.limits.shared_memory_moves_whole)),
      regions_(context, kind, max_pending_) {}

uint64_t Pool::region_size(uint64_t size) const { return is_small(size) ? slab_size : size; }

Status Pool::allocate(uint64_t size, uint64_t alignment, const Queue* queue, void*& pointer) {
  alignment = std::max(alignment, min_alignment);
  const uint64_t padding = alignment - min_alignment;
  if (size > max_size_ || padding > max_size_ - size)
    return fail(GANTRY_ERROR_OUT_OF_MEMORY,
                "{} bytes aligned to {} are more than {} can allocate at once, which is {}", size,
                alignment, context_.name(), max_size_);

  const uint64_t padded = size + padding;
  Block block = is_small(padded) ? take_from_bin(size_class(padded)) : Block();
  if (block.region == nullptr) {
    const uint64_t rounded =
        is_small(padded) ? class_size(size_class(padded)) : regions_.size_for(padded, max_size_);
    GANTRY_TRY(take_slowly(rounded, queue, block));
  }
  pointer = occupy(block, size, alignment);
  return GANTRY_OK;
}

std::byte* Pool::occupy(Block block, uint64_t size, uint64_t alignment) {
  const Tenant tenant = block.tenant()
                            .load(std::memory_order_relaxed)
                            .successor(size, static_cast<unsigned>(std::countr_zero(alignment)));
  block.tenant().store(tenant, std::memory_order_release);
  return tenant.start_in(block.start());
}

Status Pool::allocate_at(void* address, uint64_t size) {
  if (size > max_size_)
    return fail(GANTRY_ERROR_OUT_OF_MEMORY, "{} can allocate {} bytes at once, not {}",
                context_.name(), max_size_, size);
  runtime().retirement.collect(); // The range may have just been freed.
  Region* region = nullptr;
  GANTRY_TRY(regions_.take_at(address, size, region));
  occupy({region, 0}, size, min_alignment);
  return GANTRY_OK;
}

Block Pool::take_from_bin(size_t size_class) {
  Shard& shard = shards_[this_shard()];
  const std::lock_guard guard(shard.lock);
  auto& bin = shard.bins[size_class];
  if (bin.empty()) return {};
  const Block block = bin.back();
  bin.pop_back();
  return block;
}

Block Pool::take_from_slabs(size_t size_class) {
  const std::lock_guard guard(slabs_lock_);
  auto& slabs = slabs_with_room_[size_class];
  if (slabs.empty()) return {};
  Region& slab = **slabs.begin();
  const Block block{&slab, slab.free_blocks.back()};
  slab.free_blocks.pop_back();
  if (slab.free_blocks.empty()) slabs.erase(slabs.begin());
  return block;
}

Block Pool::take_cached(uint64_t size) {
  if (!is_small(size)) return {regions_.take_cached(size), 0};
  const size_t wanted = size_class(size);
  if (const Block block = take_from_bin(wanted); block.region != nullptr) return block;
  if (const Block block = take_from_slabs(wanted); block.region != nullptr) return block;
  Region* region = regions_.take_cached(slab_size);
  return region != nullptr ? cut_slab(*region, wanted) : Block();
}

Status Pool::take_new(uint64_t size, Block& block) {
  Region* region = nullptr;
  GANTRY_TRY(regions_.take_new(region_size(size), region));
  block = is_small(size) ? cut_slab(*region, size_class(size)) : Block{region, 0};
  return GANTRY_OK;
}

Status Pool::take_slowly(uint64_t size, const Queue* queue, Block& block) {
  Retirement& retirement = runtime().retirement;
  const auto found = [&](Block candidate) { return (block = candidate).region != nullptr; };
  const auto suits = [&](Block freed) {
    return &freed.region->context.pool(freed.region->kind) == this && !freed.region->is_placed &&
           (is_small(size) ? freed.size() == size : RegionCache::fits(freed.size(), size));
  };
  // The tools have to see each block until its work is done.
  if (queue != nullptr && pending_bytes != 0 && !runtime().tools.ledger &&
      found(retirement.reuse_on(*queue, suits)))
    return GANTRY_OK;
  if (found(take_cached(size))) return GANTRY_OK;

  // Queued work may be waiting for the very host function that asks.
  const bool may_wait = !Queue::is_any_driven_here();
  if (pending_bytes != 0) {
    // A producer far ahead of its device is slowed down rather than given ever more memory.
    retirement.collect(may_wait && has_too_much_pending() ? Deadline::after(longest_throttle)
                                                          : Deadline::now());
    if (found(take_cached(size))) return GANTRY_OK;
  }
  if (const Status status = take_new(size, block); status != GANTRY_ERROR_OUT_OF_MEMORY)
    return status;

  if (pending_bytes != 0 && may_wait) retirement.collect(Deadline::never());
  if (found(take_cached(size))) return GANTRY_OK;
  context_.trim();
  const Status status = take_new(size, block);
  if (status != GANTRY_ERROR_OUT_OF_MEMORY) return status;
  gantry_memory_usage usage{};
  measure(usage);
  return record_failure(status, failure_vendor_code(),
                        text("{} has no room for {} more bytes; Gantry holds {} of its {}: {}",
                             context_.name(), region_size(size), usage.held, capacity_,
                             failure_message()));
}

Block Pool::cut_slab(Region& region, size_t size_class) {
  std::vector<uint32_t> free_blocks(region.size / class_size(size_class));
  std::iota(free_blocks.rbegin(), free_blocks.rend(), 0);
  free_blocks.pop_back();
  runtime().addresses.divide(region, class_size(size_class));
  const std::lock_guard guard(slabs_lock_);
  region.free_blocks = std::move(free_blocks);
  slabs_with_room_[size_class].insert(&region);
  return {&region, 0};
}

void Pool::recycle(Block block) {
  if (!is_small(block.size())) {
    regions_.give_back(*block.region);
    return;
  }
  const size_t bin_class = size_class(block.size());
  Shard& shard = shards_[this_shard()];
  std::unique_lock lock(shard.lock);
  auto& bin = shard.bins[bin_class];
  bin.push_back(block);
  if (bin.size() <= bin_capacities[bin_class]) return;
  const auto middle = bin.begin() + (std::ssize(bin) / 2);
  const std::vector<Block> older(bin.begin(), middle);
  bin.erase(bin.begin(), middle);
  lock.unlock();
  return_to_slabs(older);
}

void Pool::return_to_slabs(const std::vector<Block>& blocks) {
  std::unique_lock lock(slabs_lock_);
  for (const Block block : blocks) {
    Region& slab = *block.region;
    auto& slabs = slabs_with_room_[size_class(block.size())];
    if (slab.free_blocks.empty()) slabs.insert(&slab);
    slab.free_blocks.push_back(block.index);
    if (slab.free_blocks.size() < slab.tenants.size()) continue;
    slabs.erase(&slab);
    slab.free_blocks = {};
    lock.unlock();
    runtime().addresses.divide(slab, slab.size);
    regions_.give_back(slab);
    lock.lock();
  }
}

void Pool::trim() {
  for (Shard& shard : shards_) {
    std::unique_lock lock(shard.lock);
    const auto bins = std::exchange(shard.bins, {});
    lock.unlock();
    for (const auto& bin : bins) return_to_slabs(bin);
  }
  regions_.shrink_to(0);
}

void Pool::measure(gantry_memory_usage& usage) {
  regions_.measure(usage);
  usage.total = capacity_;
  usage.pending += pending_bytes;
  for (Shard& shard : shards_) {
    const std::lock_guard guard(shard.lock);
    for (size_t each = 0; each < class_count; ++each)
      usage.cached += shard.bins[each].size() * class_size(each);
  }
  const std::lock_guard guard(slabs_lock_);
  for (const auto& slabs : slabs_with_room_)
    for (const Region* slab : slabs) usage.cached += slab->free_blocks.size() * slab->block_size;
}

} // namespace gantry::core
