// The memory that a program's kernels allocate. Freed blocks are used again at once, which a pool
// could not allow while the kernel runs.
#pragma once

#include "support/waiting.hpp"

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <vector>

namespace gantry::core {

class Context;

// For one thread at a time.
class Heap {
public:
  explicit Heap(Context& context) : context_(context) {}

  // 0 if there is no room.
  uint64_t allocate(uint64_t size);
  // False if it is not a live block.
  bool free(uint64_t address);

  // While no kernel runs. The first gives the memory back only if all of it is free.
  void rest();
  void clear();

private:
  bool grow(uint64_t size);
  std::vector<void*> take_chunks();

  Context& context_;
  llvm::DenseMap<uint64_t, uint64_t> sizes_; // Of live blocks.
  std::map<uint64_t, std::vector<uint64_t>> free_blocks_;
  uint64_t uncut_ = 0, uncut_size_ = 0;
  uint64_t total_ = 0;
  uint64_t refused_size_ = UINT64_MAX;

  std::atomic<bool> is_growing_{false};
  std::vector<void*> chunks_; // The growing thread's, while there is one.
};

} // namespace gantry::core
