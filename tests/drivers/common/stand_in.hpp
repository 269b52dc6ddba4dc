// What stand-in drivers share: rules, injected failures, handles and memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeinfo>
#include <utility>

namespace stand_in {

[[noreturn]] void violation(const std::string& rule);

inline void insist(bool holds, const char* rule) {
  if (!holds) violation(rule);
}

int setting(const char* name, int otherwise);

// Each stand-in defines it.
extern const int64_t failure_code;

// Counts the call. True if it is the one that has to fail.
bool is_doomed(const char* call);
void count_call(const char* call);

// Counts itself among the driver's live objects.
struct Object {
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  std::atomic<uint32_t> uses{0}; // By queued work.
};

// Marks an object as used for as long as it lives.
using Use = std::shared_ptr<void>;
Use use(const std::shared_ptr<Object>& object);

// Handles are never reused, so a stale one is always caught.
void* add_handle(std::shared_ptr<Object> object);
std::shared_ptr<Object> find_handle(const void* handle, bool remove);

template <class Type> std::shared_ptr<Type> find(const void* handle, bool remove = false) {
  auto object = std::dynamic_pointer_cast<Type>(find_handle(handle, remove));
  if (!object) violation(std::string("a handle is not a live ") + typeid(Type).name());
  return object;
}

struct Memory : Object {
  enum class Kind : uint8_t { device, pinned, shared, registered };

  ~Memory() override;

  Kind kind = Kind::device;
  int device = 0;
  std::byte* base = nullptr;
  size_t size = 0;
};

inline constexpr size_t device_memory_size = size_t{2} << 30;

// Null if the device is full. New memory holds garbage.
void* allocate(Memory::Kind kind, int device, size_t size, size_t capacity = device_memory_size,
               void* at = nullptr);
// False if it overlaps known memory.
bool register_memory(int device, void* base, size_t size);
void release(void* base, std::initializer_list<Memory::Kind> allowed);
size_t free_memory(int device, size_t capacity = device_memory_size);

// Null for ordinary host memory.
std::shared_ptr<Memory> memory_at(const void* pointer);
// The whole range has to lie in one allocation.
std::shared_ptr<Memory> memory_holding(const void* pointer, size_t size);

} // namespace stand_in
