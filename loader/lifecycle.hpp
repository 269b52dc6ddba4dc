// Start, shutdown and fork.
#pragma once

#include "support/status.hpp"

namespace gantry::loader {

// For a call while there are core::detours. 0 means that it has to be refused.
int64_t begin_detour() noexcept;
core::Status refuse_call(const char* function) noexcept;

// For a call that has failed, or has begun with a detour. Returns `status`.
core::Status end_call(const char* function, int64_t detour, core::Status status) noexcept;

} // namespace gantry::loader
