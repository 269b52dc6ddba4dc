// The tools that the environment turns on. Each place that they watch has one branch for them all.
#pragma once

#include "support/status.hpp"

#include <gantry/api/memory.h>

#include <memory>

namespace gantry::core {

class Checker;
class Context;
class Ledger;
class Recorder;
class Trace;

class Tools {
public:
  Tools();
  Tools(const Tools&) = delete;
  Tools& operator=(const Tools&) = delete;
  ~Tools();

  // The trace belongs to the process, so that it goes on after a shutdown and a new start.
  Status configure(std::unique_ptr<Trace>& process_trace);
  // Once all work is over.
  void finish();

  Status note_allocation(Context& context, gantry_memory_kind kind, void* pointer, uint64_t size,
                         bool has_zones) const;
  void note_free(Context& context, gantry_memory_kind kind, void* pointer, uint64_t size) const;

  bool are_on = false;
  Trace* trace = nullptr;
  std::unique_ptr<Ledger> ledger; // For the next two.
  std::unique_ptr<Checker> checker;
  std::unique_ptr<Recorder> recorder;
};

} // namespace gantry::core
