#include "replay_memory.hpp"

#include <llvm/Support/FormatVariadic.h>

#include <set>

namespace gantry::command {
namespace {

using llvm::StringRef;

constexpr const char* advice = "; --relocate replays it at other addresses";

// Calls `visit(offset, word)`.
template <class Visit> void for_each_word(StringRef bytes, const Visit& visit) {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t))
    visit(at, detail::from_bytes<uint64_t>(bytes.data() + at));
}

// Calls `visit` with all the bytes in which a pointer cannot be told from data.
template <class Visit> void for_each_untyped(const Recording& recording, const Visit& visit) {
  for (const Recording::Argument& argument : recording.arguments)
    if (argument.bytes.size() > sizeof(uint64_t)) visit(argument.bytes);
  for (const Recording::Block& block : recording.blocks)
    for (const auto* patches : {&block.before, &block.after})
      for (const Recording::Patch& patch : *patches) visit(patch.bytes);
}

char* as_pointer(uint64_t address) { return std::bit_cast<char*>(address); }

} // namespace

ReplayMemory::ReplayMemory(const Recording& recording, const Queue& queue, const Program& program,
                           bool relocates)
    : recording_(recording), queue_(queue), device_(queue.info().device),
      blocks_(recording.blocks.size()) {
  check_arguments();
  std::set<const Recording::Block*> targets;
  for_each_untyped(recording, [&](StringRef bytes) {
    for_each_word(bytes, [&](size_t, uint64_t word) {
      if (const auto* block = recording.block_at(word)) targets.insert(block);
    });
  });
  const bool keeps_addresses = !targets.empty() && !relocates;
  if (keeps_addresses) allocate_at_old_addresses();
  else allocate_anywhere();

  for (const auto& [block, recorded] : llvm::zip(blocks_, recording.blocks)) {
    if (recorded.global.empty()) block.before.resize(recorded.size);
    else find_global(program, recorded, targets.contains(&recorded), block);
    if (keeps_addresses && targets.contains(&recorded) &&
        block.memory.data() != as_pointer(recorded.address))
      throw std::runtime_error("its memory holds a pointer to " + name_of(recorded) +
                               ", which the driver has put elsewhere" + advice);
  }

  for (const auto& [block, recorded] : llvm::zip(blocks_, recording.blocks)) {
    const auto apply = [&](const std::vector<Recording::Patch>& patches, std::string& to) {
      for (const auto& [offset, bytes] : patches)
        to.replace(offset, bytes.size(), relocated(bytes));
    };
    apply(recorded.before, block.before);
    apply(recorded.after, block.expected = block.before);
  }
  for (const Recording::Argument& argument : recording.arguments)
    arguments.push_back(relocated(argument.bytes));
}

// Another build need not have a global that the launch has no use for.
void ReplayMemory::find_global(const Program& program, const Recording::Block& recorded,
                               bool is_pointed_to, Block& block) const {
  try {
    block.memory = program.global<char>(recorded.global.c_str());
  } catch (const Error&) {
    if (is_pointed_to || is_used(recorded)) throw;
    return;
  }
  if (block.memory.size() != recorded.size)
    throw std::runtime_error(llvm::formatv("{0} has {1} bytes, and had {2}", name_of(recorded),
                                           block.memory.size(), recorded.size));
  block.before.resize(recorded.size);
  queue_.copy(block.before, block.memory);
  queue_.wait();
}

std::string ReplayMemory::name_of(const Recording::Block& block) const {
  if (!block.global.empty()) return "the global " + block.global;
  for (const auto& [index, argument] : llvm::enumerate(recording_.arguments))
    if (argument.bytes.size() == sizeof(uint64_t) &&
        recording_.block_at(detail::from_bytes<uint64_t>(argument.bytes.data())) == &block)
      return llvm::formatv("the allocation of argument {0}", index);
  return llvm::formatv("the allocation of {0} bytes at {1:x}", block.size, block.address);
}

bool ReplayMemory::is_used(const Recording::Block& block) const {
  bool is_argument = false;
  for (const Recording::Argument& argument : recording_.arguments)
    for_each_word(argument.bytes, [&](size_t, uint64_t word) {
      is_argument |= recording_.block_at(word) == &block;
    });
  return is_argument || !block.before.empty() || !block.after.empty();
}

void ReplayMemory::check_arguments() const {
  for (const auto& [index, argument] : llvm::enumerate(recording_.arguments))
    for_each_word(argument.bytes, [&](size_t, uint64_t word) {
      if (argument.kind == GANTRY_PARAMETER_POINTER && word != 0 &&
          recording_.block_at(word) == nullptr)
        throw std::runtime_error(llvm::formatv("argument {0} points to memory that is not in the "
                                               "recording, since the application neither "
                                               "allocated nor adopted it",
                                               index));
    });
}

