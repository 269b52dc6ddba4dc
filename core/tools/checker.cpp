#include "tools/checker.hpp"

#include "programs/kernel.hpp"
#include "runtime.hpp"
#include "support/log.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace gantry::core {
namespace {

// Repeated, it is a number that stands out, and a pointer that faults.
constexpr std::byte filler{0xfb};
constexpr uint64_t most_filled = mib; // Of a freed allocation.
constexpr size_t launches_remembered = 8;
constexpr size_t leaks_described = 20;

Status fill(const Ledger::Entry& entry, int64_t offset, uint64_t size) {
  return entry.context->access().write(entry.start + offset, std::vector(size, filler), entry.kind);
}

// The offsets of the first and the last byte that have changed. They are changed back, so that each
// fault is reported once. A device that cannot be read has a fault of its own to report.
std::optional<std::pair<int64_t, int64_t>> find_damage(const Ledger::Entry& entry, int64_t offset,
                                                       uint64_t size) {
  std::vector<std::byte> bytes(size);
  if (entry.context->access().read(bytes, entry.start + offset, entry.kind) != GANTRY_OK)
    return std::nullopt;
  const auto has_changed = [](std::byte each) { return each != filler; };
  const auto first = std::ranges::find_if(bytes, has_changed);
  if (first == bytes.end()) return std::nullopt;
  const auto end = llvm::find_if(llvm::reverse(bytes), has_changed).base();
  static_cast<void>(fill(entry, offset, size));
  return std::pair(offset + (first - bytes.begin()), offset + (end - bytes.begin()) - 1);
}

void report(std::string_view message) { tell("check", message); }

} // namespace

Status Checker::configure(Ledger& ledger, std::unique_ptr<Checker>& checker) {
  const std::string setting(trim(os::environment("GANTRY_CHECK")));
  if (setting.empty() || setting == "0") return GANTRY_OK;
  if (setting != "1" && setting != "exact")
    return fail(GANTRY_ERROR_INVALID_VALUE, "GANTRY_CHECK is '{}', not 0, 1 or exact", setting);
  checker = std::make_unique<Checker>(ledger, setting == "1");
  return GANTRY_OK;
}

Checker::Checker(Ledger& ledger, bool has_zones)
    : zone_size(has_zones ? 4096 : 0), most_held(has_zones ? 64 * mib : 0), ledger_(ledger) {}

std::string Checker::describe(std::string_view title, const os::Stack& stack, size_t most) {
  const std::lock_guard guard(mutex_);
  const auto [known, is_new] = described_.try_emplace(stack);
  if (is_new) {
    known->second = os::describe_stack(stack);
    std::erase_if(known->second,
                  [](llvm::StringRef frame) { return frame.contains("gantry/cpp/"); });
  }
  std::string lines = text("\n  {}:", title);
  for (const std::string& frame :
       std::span(known->second).first(std::min(most, known->second.size())))
    lines += text("\n    {}", printable(frame));
  return lines;
}

std::string Checker::describe(const Entry& entry) {
  const std::string origin = describe(text("The {} bytes at {} on {} were allocated at", entry.size,
                                           static_cast<void*>(entry.start), entry.context->name()),
                                      entry.allocated_at);
  return entry.is_live() ? origin : origin + describe("They were freed at", entry.freed_at);
}

Status Checker::prepare(Entry& entry, bool has_zones) const {
  Allocation made;
  GANTRY_TRY(runtime().addresses.find(entry.start, made));
  entry.serial = made.serial;
  entry.zone_size = has_zones ? zone_size : 0;
  entry.allocated_at = os::capture_stack();
  GANTRY_TRY(fill(entry, -int64_t{entry.zone_size}, entry.zone_size));
  return fill(entry, static_cast<int64_t>(entry.size), entry.zone_size);
}

Status Checker::check_zones(const Entry& entry, llvm::function_ref<std::string()> culprit) {
  const auto before = find_damage(entry, -int64_t{entry.zone_size}, entry.zone_size);
  const auto after = find_damage(entry, static_cast<int64_t>(entry.size), entry.zone_size);
  const auto damage = after ? after : before;
  if (!damage) return GANTRY_OK;
  const std::string message =
      text("overrun: bytes {} to {} of an allocation of {} bytes were written{}{}", damage->first,
           damage->second, entry.size, culprit(), describe(entry));
  report(message);
  return record_failure(GANTRY_ERROR_OUT_OF_RANGE, 0, message);
}

// Core's own blocks have no entry, but may lie where one of the application's was.
std::optional<Checker::Entry> Checker::entry_in(const Region& region) {
  const Tenant tenant = region.tenants[0];
  const std::byte* start = tenant.start_in(region.base + region.lead);
  auto entry = ledger_.find(reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start));
  if (entry && (entry->start != start || entry->serial != tenant.serial() ||
                !region.contains(start + entry->size + entry->zone_size - 1)))
    entry.reset();
  return entry;
}

