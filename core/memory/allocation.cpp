// The API for Gantry's own memory.
#include "memory/allocation.hpp"

#include "api.hpp"
#include "devices/context.hpp"
#include "queues/queue.hpp"
#include "runtime.hpp"
#include "support/structs.hpp"

namespace gantry::core {
namespace {

Status check_kind(gantry_memory_kind kind) {
  if (kind < GANTRY_MEMORY_DEVICE || kind > GANTRY_MEMORY_SHARED)
    return fail(GANTRY_ERROR_INVALID_VALUE, "{} is not a memory kind", kind);
  return GANTRY_OK;
}

Status check_offered(const Context& context, gantry_memory_kind kind) {
  const bool is_pinned = kind == GANTRY_MEMORY_PINNED;
  if (is_pinned ? context.limits.pinned_memory : context.limits.shared_memory) return GANTRY_OK;
  return fail(GANTRY_ERROR_UNSUPPORTED, "{} has no {} memory", context.name(),
              is_pinned ? "pinned" : "shared");
}

GANTRY_COLD Status tell_tools(Context& context, gantry_memory_kind kind, void*& pointer,
                              uint64_t size, bool has_zones) {
  const Status status = catching(
      [&] { return runtime().tools.note_allocation(context, kind, pointer, size, has_zones); });
  if (status != GANTRY_OK) free_own(std::exchange(pointer, nullptr));
  return status;
}

Status allocate_in(Context& context, const Queue* queue, gantry_memory_kind kind, uint64_t size,
                   uint64_t alignment, void** pointer) {
  GANTRY_TRY(require(pointer, "pointer"));
  *pointer = nullptr;
  GANTRY_TRY(check_kind(kind));
  if (kind != GANTRY_MEMORY_DEVICE) GANTRY_TRY(check_offered(context, kind));
  if ((alignment & (alignment - 1)) != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "the alignment {} is not a power of two", alignment);
  if (size == 0) return GANTRY_OK;
  GANTRY_TRY(context.pool(kind).allocate(size, alignment, queue, *pointer));
  return runtime().tools.are_on ? tell_tools(context, kind, *pointer, size, true) : GANTRY_OK;
}

Status free_on(const Queue* queue, void* pointer) {
  if (pointer == nullptr) return GANTRY_OK;
  Block block;
  uint64_t size = 0;
  if (const Status status = runtime().addresses.vacate(pointer, block, size); status != GANTRY_OK)
      [[unlikely]]
    return blame(pointer, status);
  if (runtime().tools.are_on) [[unlikely]]
    runtime().tools.note_free(block.region->context, block.region->kind, pointer, size);
  runtime().retirement.retire(block, queue);
  return GANTRY_OK;
}

} // namespace

void free_own(void* pointer) {
  Block block;
  uint64_t size = 0;
  if (pointer != nullptr && runtime().addresses.vacate(pointer, block, size) == GANTRY_OK)
    static_cast<void>(catching([&] {
      runtime().retirement.retire(block, nullptr);
      return GANTRY_OK;
    }));
}

Status api::allocate_at(gantry_device device, void* address, uint64_t size) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(require(address, "address"));
  const auto start = reinterpret_cast<uintptr_t>(address);
  if (size == 0 || size > UINTPTR_MAX - start || (start | size) % GANTRY_PLACEMENT_UNIT != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "the {} bytes at {} are no whole units of {} bytes",
                size, address, uint64_t{GANTRY_PLACEMENT_UNIT});
  GANTRY_TRY(context->pool(GANTRY_MEMORY_DEVICE).allocate_at(address, size));
  return runtime().tools.are_on ? tell_tools(*context, GANTRY_MEMORY_DEVICE, address, size, false)
                                : GANTRY_OK;
}

Status api::allocate(gantry_device device, gantry_memory_kind kind, uint64_t size,
                     uint64_t alignment, void** pointer) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  return allocate_in(*context, nullptr, kind, size, alignment, pointer);
}

Status api::free(void* pointer) { return free_on(nullptr, pointer); }

Status api::queue_allocate(gantry_queue queue, gantry_memory_kind kind, uint64_t size,
                           uint64_t alignment, void** pointer) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  return allocate_in(found->context, found.get(), kind, size, alignment, pointer);
}

Status api::queue_free(gantry_queue queue, void* pointer) {
  std::shared_ptr<Queue> found;
  GANTRY_TRY(runtime().queues.share(queue, found));
  return free_on(found.get(), pointer);
}

Status api::pointer_describe(const void* pointer, gantry_pointer_info* info) {
  Allocation found;
  GANTRY_TRY(runtime().addresses.find(pointer, found));
  if (found.context == nullptr)
    return fail(GANTRY_ERROR_INVALID_POINTER, "{} is not in memory that Gantry knows", pointer);
  return write_result(
      info, {0, found.kind, found.context->device.handle, found.base, found.size, found.origin, 0},
      "info");
}

Status api::memory_measure(gantry_device device, gantry_memory_kind kind,
                           gantry_memory_usage* usage) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(check_kind(kind));
  gantry_memory_usage measured{};
  context->pool(kind).measure(measured);
  if (kind == GANTRY_MEMORY_PINNED || context->limits.shares_host_memory)
    measured.free = std::min(os::free_physical_memory(), measured.total);
  else GANTRY_TRY(context->backend.usage.free_memory(context->native(), &measured.free));
  return write_result(usage, measured, "usage");
}

Status api::memory_trim(gantry_device device) {
  Device* found = nullptr;
  GANTRY_TRY(runtime().devices.peek(device, found));
  runtime().retirement.collect();
  if (Context* context = found->if_open()) context->trim();
  return GANTRY_OK;
}

} // namespace gantry::core
