#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace gantry::command {

// Rewrites the text of instrumented IR so that its counters are globals that any driver finds by
// name. As clang leaves them they are hidden on the host, and cannot be written as PTX at all.
std::string with_counters_exposed(llvm::StringRef module, bool is_dll);

} // namespace gantry::command
