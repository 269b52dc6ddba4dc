#pragma once

#include "services/mailbox.hpp"

#include <string>

namespace gantry::core {

// As C's printf, except that an argument of the wrong type is converted, and that a conversion
// which has no argument or no meaning stays as it is.
void append_printed(std::string& output, const Message& message);

} // namespace gantry::core
