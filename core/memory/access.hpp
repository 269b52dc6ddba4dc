// Core's own way to a device's memory, outside the application's queues. It uses neither pools nor
// staging, so those may use it.
#pragma once

#include "support/status.hpp"

#include <gantry/api/memory.h>

#include <memory>
#include <mutex>
#include <span>

namespace gantry::core {

class Context;
class Stream;

class MemoryAccess {
public:
  explicit MemoryAccess(Context& context);
  MemoryAccess(const MemoryAccess&) = delete;
  MemoryAccess& operator=(const MemoryAccess&) = delete;
  ~MemoryAccess();

  // Both block, and check no range.
  Status read(std::span<std::byte> to, const std::byte* from, gantry_memory_kind kind);
  Status write(std::byte* to, std::span<const std::byte> from, gantry_memory_kind kind);

private:
  [[nodiscard]] bool is_on_host(gantry_memory_kind kind) const;
  Status prepare();
  Status copy(void* to, const void* from, uint64_t size);

  Context& context_;
  std::mutex mutex_;
  void* buffer_ = nullptr;
  std::unique_ptr<Stream> stream_;
};

} // namespace gantry::core
