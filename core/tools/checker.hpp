// GANTRY_CHECK: says where memory came from when it is misused, and finds what kernels overwrite.
//
// Each allocation is the driver's own, with a zone of a known byte on either side. A freed one is
// filled with that byte and held back for a while.
#pragma once

#include "queues/timeline.hpp"
#include "tools/ledger.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace gantry::core {

struct Kernel;

class Checker {
public:
  using Entry = Ledger::Entry;

  static Status configure(Ledger& ledger, std::unique_ptr<Checker>& checker);
  Checker(Ledger& ledger, bool has_zones);

  Status prepare(Entry& entry, bool has_zones) const;
  // A block that no work uses any more, and then just before the driver gets it back.
  void hold_back(const Region& region);
  void let_go(const Region& region);

  // Refuses a pointer to freed memory, and lists the allocations that the others lead to.
  Status check_arguments(const Kernel& kernel, const std::byte* block, std::vector<Entry>& reached);
  // `culprit` says who may have written to them.
  Status check_zones(const Entry& entry, llvm::function_ref<std::string()> culprit);

  // For the failure of an API call, if that was about a pointer.
  void explain(const char* function, Status status);
  void finish();

  // Lines that start with `title`.
  std::string describe(std::string_view title, const os::Stack& stack, size_t most = 12);

  const uint32_t zone_size;
  const uint64_t most_held; // For each device and kind.

private:
  std::optional<Entry> entry_in(const Region& region);
  std::string describe(const Entry& entry);
  void report_leaks();

  Ledger& ledger_;
  std::mutex mutex_;
  std::map<os::Stack, std::vector<std::string>> described_;
};

// The latest launches of a queue, for when its device faults.
class LaunchHistory final : public Listener {
public:
  void add(const Kernel& kernel, const gantry_shape& shape, os::Stack stack);
  void explain(const Timeline& timeline, Failure& failure) override;

private:
  std::mutex mutex_;
  std::deque<std::pair<std::string, os::Stack>> launches_;
};

} // namespace gantry::core
