#include "tools/recording.hpp"

#include "runtime.hpp"
#include "support/log.hpp"

#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>

namespace gantry::core {
namespace {

constexpr std::chrono::seconds progress_interval{1};

template <class Value> std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

uint64_t hash(llvm::StringRef bytes) { return llvm::xxh3_64bits(bytes); }

Status check(std::error_code error) {
  return error ? fail(GANTRY_ERROR_BACKEND, "{}", os::text_of(error)) : GANTRY_OK;
}

} // namespace

Recording::Recording(std::filesystem::path path, const Kernel& kernel)
    : path_(std::move(path)), kernel_(kernel), free_count_(runtime().tools.ledger->free_count()) {}

Recording::~Recording() {
  if (std::error_code ignored; !draft_.empty()) std::filesystem::remove(draft_, ignored);
}

Status Recording::note_globals(Program& program) {
  const auto nothing = [](uint64_t, std::span<const std::byte>) { return GANTRY_OK; };
  for (const auto& [name, size] : program.symbols().globals) {
    std::span<std::byte> global;
    // A driver that hides a global lets only kernels change it.
    if (is_internal_symbol(name) || program.locate(name, global) != GANTRY_OK || global.empty())
      continue;
    program.loaded_globals.push_back(
        {&program.context, GANTRY_MEMORY_DEVICE, global.data(), global.size(), name});
    GANTRY_TRY(program.loaded_globals.back().update(nothing, nothing));
  }
  return GANTRY_OK;
}

void Recording::attempt(llvm::function_ref<Status()> write) {
  if (has_failed_) return;
  last_shown_ = Clock::now();
  bytes_done_ = 0;
  has_failed_ = catching(write) != GANTRY_OK;
  if (has_failed_)
    tell("record", printable(text("cannot save {}: {}", os::text_of(path_), failure_message())));
}

void Recording::save_start(const gantry_shape& shape, const std::byte* arguments) {
  attempt([&] { return write_start(shape, arguments); });
}

void Recording::save_end(const Failure& outcome) {
  attempt([&] { return write_end(outcome); });
}

void Recording::list_memory() {
  const auto add = [&](Context* context, gantry_memory_kind kind, std::byte* start, uint64_t size) {
    unreached_.try_emplace(reinterpret_cast<uintptr_t>(start),
                           Snapshot{context, kind, start, size});
  };
  for (const Ledger::Entry& entry : runtime().tools.ledger->live_since(free_count_))
    add(entry.context, entry.kind, entry.start, entry.size);
  AddressMap& addresses = runtime().addresses;
  for (const gantry_memory_origin origin :
       {GANTRY_ORIGIN_ADOPTED, GANTRY_ORIGIN_GLOBAL, GANTRY_ORIGIN_REGISTERED})
    for (const void* base : addresses.bases_with(origin))
      if (Allocation found; addresses.find(base, found) == GANTRY_OK && found.context != nullptr)
        add(found.context, found.kind, found.base, found.size);
  blocks_.assign(kernel_.owner->loaded_globals.begin(), kernel_.owner->loaded_globals.end());
  for (const Snapshot& global : blocks_)
    unreached_.erase(reinterpret_cast<uintptr_t>(global.start));
}

// Any aligned word may be a pointer into a block, or to its end.
void Recording::follow_pointers(std::span<const std::byte> bytes) {
  if (unreached_.empty()) return;
  const uintptr_t lowest = unreached_.begin()->first;
  const uintptr_t range = unreached_.rbegin()->first + unreached_.rbegin()->second.size - lowest;
  for (size_t at = 0; at + sizeof(uintptr_t) <= bytes.size(); at += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - lowest > range) continue;
    auto block = unreached_.upper_bound(word);
    if (block != unreached_.begin() &&
        word - std::prev(block)->first <= std::prev(block)->second.size)
      blocks_.push_back(std::move(unreached_.extract(--block).mapped()));
  }
}

void Recording::show_progress(uint64_t bytes) {
  bytes_done_ += bytes;
  if (Clock::now() - last_shown_ < progress_interval) return;
  last_shown_ = Clock::now();
  uint64_t total = 0;
  for (const Snapshot& block : blocks_) total += block.size;
  tell("record", text("{}: {} of {} MiB {} the launch", printable(os::text_of(path_)),
                      bytes_done_ / mib, total / mib, draft_.empty() ? "after" : "before"));
}

