#include "tools/tools.hpp"

#include "devices/context.hpp"
#include "tools/checker.hpp"
#include "tools/recorder.hpp"
#include "tools/trace.hpp"

namespace gantry::core {

Tools::Tools() = default;
Tools::~Tools() = default;

Status Tools::configure(std::unique_ptr<Trace>& process_trace) {
  ledger = std::make_unique<Ledger>();
  GANTRY_TRY(Checker::configure(*ledger, checker));
  GANTRY_TRY(Recorder::configure(recorder));
  if (!checker && !recorder) ledger.reset();
  GANTRY_TRY(Trace::configure(process_trace));
  trace = process_trace.get();
  are_on = ledger || trace != nullptr;
  return GANTRY_OK;
}

void Tools::finish() {
  if (checker) checker->finish();
  checker.reset();
  if (trace != nullptr) trace->finish();
}

Status Tools::note_allocation(Context& context, gantry_memory_kind kind, void* pointer,
                              uint64_t size, bool has_zones) const {
  if (trace != nullptr) trace->count_memory(context, kind, static_cast<int64_t>(size));
  if (!ledger) return GANTRY_OK;
  Ledger::Entry entry{&context, kind, static_cast<std::byte*>(pointer), size};
  if (checker) GANTRY_TRY(checker->prepare(entry, has_zones));
  ledger->add(std::move(entry));
  return GANTRY_OK;
}

void Tools::note_free(Context& context, gantry_memory_kind kind, void* pointer,
                      uint64_t size) const {
  if (trace != nullptr) trace->count_memory(context, kind, -static_cast<int64_t>(size));
  if (ledger) ledger->mark_freed(pointer, checker ? os::capture_stack() : os::Stack());
}

} // namespace gantry::core
