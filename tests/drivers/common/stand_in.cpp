#include "stand_in.hpp"

#include "control.h"
#include "os.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace stand_in {
namespace {

struct State {
  std::mutex mutex;
  std::map<std::string, uint64_t, std::less<>> calls;
  int64_t calls_until_failure = -1;
  const char* failed_call = nullptr;
  uintptr_t last_handle = 0x1000;
  std::map<const void*, std::shared_ptr<Object>> handles;
  std::map<const void*, std::shared_ptr<Memory>> memory;
  std::map<int, size_t> device_bytes;
};

// Never destroyed: a real driver still answers during exit.
State& state() {
  static State& instance = *new State;
  return instance;
}

std::atomic<uint64_t> live_objects{0}, created_objects{0};

bool add_memory(Memory::Kind kind, int device, void* base, size_t size) {
  const std::lock_guard guard(state().mutex);
  auto& all = state().memory;
  const auto next = all.lower_bound(static_cast<std::byte*>(base) + size);
  if (next != all.begin() && std::prev(next)->second->base + std::prev(next)->second->size > base)
    return false;
  const auto memory = all[base] = std::make_shared<Memory>();
  memory->kind = kind;
  memory->device = device;
  memory->base = static_cast<std::byte*>(base);
  memory->size = size;
  if (kind == Memory::Kind::device) state().device_bytes[device] += size;
  return true;
}

} // namespace

void violation(const std::string& rule) {
  std::ignore = std::fprintf(stderr, "stand-in driver: %s\n", rule.c_str());
  std::abort();
}

int setting(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

void count_call(const char* call) {
  const std::lock_guard guard(state().mutex);
  ++state().calls[call];
}

bool is_doomed(const char* call) {
  count_call(call);
  const std::lock_guard guard(state().mutex);
  if (state().calls_until_failure < 0) return false;
  if (--state().calls_until_failure >= 0) return false;
  state().failed_call = call;
  return true;
}

Object::Object() {
  ++live_objects;
  ++created_objects;
}
Object::~Object() { --live_objects; }

Use use(const std::shared_ptr<Object>& object) {
  ++object->uses;
  return {nullptr, [object](void*) { --object->uses; }};
}

void* add_handle(std::shared_ptr<Object> object) {
  const std::lock_guard guard(state().mutex);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing may be behind a handle.
  void* handle = reinterpret_cast<void*>(state().last_handle += 16);
  state().handles[handle] = std::move(object);
  return handle;
}

std::shared_ptr<Object> find_handle(const void* handle, bool remove) {
  const std::lock_guard guard(state().mutex);
  const auto found = state().handles.find(handle);
  if (found == state().handles.end()) return nullptr;
  auto object = found->second;
  if (remove) state().handles.erase(found);
  return object;
}

Memory::~Memory() {
  if (kind != Kind::registered) gantry::host::os::unmap(base, size);
}

size_t free_memory(int device, size_t capacity) {
  const std::lock_guard guard(state().mutex);
  return capacity - std::min(state().device_bytes[device], capacity);
}

void* allocate(Memory::Kind kind, int device, size_t size, size_t capacity, void* at) {
  insist(size != 0, "an allocation of no bytes");
  if (kind == Memory::Kind::device && size > free_memory(device, capacity)) return nullptr;
  void* base = at != nullptr ? gantry::host::os::map_memory_at(at, size)
                             : gantry::host::os::map_memory(size);
  if (base == nullptr) return nullptr;
  std::memset(base, 0xcd, std::min(size, size_t{2} << 20));
  insist(add_memory(kind, device, base, size), "registered memory was unmapped");
  return base;
}

bool register_memory(int device, void* base, size_t size) {
  return add_memory(Memory::Kind::registered, device, base, size);
}

void release(void* base, std::initializer_list<Memory::Kind> allowed) {
  const std::lock_guard guard(state().mutex);
  const auto node = state().memory.extract(base);
  insist(!node.empty() && std::ranges::count(allowed, node.mapped()->kind) != 0,
         "a free of something that was not allocated that way");
  const Memory& memory = *node.mapped();
  insist(memory.uses == 0, "a free of memory that queued work uses");
  if (memory.kind == Memory::Kind::device) state().device_bytes[memory.device] -= memory.size;
}

std::shared_ptr<Memory> memory_at(const void* pointer) {
  const std::lock_guard guard(state().mutex);
  const auto next = state().memory.upper_bound(pointer);
  if (next == state().memory.begin()) return nullptr;
  const auto& memory = std::prev(next)->second;
  return pointer < memory->base + memory->size ? memory : nullptr;
}

std::shared_ptr<Memory> memory_holding(const void* pointer, size_t size) {
  auto memory = memory_at(pointer);
  if (!memory) violation("queued work names memory that is pageable or freed");
  insist(std::cmp_less_equal(size,
                             memory->base + memory->size - static_cast<const std::byte*>(pointer)),
         "queued work runs past the end of an allocation");
  return memory;
}

} // namespace stand_in

extern "C" [[gnu::visibility("default")]] constexpr stand_in_controls stand_in_control = {
    .fail_after =
        [](int64_t calls) {
          const std::lock_guard guard(stand_in::state().mutex);
          stand_in::state().calls_until_failure = calls;
          stand_in::state().failed_call = nullptr;
        },
    .stop_failing =
        [] {
          const std::lock_guard guard(stand_in::state().mutex);
          stand_in::state().calls_until_failure = -1;
          return stand_in::state().failed_call;
        },
    .calls_to =
        [](const char* name) {
          const std::lock_guard guard(stand_in::state().mutex);
          return stand_in::state().calls[name];
        },
    .live_objects = [] { return stand_in::live_objects.load(); },
    .created_objects = [] { return stand_in::created_objects.load(); },
    .failure_code = [] { return stand_in::failure_code; },
};