Status Recording::write_block(uint32_t index, uint32_t record_kind) {
  return blocks_[index].update(
      [&](uint64_t, std::span<const std::byte> bytes) {
        if (record_kind == GANTRY_RECORD_BEFORE) follow_pointers(bytes);
        show_progress(bytes.size());
        return GANTRY_OK;
      },
      [&](uint64_t offset, std::span<const std::byte> bytes) {
        return write(record_kind, as_text(bytes), offset, index);
      });
}

Status Recording::write_start(const gantry_shape& shape, const std::byte* arguments) {
  const Device& device = kernel_.context->device;
  if (kernel_.owner->image.empty())
    return fail(GANTRY_ERROR_UNSUPPORTED, "a built-in kernel has no image");
  std::filesystem::path draft = path_;
  GANTRY_TRY(check(file_.open(draft += ".draft", os::OutputFile::Mode::create)));
  draft_ = draft;
  GANTRY_TRY(write(GANTRY_RECORD_KERNEL, kernel_.name));
  GANTRY_TRY(write(GANTRY_RECORD_DEVICE, device.selector));
  GANTRY_TRY(
      write(GANTRY_RECORD_DEVICE_NAME, device.properties().find(GANTRY_PROPERTY_NAME)->text));
  GANTRY_TRY(write(GANTRY_RECORD_IMAGE, kernel_.owner->image));
  GANTRY_TRY(write(GANTRY_RECORD_SHAPE, bytes_of(shape)));
  list_memory();
  for (const gantry_parameter& parameter : kernel_.parameters) {
    const std::span<const std::byte> value = Kernel::argument_in(arguments, parameter);
    follow_pointers(value);
    GANTRY_TRY(write(GANTRY_RECORD_ARGUMENT, as_text(value), parameter.kind));
  }
  for (uint32_t index = 0; index < blocks_.size(); ++index) {
    const Snapshot& block = blocks_[index];
    const gantry_recorded_block place{reinterpret_cast<uint64_t>(block.start), block.size,
                                      block.kind, 0};
    GANTRY_TRY(write(GANTRY_RECORD_BLOCK, std::string(bytes_of(place)) + block.global, 0, index));
    GANTRY_TRY(write_block(index, GANTRY_RECORD_BEFORE));
  }
  GANTRY_TRY(commit());
  std::error_code error;
  std::filesystem::rename(draft_, path_, error);
  if (!error) draft_.clear();
  return check(error);
}

Status Recording::write_end(const Failure& outcome) {
  for (uint32_t index = 0; outcome.status == GANTRY_OK && index < blocks_.size(); ++index)
    GANTRY_TRY(write_block(index, GANTRY_RECORD_AFTER));
  GANTRY_TRY(write(GANTRY_RECORD_OUTCOME, outcome.message, static_cast<uint64_t>(outcome.status)));
  return commit();
}

Status Recording::write(uint32_t kind, std::string_view bytes, uint64_t number, uint32_t block) {
  gantry_record record{kind, block, number, bytes.size(), 0};
  record.checksum =
      hash(bytes_of(record).substr(0, offsetof(gantry_record, checksum))) ^ hash(bytes);
  unwritten_ += bytes_of(record);
  if (bytes.size() < 64 * kib) {
    unwritten_ += bytes;
  } else {
    GANTRY_TRY(flush());
    GANTRY_TRY(check(file_.write(file_size_, bytes)));
    file_size_ += bytes.size();
  }
  unwritten_.append(-bytes.size() % sizeof(uint64_t), '\0');
  return unwritten_.size() < mib ? GANTRY_OK : flush();
}

Status Recording::flush() {
  GANTRY_TRY(check(file_.write(file_size_, unwritten_)));
  file_size_ += unwritten_.size();
  unwritten_.clear();
  return GANTRY_OK;
}

Status Recording::commit() {
  GANTRY_TRY(flush());
  gantry_recording_header header{{}, GANTRY_RECORDING_VERSION, 0, file_size_};
  std::memcpy(header.magic, GANTRY_RECORDING_MAGIC, sizeof header.magic);
  return check(file_.write(0, bytes_of(header)));
}

} // namespace gantry::core
