#include "devices/properties.hpp"

#include "memory/address_map.hpp"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace gantry::core {

void Properties::put(Property property) {
  const auto old = std::ranges::find(all_, property.name, &Property::name);
  if (old != all_.end()) *old = std::move(property);
  else all_.push_back(std::move(property));
}

void Properties::set(std::string_view name, uint64_t number) {
  put({std::string(name), std::to_string(number), number, false});
}

void Properties::set_text(std::string_view name, std::string_view text) {
  put({std::string(name), std::string(text), 0, true});
}

const Property* Properties::find(std::string_view name) const {
  const auto found = std::ranges::find(all_, name, &Property::name);
  return found != all_.end() ? &*found : nullptr;
}

uint64_t Properties::number(std::string_view name, uint64_t absent) const {
  const Property* property = find(name);
  return property != nullptr && !property->is_text ? property->number : absent;
}

uint64_t Properties::settle(std::string_view name, uint64_t absent) {
  if (find(name) == nullptr) set(name, absent);
  return number(name, absent);
}

Limits Properties::complete() {
  if (find(GANTRY_PROPERTY_NAME) == nullptr) set_text(GANTRY_PROPERTY_NAME, "unnamed device");
  const auto limit = [&](const std::string& name) {
    return static_cast<uint32_t>(std::min<uint64_t>(number(name, UINT32_MAX), UINT32_MAX));
  };

  Limits limits;
  uint64_t items = limit(GANTRY_PROPERTY_MAX_GROUP_SIZE);
  for (size_t dimension = 0; dimension < 3; ++dimension) {
    const std::string axis(1, "xyz"[dimension]);
    const uint32_t groups = limits.max_groups[dimension] = limit("max_groups_" + axis);
    const uint32_t extent = limits.max_group_extent[dimension] = limit("max_group_size_" + axis);
    const uint64_t derived = uint64_t{groups} * extent;
    limits.max_items_along[dimension] = settle("max_items_" + axis, derived);
    limits.limits_items |= limits.max_items_along[dimension] < derived;
    items = llvm::SaturatingMultiply<uint64_t>(items, groups);
  }
  limits.max_items = settle(GANTRY_PROPERTY_MAX_ITEMS, items);
  limits.limits_items |= limits.max_items < items;

  limits.memory_size = number(GANTRY_PROPERTY_MEMORY_SIZE, uint64_t{1} << 32);
  limits.max_allocation_size =
      std::min(number(GANTRY_PROPERTY_MAX_ALLOCATION_SIZE, limits.memory_size), Tenant::max_size);
  limits.compute_units = static_cast<uint32_t>(number(GANTRY_PROPERTY_COMPUTE_UNITS, 1));
  limits.cooperative_launch = number(GANTRY_PROPERTY_COOPERATIVE_LAUNCH, 0) != 0;
  limits.shares_host_memory = number(GANTRY_PROPERTY_SHARES_HOST_MEMORY, 0) != 0;
  limits.pinned_memory = settle(GANTRY_PROPERTY_PINNED_MEMORY, 1) != 0;
  limits.shared_memory = settle(GANTRY_PROPERTY_SHARED_MEMORY, 1) != 0;
  limits.shared_memory_moves_whole = number(GANTRY_PROPERTY_SHARED_MEMORY_MOVES_WHOLE, 0) != 0;
  if (find(GANTRY_PROPERTY_SERVICES) == nullptr)
    set_text(GANTRY_PROPERTY_SERVICES,
             limits.pinned_memory ? "printf assert malloc call_host" : "none");
  const std::string& services = find(GANTRY_PROPERTY_SERVICES)->text;
  limits.serves_kernels = services != "none";
  limits.serves_malloc = services.find("malloc") != std::string::npos;
  return limits;
}

} // namespace gantry::core
