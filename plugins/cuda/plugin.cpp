#include "backend.hpp"

#include <gantry/plugin_table.hpp>

using namespace gantry::cuda;

GANTRY_DEFINE_PLUGIN(
    {GANTRY_EXTENSION_AWAITED, &awaited_extension}, {GANTRY_EXTENSION_BOX, &box_extension},
    {GANTRY_EXTENSION_FILL, &fill_extension}, {GANTRY_EXTENSION_GRAPHS, &graphs_extension},
    {GANTRY_EXTENSION_MARKS, &marks_extension}, {GANTRY_EXTENSION_NATIVE, &native_extension},
    {GANTRY_EXTENSION_OCCUPANCY, &occupancy_extension}, {GANTRY_EXTENSION_PEER, &peer_extension},
    {GANTRY_EXTENSION_PIN, &pin_extension}, {GANTRY_EXTENSION_PLACE, &place_extension},
    {GANTRY_EXTENSION_PREFETCH, &prefetch_extension}, {GANTRY_EXTENSION_USAGE, &usage_extension})
