#include "tools/ledger.hpp"

namespace gantry::core {
namespace {
constexpr size_t frees_remembered = 262144;
}

void Ledger::add(Entry entry) {
  const auto start = reinterpret_cast<uintptr_t>(entry.start);
  const std::lock_guard guard(mutex_);
  auto first = entries_.lower_bound(start);
  if (first != entries_.begin() && std::prev(first)->second.size > start - std::prev(first)->first)
    --first;
  entries_.erase(first, entries_.lower_bound(start + entry.size));
  entries_.emplace(start, std::move(entry));
}

void Ledger::mark_freed(const void* start, os::Stack stack) {
  const std::lock_guard guard(mutex_);
  const auto found = entries_.find(reinterpret_cast<uintptr_t>(start));
  if (found == entries_.end()) return;
  found->second.freed_as = free_count_++;
  found->second.freed_at = std::move(stack);
  freed_.push_back(found->first);
  if (freed_.size() <= frees_remembered) return;
  const auto oldest = entries_.find(freed_.front());
  if (oldest != entries_.end() && oldest->second.freed_as == free_count_ - freed_.size())
    entries_.erase(oldest);
  freed_.pop_front();
}

uint64_t Ledger::free_count() {
  const std::lock_guard guard(mutex_);
  return free_count_;
}

std::optional<Ledger::Entry> Ledger::find(uintptr_t first, uintptr_t last) {
  const std::lock_guard guard(mutex_);
  const auto next = entries_.upper_bound(last);
  if (next == entries_.begin()) return std::nullopt;
  const auto& [start, entry] = *std::prev(next);
  return start + entry.size >= first ? std::optional(entry) : std::nullopt;
}

std::vector<Ledger::Entry> Ledger::live_since(uint64_t count) {
  const std::lock_guard guard(mutex_);
  std::vector<Entry> live;
  for (const auto& [start, entry] : entries_)
    if (entry.freed_as >= count) live.push_back(entry);
  return live;
}

} // namespace gantry::core