void ReplayMemory::allocate_at_old_addresses() {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const auto& [block, recorded] : llvm::zip(blocks_, recording_.blocks)) {
    if (!recorded.global.empty()) continue;
    block.memory = {as_pointer(recorded.address), recorded.size};
    const uint64_t start = llvm::alignDown(recorded.address, uint64_t{GANTRY_PLACEMENT_UNIT});
    if (ranges.empty() || ranges.back().second < start) ranges.emplace_back(start, 0);
    ranges.back().second =
        std::max(ranges.back().second,
                 llvm::alignTo(recorded.address + recorded.size, GANTRY_PLACEMENT_UNIT));
  }
  for (const auto& [start, end] : ranges) {
    if (const gantry_status status =
            gantry_allocate_at(device_.handle(), as_pointer(start), end - start);
        status != GANTRY_OK) {
      const std::string why = gantry_error_message();
      const std::string message = llvm::formatv("its memory holds pointers, and {0} cannot have "
                                                "the addresses {1:x} to {2:x} again: {3}{4}",
                                                device_.info().selector, start, end, why, advice);
      if (status == GANTRY_ERROR_INVALID_POINTER) throw AddressesTaken(message);
      throw std::runtime_error(message);
    }
    allocations_.emplace_back(as_pointer(start), gantry_free);
  }
}

// Blocks that touch stay together, since a pointer between them may be the end of the first.
void ReplayMemory::allocate_anywhere() {
  constexpr uint64_t most_alignment = 4096;
  const auto& all = recording_.blocks;
  for (size_t first = 0, end = 0; first < all.size(); first = end) {
    end = first + 1;
    if (!all[first].global.empty()) continue;
    const auto end_address = [&] { return all[end - 1].address + all[end - 1].size; };
    while (end < all.size() && all[end].global.empty() && all[end].address == end_address()) ++end;
    const bool is_pinned = all[first].kind == GANTRY_MEMORY_PINNED &&
                           device_.number(GANTRY_PROPERTY_PINNED_MEMORY) != 0;
    const gantry_memory_kind kind = is_pinned ? GANTRY_MEMORY_PINNED : GANTRY_MEMORY_DEVICE;
    void* start = detail::get<void*>(gantry_allocate, device_.handle(), kind,
                                     end_address() - all[first].address,
                                     llvm::MinAlign(all[first].address, most_alignment));
    allocations_.emplace_back(start, gantry_free);
    for (size_t each = first; each < end; ++each)
      blocks_[each].memory = {static_cast<char*>(start) + (all[each].address - all[first].address),
                              all[each].size};
  }
}

std::string ReplayMemory::relocated(StringRef bytes) const {
  std::string changed = bytes.str();
  for_each_word(bytes, [&](size_t at, uint64_t word) {
    const Recording::Block* recorded = recording_.block_at(word);
    if (recorded == nullptr) return;
    const char* moved =
        blocks_[static_cast<size_t>(recorded - recording_.blocks.data())].memory.data() +
        (word - recorded->address);
    std::memcpy(&changed[at], static_cast<const void*>(&moved), sizeof moved);
  });
  return changed;
}

void ReplayMemory::restore() const {
  for (const auto& [block, recorded] : llvm::zip(blocks_, recording_.blocks))
    // A global that nothing has changed may be constant.
    if (!recorded.before.empty() || !recorded.after.empty())
      queue_.copy(block.memory, block.before);
  queue_.wait();
}

Comparison ReplayMemory::check(Tolerance tolerance, std::string& place) const {
  Comparison all;
  for (const auto& [block, recorded] : llvm::zip(blocks_, recording_.blocks)) {
    std::string got(block.memory.size(), '\0');
    queue_.copy(got, block.memory);
    queue_.wait();
    const Comparison own = compare(block.before, block.expected, got, tolerance);
    if (own.first_wrong && all.wrong == 0) {
      const auto word_in = [at = *own.first_wrong](const std::string& bytes) -> std::string {
        uint32_t word = 0;
        bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
        return llvm::formatv("{0:x8} ({1:e})", word, std::bit_cast<float>(word));
      };
      place = llvm::formatv("at byte {0} of {1}: {2}, not {3}", *own.first_wrong, name_of(recorded),
                            word_in(got), word_in(block.expected));
    }
    all.add(own);
  }
  return all;
}

} // namespace gantry::command
