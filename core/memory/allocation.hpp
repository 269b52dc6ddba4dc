#pragma once

namespace gantry::core {

// For what core has taken from a pool for itself, of which the tools know nothing.
void free_own(void* pointer);

} // namespace gantry::core
