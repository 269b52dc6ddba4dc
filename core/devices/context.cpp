#include "devices/context.hpp"

#include "queues/stream.hpp"

namespace gantry::core {

Context::Context(Device& owner, const Limits& device_limits, Native created)
    : device(owner), backend(owner.backend), limits(device_limits), native_(std::move(created)),
      pools_{Pool(*this, GANTRY_MEMORY_DEVICE), Pool(*this, GANTRY_MEMORY_PINNED),
             Pool(*this, GANTRY_MEMORY_SHARED)},
      staging_(*this), access_(*this) {}

Context::~Context() = default;

bool Context::reaches(Context& owner, gantry_memory_kind kind) {
  if (&owner == this) return true;
  if (&owner.backend != &backend) return false;
  const std::lock_guard guard(peers_mutex_);
  const auto [entry, is_new] = peers_.try_emplace({&owner, kind});
  if (is_new) entry->second = backend.peer.connect(native(), owner.native(), kind) != 0;
  return entry->second;
}

Status Context::side_stream(Stream*& stream) {
  GANTRY_TRY(Stream::renew(*this, side_stream_));
  stream = side_stream_.get();
  return GANTRY_OK;
}

void Context::trim() {
  for (Pool& each : pools_) each.trim();
  staging_.trim();
}

} // namespace gantry::core
