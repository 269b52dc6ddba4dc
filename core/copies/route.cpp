#include "copies/route.hpp"

#include "devices/context.hpp"
#include "runtime.hpp"

namespace gantry::core {
namespace {

// The host would crash on a driver's device pointer that Gantry has not been told about.
Status check_host_memory(const void* pointer, const char* name) {
  for (const Plugin* plugin : runtime().plugin_set.all()) {
    const Context* context = plugin->open_context.load(std::memory_order_acquire);
    if (context == nullptr || !context->backend.native) continue;
    gantry_pointer_info info{};
    info.struct_size = sizeof info;
    const Status status = context->backend.native->identify(context->native(), pointer, &info);
    if (status == GANTRY_ERROR_WRONG_DEVICE || info.kind == GANTRY_MEMORY_DEVICE)
      return fail(GANTRY_ERROR_INVALID_POINTER,
                  "`{}` ({}) is device memory that Gantry did not allocate; call "
                  "gantry_memory_adopt first",
                  name, pointer);
  }
  return GANTRY_OK;
}

} // namespace

bool Place::is_on_host() const {
  return owner == nullptr || kind == GANTRY_MEMORY_PINNED || owner->limits.shares_host_memory;
}

bool Place::is_reached_by(Context& context) const {
  return (context.limits.shares_host_memory && is_on_host()) ||
         (owner != nullptr && context.reaches(*owner, kind));
}

Status locate(const void* pointer, uint64_t size, const char* name, Place& place) {
  GANTRY_TRY(require(pointer, name));
  AddressMap& addresses = runtime().addresses;
  Allocation found;
  GANTRY_TRY(addresses.find(pointer, found));
  place = {};
  if (found.context != nullptr) {
    const auto offset = static_cast<uint64_t>(static_cast<const std::byte*>(pointer) - found.base);
    if (size <= found.size - offset) {
      if (found.is_pinned) place = {found.context, found.kind, found.serial};
      return GANTRY_OK;
    }
    // What follows registered memory is the application's own.
    if (found.origin != GANTRY_ORIGIN_REGISTERED)
      return blame(pointer,
                   fail(GANTRY_ERROR_OUT_OF_RANGE,
                        "`{}` needs {} bytes from offset {} of an allocation of {} bytes at {}",
                        name, size, offset, found.size, static_cast<void*>(found.base)));
  }
  if (size > PTRDIFF_MAX || reinterpret_cast<uintptr_t>(pointer) > UINTPTR_MAX - size)
    return fail(GANTRY_ERROR_OUT_OF_RANGE, "the {} bytes at `{}` ({}) are not a range of memory",
                size, name, pointer);
  place.is_partly_pinned = addresses.overlaps(pointer, size);
  return check_host_memory(pointer, name);
}

Route route(Context& context, const Place& to, const Place& from) {
  const bool reaches_to = to.is_reached_by(context);
  const bool reaches_from = from.is_reached_by(context);
  // Even between pinned buffers: a driver would block the caller for that, or cross its link twice.
  if (to.is_on_host() && from.is_on_host() && !context.limits.shares_host_memory)
    return Route::host;
  if (reaches_to && reaches_from) return Route::direct;
  if (reaches_to && from.is_on_host()) return Route::upload;
  if (reaches_from && to.is_on_host()) return Route::download;
  return Route::elsewhere;
}

} // namespace gantry::core