void Checker::hold_back(const Region& region) {
  const auto entry = entry_in(region);
  if (!entry || entry->zone_size == 0) return;
  static_cast<void>(check_zones(*entry, [] { return std::string(" before it was freed"); }));
  static_cast<void>(fill(*entry, 0, std::min(entry->size, most_filled)));
}

void Checker::let_go(const Region& region) {
  const auto entry = entry_in(region);
  if (!entry || entry->zone_size == 0) return;
  if (const auto damage = find_damage(*entry, 0, std::min(entry->size, most_filled)))
    report(text("use after free: bytes {} to {} of a freed allocation were written{}",
                damage->first, damage->second, describe(*entry)));
}

Status Checker::check_arguments(const Kernel& kernel, const std::byte* block,
                                std::vector<Entry>& reached) {
  for (const gantry_parameter& parameter : kernel.parameters) {
    for (uint32_t at = 0; at + sizeof(void*) <= parameter.size; at += sizeof(void*)) {
      const std::byte* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), block + parameter.offset + at, sizeof pointer);
      const auto address = reinterpret_cast<uintptr_t>(pointer);
      auto entry = ledger_.find(address, address);
      if (!entry || entry->is_heap) continue;
      if (entry->is_live()) {
        reached.push_back(std::move(*entry));
      } else if (Allocation now; parameter.size == sizeof pointer && // A struct may have gaps.
                                 runtime().addresses.find(pointer, now) != GANTRY_OK) {
        return blame(pointer, fail(GANTRY_ERROR_INVALID_POINTER,
                                   "argument {} of {} points into memory that has been freed",
                                   &parameter - kernel.parameters.data(), kernel.name));
      }
    }
  }
  return GANTRY_OK;
}

void Checker::explain(const char* function, Status status) {
  const auto address = reinterpret_cast<uintptr_t>(blamed_pointer());
  if (address == 0 || std::string_view(function) == "pointer_describe") return;
  const std::string message = printable(failure_message());
  auto entry = ledger_.find(address, address);
  if (!entry) entry = ledger_.find(address - zone_size, address + zone_size);
  if (entry && entry->is_heap) entry.reset();
  const std::string details =
      describe("The call is at", os::capture_stack()) + (entry ? describe(*entry) : "");
  report(text("gantry_{}: {}{}", function, message, details));
  record_failure(status, 0, message + details);
}

void Checker::report_leaks() {
  std::map<os::Stack, std::pair<uint64_t, uint64_t>> by_origin; // Bytes, and allocations.
  for (const Entry& entry : ledger_.live_since(ledger_.free_count())) {
    if (entry.is_heap) continue;
    static_cast<void>(check_zones(entry, [] { return std::string(" before the shutdown"); }));
    by_origin[entry.allocated_at].first += entry.size;
    ++by_origin[entry.allocated_at].second;
  }
  for (size_t count = 0; !by_origin.empty() && count < leaks_described; ++count) {
    const auto largest = by_origin.extract(
        std::ranges::max_element(by_origin, {}, [](const auto& each) { return each.second; }));
    report(text("leak: {} bytes in {} allocation(s) were never freed{}", largest.mapped().first,
                largest.mapped().second, describe("They were allocated at", largest.key())));
  }
  if (!by_origin.empty())
    report(text("leak: there are smaller ones from {} more places", by_origin.size()));

  std::string objects;
  const auto count = [&](const auto& table, const char* name) {
    if (const size_t live = table.count()) append(objects, ", ", text("{} {}(s)", live, name));
  };
  count(runtime().queues, "queue");
  count(runtime().events, "event");
  count(runtime().programs, "program");
  count(runtime().graphs, "graph");
  count(runtime().bundles, "bundle");
  if (!objects.empty()) report("leak: never destroyed were " + objects);
}

void Checker::finish() {
  report_leaks();
  for (const auto& device : runtime().devices.all())
    if (Context* context = device->if_open()) context->trim();
}

void LaunchHistory::add(const Kernel& kernel, const gantry_shape& shape, os::Stack stack) {
  const std::lock_guard guard(mutex_);
  launches_.emplace_front(text("{}, in ({}, {}, {}) groups of ({}, {}, {}), from",
                               printable(kernel.name), shape.groups[0], shape.groups[1],
                               shape.groups[2], shape.group_size[0], shape.group_size[1],
                               shape.group_size[2]),
                          std::move(stack));
  if (launches_.size() > launches_remembered) launches_.pop_back();
}

void LaunchHistory::explain(const Timeline& timeline, Failure& failure) {
  const std::lock_guard guard(mutex_);
  failure.message = printable(failure.message);
  for (const auto& launch : launches_) {
    const bool is_latest = &launch == &launches_.front();
    failure.message += runtime().tools.checker->describe(
        (is_latest ? "The queue's latest launch was " : "Before that was ") + launch.first,
        launch.second, is_latest ? 8 : 3);
  }
  report(text("{} faulted: {}", timeline.context.name(), failure.message));
}

} // namespace gantry::core
