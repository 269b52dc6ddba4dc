#include "tools/snapshot.hpp"

#include "devices/context.hpp"

#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>

namespace gantry::core {

Status Snapshot::update(Visit read, Visit changed) {
  // A global's other words may be addresses within the program, which a replay must leave alone.
  const size_t grain = global.empty() ? 64 * kib : sizeof(uint64_t);
  const bool is_first = hashes.empty();
  hashes.resize(llvm::divideCeil(size, grain));
  std::vector<std::byte> buffer(std::min(size, mib));
  for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
    const auto bytes = std::span(buffer).first(std::min<uint64_t>(buffer.size(), size - offset));
    GANTRY_TRY(context->access().read(bytes, start + offset, kind));
    GANTRY_TRY(read(offset, bytes));
    size_t run = 0; // Where the changed grains before this one start.
    for (size_t at = 0; at < bytes.size(); at += grain) {
      const uint64_t hash = llvm::xxh3_64bits(llvm::ArrayRef(
          reinterpret_cast<const uint8_t*>(&bytes[at]), std::min(grain, bytes.size() - at)));
      if (std::exchange(hashes[(offset + at) / grain], hash) != hash || is_first) continue;
      if (run != at) GANTRY_TRY(changed(offset + run, bytes.subspan(run, at - run)));
      run = at + grain;
    }
    if (run < bytes.size()) GANTRY_TRY(changed(offset + run, bytes.subspan(run)));
  }
  return GANTRY_OK;
}

} // namespace gantry::core
