#include "backend.hpp"

#include <gantry/plugin_table.hpp>

using namespace gantry::host;

GANTRY_DEFINE_PLUGIN({GANTRY_EXTENSION_BOX, &box_extension},
                     {GANTRY_EXTENSION_FILL, &fill_extension},
                     {GANTRY_EXTENSION_MARKS, &marks_extension},
                     {GANTRY_EXTENSION_PLACE, &place_extension})
