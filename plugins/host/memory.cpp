#include "backend.hpp"

#include <algorithm>
#include <cstring>

namespace gantry::host {
namespace {

constexpr uint64_t piece_size = uint64_t{256} * 1024;

uint64_t count_of(uint64_t size, uint64_t piece) { return (size + piece - 1) / piece; }

// Repeats the first `done` bytes.
void double_up(std::byte* to, uint64_t done, uint64_t size) {
  for (; done < size; done *= 2) std::memcpy(to + done, to, std::min(done, size - done));
}

} // namespace

gantry_status memory_allocate(gantry_backend_context* /*context*/, gantry_memory_kind /*kind*/,
                              uint64_t size, void** block) {
  *block = os::map_memory(size);
  if (*block != nullptr) return GANTRY_OK;
  return kit::host->fail(GANTRY_ERROR_OUT_OF_MEMORY, os::last_error(),
                         "the system refused the memory");
}

void memory_free(gantry_backend_context* /*context*/, gantry_memory_kind /*kind*/, void* block,
                 uint64_t size) {
  os::unmap(block, size);
}

constexpr gantry_place_extension place_extension = {
    .allocate = [](gantry_backend_context*, void* address, uint64_t size) -> gantry_status {
      if (os::map_memory_at(address, size) != nullptr) return GANTRY_OK;
      return kit::host->fail(GANTRY_ERROR_INVALID_POINTER, os::last_error(),
                             "the process has something else there, or no such addresses");
    },
    .free = [](gantry_backend_context*, void* address, uint64_t size) { os::unmap(address, size); },
};

void copy_now(Workers& workers, const gantry_box& box) {
  const uint64_t pieces_per_row = count_of(box.width, piece_size);
  const auto copy = [&](uint64_t first, uint64_t end) {
    while (first < end) {
      const uint64_t row = first / pieces_per_row;
      const uint64_t last = std::min(end, (row + 1) * pieces_per_row);
      const uint64_t x = (first % pieces_per_row) * piece_size;
      const uint64_t y = row % box.height;
      const uint64_t z = row / box.height;
      std::memcpy(static_cast<char*>(box.to) + (z * box.to_slice_pitch) + (y * box.to_row_pitch) +
                      x,
                  static_cast<const char*>(box.from) + (z * box.from_slice_pitch) +
                      (y * box.from_row_pitch) + x,
                  std::min((last - first) * piece_size, box.width - x));
      first = last;
    }
  };
  const uint64_t pieces = pieces_per_row * box.height * box.depth;
  if (box.width * box.height * box.depth <= 2 * piece_size) copy(0, pieces);
  else workers.share(0, pieces, Workers::Body(copy));
}

void fill_now(Workers& workers, std::byte* to, uint64_t size, const std::byte* pattern,
              uint64_t pattern_size) {
  // The first piece is made of whole patterns, and stays in the cache as the source of the rest.
  const uint64_t piece = std::min(count_of(piece_size / 16, pattern_size) * pattern_size, size);
  std::memcpy(to, pattern, pattern_size);
  double_up(to, pattern_size, piece);
  const auto fill = [&](uint64_t first, uint64_t end) {
    for (uint64_t offset = first * piece; offset < std::min(end * piece, size); offset += piece)
      std::memcpy(to + offset, to, std::min(piece, size - offset));
  };
  if (size <= 4 * piece_size) fill(1, count_of(size, piece));
  else workers.share(1, count_of(size, piece), Workers::Body(fill));
}

} // namespace gantry::host
