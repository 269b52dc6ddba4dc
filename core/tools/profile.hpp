// The counters of an image that clang has instrumented, as a .profraw file.
#pragma once

#include "images/image.hpp"

#include <filesystem>

namespace gantry::core {

class Program;

// Where the program's profile is to go. Empty if it has none.
std::filesystem::path plan_profile(const Symbols& symbols);

// Reports its own failure.
void save_profile(Program& program) noexcept;

} // namespace gantry::core
