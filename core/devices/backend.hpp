// Core's own copy of a plugin's tables. Like the plugin, it lasts as long as the process.
#pragma once

#include "support/status.hpp"

#include <gantry/plugin.h>

#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace gantry::core {

struct BackendDevice {
  gantry_backend_device* native;
  int32_t priority;
};

struct BackendPlatform {
  std::string name, vendor, version;
  std::vector<BackendDevice> devices;
};

// Every entry can be called: those that the plugin leaves out are filled with core's answer.
struct Backend : gantry_backend {
  // Checks and copies the plugin's tables.
  Status adopt(const gantry_backend* table);

  // Starts the driver, unless that has succeeded before.
  Status discover_platforms();

  gantry_awaited_extension awaited{};
  gantry_fill_extension fill{};
  gantry_box_extension box{};
  gantry_prefetch_extension prefetch{};
  gantry_pin_extension pin{};
  gantry_peer_extension peer{};
  gantry_usage_extension usage{};

  // Without these, core takes another path altogether.
  std::optional<gantry_binaries_extension> binaries;
  std::optional<gantry_marks_extension> marks;
  std::optional<gantry_names_extension> names;
  std::optional<gantry_occupancy_extension> occupancy;
  std::optional<gantry_place_extension> place;
  std::optional<gantry_native_extension> native;
  std::optional<gantry_graphs_extension> graphs;

  std::string extension_names;
  std::vector<BackendPlatform> platforms;
  std::string skipped_devices; // With the reasons.
};

const gantry_host& host_services();

} // namespace gantry::core

// What plugins fill through the host's services.
struct gantry_device_sink {
  std::vector<gantry::core::BackendPlatform> platforms;
  std::string skipped;
  gantry_status status = GANTRY_OK;
};
