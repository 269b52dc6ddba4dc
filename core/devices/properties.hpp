// A device's named properties, in the order in which its plugin gave them.
#pragma once

#include <gantry/api/properties.h>
#include <gantry/api/status.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::core {

struct Property {
  std::string name;
  std::string text;
  uint64_t number = 0;
  bool is_text = false;
};

// The properties that core enforces or acts on.
struct Limits {
  std::array<uint32_t, 3> max_groups{}, max_group_extent{};
  std::array<uint64_t, 3> max_items_along{};
  uint64_t max_items = 0;
  bool limits_items = false; // More tightly than follows from the limits of groups.
  uint64_t memory_size = 0;
  uint64_t max_allocation_size = 0;
  uint32_t compute_units = 0;
  bool cooperative_launch = false;
  bool shares_host_memory = false;
  bool pinned_memory = false, shared_memory = false;
  bool shared_memory_moves_whole = false;
  bool serves_kernels = false, serves_malloc = false;
};

class Properties {
public:
  void set(std::string_view name, uint64_t number);
  void set_text(std::string_view name, std::string_view text);

  // Adds the properties that follow from others, and returns the limits.
  Limits complete();

  [[nodiscard]] const Property* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Property>& all() const { return all_; }

private:
  void put(Property property);
  // Sets it if it is absent.
  uint64_t settle(std::string_view name, uint64_t absent);
  [[nodiscard]] uint64_t number(std::string_view name, uint64_t absent) const;

  std::vector<Property> all_;
};

} // namespace gantry::core

struct gantry_property_sink {
  gantry::core::Properties properties;
  gantry_status status = GANTRY_OK;
};
