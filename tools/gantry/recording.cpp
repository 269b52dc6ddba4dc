#include "recording.hpp"

#include "files.hpp"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

namespace gantry::command {
namespace {

using llvm::StringRef;

void insist(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("it is damaged: ") + what);
}

template <class Value> Value take(StringRef& bytes) {
  Value value{};
  insist(bytes.size() >= sizeof value, "a record is too short");
  std::memcpy(&value, bytes.bytes_begin(), sizeof value);
  bytes = bytes.drop_front(sizeof value);
  return value;
}

// What follows the header.
StringRef records_of(StringRef file) {
  const auto reject = [](const auto& why) { throw std::runtime_error(why.str()); };
  const StringRef magic = GANTRY_RECORDING_MAGIC;
  if (!magic.starts_with(file.take_front(magic.size()))) reject(StringRef("it is not a recording"));
  if (file.size() < sizeof(gantry_recording_header))
    reject(llvm::formatv("it is truncated: it has only {0} bytes", file.size()));
  StringRef rest = file;
  const auto header = take<gantry_recording_header>(rest);
  if (header.version > GANTRY_RECORDING_VERSION)
    reject(llvm::formatv(
        "it has format version {0}, and this Gantry reads up to {1}; it needs a newer Gantry",
        header.version, GANTRY_RECORDING_VERSION));
  if (header.size > file.size())
    reject(llvm::formatv("it is truncated: it has {0} of {1} bytes", file.size(), header.size));
  insist(header.version != 0 && header.size >= sizeof header, "its header is inconsistent");
  return rest.take_front(header.size - sizeof header);
}

} // namespace

Recording::Recording(const std::string& path) : file_(read_file(path)) {
  for (StringRef rest = records_of(file_->getBuffer()); !rest.empty();) {
    const StringRef fields = rest.take_front(offsetof(gantry_record, checksum));
    const auto record = take<gantry_record>(rest);
    const StringRef bytes = rest.substr(0, record.size);
    insist(bytes.size() == record.size &&
               record.checksum == (llvm::xxh3_64bits(fields) ^ llvm::xxh3_64bits(bytes)),
           "a record does not match its checksum");
    add(record, bytes);
    rest = rest.substr(llvm::alignTo(record.size, sizeof(uint64_t)));
  }
  insist(!kernel.empty() && !image.empty() && shape.struct_size == sizeof shape,
         "it lacks its kernel, image or shape");
  check_blocks();
}

void Recording::add(const gantry_record& record, StringRef bytes) {
  switch (record.kind) {
  case GANTRY_RECORD_KERNEL: kernel = bytes; return;
  case GANTRY_RECORD_DEVICE: device = bytes; return;
  case GANTRY_RECORD_DEVICE_NAME: device_name = bytes; return;
  case GANTRY_RECORD_IMAGE: image = bytes; return;
  case GANTRY_RECORD_SHAPE: shape = take<gantry_shape>(bytes); return;
  case GANTRY_RECORD_ARGUMENT:
    arguments.push_back({static_cast<gantry_parameter_kind>(record.number), bytes});
    return;
  case GANTRY_RECORD_BLOCK: {
    const auto place = take<gantry_recorded_block>(bytes);
    blocks.push_back({place, bytes.str(), {}, {}});
    return;
  }
  case GANTRY_RECORD_BEFORE:
  case GANTRY_RECORD_AFTER: {
    insist(record.block < blocks.size(), "it has contents for a block that it lacks");
    Block& block = blocks[record.block];
    insist(record.number <= block.size && bytes.size() <= block.size - record.number,
           "contents run past their block");
    (record.kind == GANTRY_RECORD_BEFORE ? block.before : block.after)
        .push_back({record.number, bytes});
    return;
  }
  case GANTRY_RECORD_OUTCOME:
    status = static_cast<gantry_status>(record.number);
    failure = bytes;
    return;
  default: insist(false, "a record is of no known kind");
  }
}

// An allocation is saved whole, so a small file cannot ask for much memory.
void Recording::check_blocks() {
  std::ranges::sort(blocks, {}, &Block::address);
  for (const Block& block : blocks) {
    uint64_t saved = 0;
    for (const Patch& patch : block.before) saved += patch.offset == saved ? patch.bytes.size() : 0;
    insist(block.size != 0 && block.address < INT64_MAX &&
               (!block.global.empty() || saved == block.size),
           "a block is incomplete");
  }
}

const Recording::Block* Recording::block_at(uint64_t address) const {
  if (blocks.empty() || address < blocks.front().address ||
      address > blocks.back().address + blocks.back().size)
    return nullptr;
  const Block& block = *std::prev(std::ranges::upper_bound(blocks, address, {}, &Block::address));
  return address - block.address <= block.size ? &block : nullptr;
}

} // namespace gantry::command
