// A block of memory, and enough about its contents to tell which parts change.
#pragma once

#include "support/status.hpp"

#include <gantry/api/memory.h>

#include <llvm/ADT/STLFunctionalExtras.h>

#include <span>

namespace gantry::core {

class Context;

struct Snapshot {
  using Visit = llvm::function_ref<Status(uint64_t offset, std::span<const std::byte> bytes)>;

  // Reads it again. `read` gets all of it, and `changed` the parts that differ from the last time.
  Status update(Visit read, Visit changed);

  Context* context = nullptr;
  gantry_memory_kind kind = 0;
  std::byte* start = nullptr;
  uint64_t size = 0;
  std::string global{}; // Its name, if it is one.
  std::vector<uint64_t> hashes{};
};

} // namespace gantry::core
