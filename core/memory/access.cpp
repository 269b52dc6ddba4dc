#include "memory/access.hpp"

#include "queues/stream.hpp"

namespace gantry::core {
namespace {
constexpr size_t buffer_size = mib;
}

MemoryAccess::MemoryAccess(Context& context) : context_(context) {}

MemoryAccess::~MemoryAccess() {
  if (buffer_ != nullptr)
    context_.backend.memory_free(context_.native(), GANTRY_MEMORY_PINNED, buffer_, buffer_size);
}

bool MemoryAccess::is_on_host(gantry_memory_kind kind) const {
  return kind == GANTRY_MEMORY_PINNED || context_.limits.shares_host_memory;
}

Status MemoryAccess::prepare() {
  if (void* made = nullptr; buffer_ == nullptr) {
    GANTRY_TRY(context_.backend.memory_allocate(context_.native(), GANTRY_MEMORY_PINNED,
                                                buffer_size, &made));
    buffer_ = made;
  }
  return Stream::renew(context_, stream_);
}

Status MemoryAccess::copy(void* to, const void* from, uint64_t size) {
  return stream_->drain_after(context_.backend.queue_copy(stream_->next(), to, from, size));
}

Status MemoryAccess::read(std::span<std::byte> to, const std::byte* from, gantry_memory_kind kind) {
  if (is_on_host(kind)) {
    std::copy_n(from, to.size(), to.data());
    return GANTRY_OK;
  }
  const std::lock_guard guard(mutex_);
  GANTRY_TRY(prepare());
  for (size_t done = 0; done < to.size(); done += buffer_size) {
    const size_t size = std::min(buffer_size, to.size() - done);
    GANTRY_TRY(copy(buffer_, from + done, size));
    std::memcpy(&to[done], buffer_, size);
  }
  return GANTRY_OK;
}

Status MemoryAccess::write(std::byte* to, std::span<const std::byte> from,
                           gantry_memory_kind kind) {
  if (is_on_host(kind)) {
    std::ranges::copy(from, to);
    return GANTRY_OK;
  }
  const std::lock_guard guard(mutex_);
  GANTRY_TRY(prepare());
  for (size_t done = 0; done < from.size(); done += buffer_size) {
    const size_t size = std::min(buffer_size, from.size() - done);
    std::memcpy(buffer_, &from[done], size);
    GANTRY_TRY(copy(to + done, buffer_, size));
  }
  return GANTRY_OK;
}

} // namespace gantry::core
