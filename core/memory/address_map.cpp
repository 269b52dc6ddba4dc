#include "memory/address_map.hpp"

#include <algorithm>
#include <utility>

namespace gantry::core {

Tenant Tenant::first() {
  constexpr uint64_t stride = 2531; // Odd, and about 0.618 of the range.
  static std::atomic<uint64_t> count{0};
  return with((++count * stride) << serial_shift);
}

Region::Region(Context& owner, gantry_memory_kind memory_kind, gantry_memory_origin memory_origin,
               void* start, uint64_t bytes)
    : context(owner), kind(memory_kind), origin(memory_origin),
      base(static_cast<std::byte*>(start)), size(bytes), block_size(bytes), tenants(1) {
  tenants[0] =
      origin == GANTRY_ORIGIN_ALLOCATED ? Tenant::first() : Tenant::first().successor(size, 0);
}

class AddressMap::WriteLock {
public:
  explicit WriteLock(AddressMap& map) : map_(map) {
    for (Shard& shard : map_.shards_) {
      shard.lock.lock();
      shard.recent = nullptr;
    }
  }
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock() {
    for (Shard& shard : map_.shards_) shard.lock.unlock();
  }

private:
  AddressMap& map_;
};

bool AddressMap::is_taken(const void* pointer, uint64_t size) const {
  const auto next = regions_.upper_bound(static_cast<const std::byte*>(pointer) + (size - 1));
  if (next == regions_.begin()) return false;
  const Region& last = *std::prev(next)->second;
  return std::less()(pointer, static_cast<const void*>(last.base + last.size));
}

Region* AddressMap::insert(std::unique_ptr<Region> region) {
  const WriteLock lock(*this);
  const void* base = region->base;
  if (is_taken(base, region->size)) return nullptr;
  return regions_.emplace(base, std::move(region)).first->second.get();
}

std::unique_ptr<Region> AddressMap::erase(const void* base) {
  const WriteLock lock(*this);
  auto node = regions_.extract(base);
  if (node.empty()) return nullptr;
  if (node.mapped()->origin != GANTRY_ORIGIN_REGISTERED)
    released_[release_count_++ % released_.size()] = {reinterpret_cast<uintptr_t>(base),
                                                      node.mapped()->size};
  return std::move(node.mapped());
}

void AddressMap::divide(Region& region, uint64_t block_size) {
  std::vector<std::atomic<Tenant>> tenants(region.size / block_size);
  const Tenant first = Tenant::first();
  for (auto& tenant : tenants) tenant.store(first, std::memory_order_relaxed);
  const WriteLock lock(*this);
  region.block_size = block_size;
  region.tenants.swap(tenants);
}

Block AddressMap::block_at(Shard& shard, const void* pointer) {
  if (shard.recent == nullptr || !shard.recent->contains(pointer)) {
    const auto next = regions_.upper_bound(pointer);
    if (next == regions_.begin() || !std::prev(next)->second->contains(pointer)) return {};
    shard.recent = std::prev(next)->second.get();
  }
  Region& region = *shard.recent;
  if (region.tenants.size() == 1) return {&region, 0};
  // Divided regions are small, and their last block takes the remainder.
  const auto offset = static_cast<uint32_t>(static_cast<const std::byte*>(pointer) - region.base);
  return {&region, std::min(offset / static_cast<uint32_t>(region.block_size),
                            static_cast<uint32_t>(region.tenants.size() - 1))};
}

bool AddressMap::was_released(const void* pointer) const {
  const auto holds = [&](const Range& range) {
    return reinterpret_cast<uintptr_t>(pointer) - range.start < range.size;
  };
  // The system may have given the addresses to someone else since.
  return release_count_ != 0 && std::ranges::any_of(released_, holds) && !os::is_readable(pointer);
}

Status AddressMap::find(const void* pointer, Allocation& allocation) {
  Shard& shard = shards_[this_shard()];
  const std::lock_guard guard(shard.lock);
  const Block block = block_at(shard, pointer);
  const Tenant tenant = block.region != nullptr ? block.tenant().load() : Tenant();
  allocation = {};
  if (block.region == nullptr && !was_released(pointer)) return GANTRY_OK;
  if (block.region == nullptr || tenant.size() == 0)
    return blame(pointer, fail(GANTRY_ERROR_INVALID_POINTER,
                               "{} points into memory that has been freed{}", pointer,
                               block.region == nullptr
                                   ? ", or into new device memory that needs gantry_memory_adopt"
                                   : ""));
  const Region& region = *block.region;
  allocation = {&region.context, region.kind,      region.origin,  tenant.start_in(block.start()),
                tenant.size(),   region.is_pinned, tenant.serial()};
  if (reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(allocation.base) >=
      allocation.size)
    return blame(pointer, fail(GANTRY_ERROR_OUT_OF_RANGE,
                               "{} is just outside the allocation of {} bytes at {}", pointer,
                               allocation.size, static_cast<void*>(allocation.base)));
  return GANTRY_OK;
}

bool AddressMap::overlaps(const void* pointer, uint64_t size) {
  const std::lock_guard guard(shards_[this_shard()].lock);
  return is_taken(pointer, size);
}

Status AddressMap::vacate(const void* pointer, Block& block, uint64_t& size) {
  Shard& shard = shards_[this_shard()];
  const std::lock_guard guard(shard.lock);
  block = block_at(shard, pointer);
  if (block.region == nullptr)
    return fail(GANTRY_ERROR_INVALID_POINTER,
                "{} was not allocated by Gantry, or has been freed already", pointer);
  if (block.region->origin != GANTRY_ORIGIN_ALLOCATED)
    return fail(GANTRY_ERROR_INVALID_POINTER,
                "{} is registered, adopted or a program's global, so it is not Gantry's to free",
                pointer);
  Tenant tenant = block.tenant().load(std::memory_order_relaxed);
  void* start = tenant.start_in(block.start());
  size = tenant.size();
  if (tenant.size() != 0 && start != pointer)
    return fail(GANTRY_ERROR_INVALID_POINTER, "{} is not the start of the allocation at {}",
                pointer, start);
  if (tenant.size() == 0 || !block.tenant().compare_exchange_strong(tenant, tenant.vacated()))
    return fail(GANTRY_ERROR_INVALID_POINTER, "{} has been freed already", pointer);
  return GANTRY_OK;
}

std::vector<void*> AddressMap::bases_with(gantry_memory_origin origin) {
  const std::lock_guard guard(shards_[this_shard()].lock);
  std::vector<void*> bases;
  for (const auto& [base, region] : regions_)
    if (region->origin == origin) bases.push_back(region->base);
  return bases;
}

} // namespace gantry::core
