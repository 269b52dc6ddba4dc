#include "services/responder.hpp"

#include "api.hpp"
#include "devices/context.hpp"
#include "runtime.hpp"

#include <llvm/ADT/ScopeExit.h>

namespace gantry::core {
namespace {

constexpr uint64_t max_message_size = uint64_t{GANTRY_MESSAGE_WORDS} * 8;
thread_local bool is_serving = false;

Status run(const gantry_service& service, const void* const* arguments, void* result) {
  is_serving = true;
  ++detours;
  const llvm::scope_exit leave([] {
    --detours;
    is_serving = false;
  });
  try {
    return service.function(service.data, arguments, result);
  } catch (...) {
    return GANTRY_ERROR_HOST_FUNCTION;
  }
}

} // namespace

bool Responder::is_in_service() { return is_serving; }

Status Responder::add(const std::string& name, const gantry_service& service) {
  if (service.function == nullptr || service.reserved != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "`service` has no function, or a reserved field set");
  if (service.parameter_count != 0) GANTRY_TRY(require(service.parameter_sizes, "parameter_sizes"));
  if (std::max(service.result_size, service.parameter_count) > max_message_size)
    return fail(GANTRY_ERROR_INVALID_VALUE, "a call, or its result, has at most {} bytes",
                max_message_size);
  const Service kept{service,
                     {service.parameter_sizes, service.parameter_sizes + service.parameter_count}};
  const std::lock_guard guard(mutex_);
  if (services_.try_emplace(name, kept).second) return GANTRY_OK;
  return fail(GANTRY_ERROR_INVALID_VALUE, "the program serves '{}' already", name);
}

void Responder::release_services() {
  for (const auto& [name, service] : std::exchange(services_, {}))
    if (service.release != nullptr) service.release(service.data);
}

Status Responder::call(const Message& message, std::string& result) {
  constexpr size_t first_argument = 2;
  const std::string_view name = message[0].bytes;
  std::unique_lock lock(mutex_);
  const auto found = services_.find(name);
  if (found == services_.end())
    return fail(GANTRY_ERROR_NOT_FOUND,
                "a kernel called the host function '{}', which gantry_program_serve was not given",
                name);
  const Service& service = found->second;
  lock.unlock();

  const auto mismatch = [&](const std::string& what, uint64_t given, uint64_t wanted) {
    return fail(GANTRY_ERROR_KERNEL_ARGUMENTS, "{} of the host function '{}' is {}, not {}", what,
                name, wanted, given);
  };
  if (message.items.size() != first_argument + service.sizes.size())
    return mismatch("the argument count", message.items.size() - first_argument,
                    service.sizes.size());
  if (message[1].number != service.result_size)
    return mismatch("the size of the result", message[1].number, service.result_size);
  llvm::SmallVector<const void*, 12> arguments;
  for (const uint32_t size : service.sizes) {
    const std::string_view bytes = message[first_argument + arguments.size()].bytes;
    if (bytes.size() != size)
      return mismatch(text("the size of argument {}", arguments.size()), bytes.size(), size);
    arguments.push_back(bytes.data());
  }
  llvm::SmallVector<uint64_t, 8> words((service.result_size / sizeof(uint64_t)) + 1);
  if (const Status status = run(service, arguments.data(), words.data()); status != GANTRY_OK)
    return record_failure(
        GANTRY_ERROR_HOST_FUNCTION, status,
        text("the host function '{}' returned {} ({})", name, status, api::status_name(status)));
  result.assign(reinterpret_cast<const char*>(words.data()), service.result_size);
  return GANTRY_OK;
}

Status Responder::respond(const Message& message, std::string& result) {
  const auto number = [&](size_t index) { return message[index].number; };
  switch (message.kind) {
  case GANTRY_MESSAGE_CALL: return call(message, result);
  case GANTRY_MESSAGE_MALLOC: {
    if (!context_.limits.serves_malloc)
      return fail(
          GANTRY_ERROR_UNSUPPORTED,
          "{} lacks malloc: its kernels cannot reach memory that is newer than their launch",
          context_.name());
    const uint64_t address = heap.allocate(number(0));
    result.assign(reinterpret_cast<const char*>(&address), sizeof address);
    return GANTRY_OK;
  }
  case GANTRY_MESSAGE_FREE:
    if (heap.free(number(0))) return GANTRY_OK;
    return fail(GANTRY_ERROR_INVALID_POINTER,
                "a kernel freed {:#x}, which is free already or not from this program's malloc",
                number(0));
  case GANTRY_MESSAGE_ASSERT:
    return fail(GANTRY_ERROR_DEVICE_FAULT,
                "{}:{}: the assertion `{}` failed in work-item ({}, {}, {}) of group ({}, {}, {})",
                message[1].bytes, number(2), message[0].bytes, number(3), number(4), number(5),
                number(6), number(7), number(8));
  case GANTRY_MESSAGE_TOO_LONG:
    return fail(GANTRY_ERROR_OUT_OF_RANGE, "a kernel's printf or call has more than {} bytes",
                max_message_size);
  default:
    return fail(GANTRY_ERROR_DEVICE_FAULT, "a kernel has overwritten its messages to the host");
  }
}

} // namespace gantry::core
