// Errors are status values. The details of the latest one wait in a per-thread record, which is
// also where plugins put theirs and where applications read them.
#pragma once

#include "os/os.hpp"
#include "support/text.hpp"

#include <gantry/api/status.h>

#include <exception>
#include <string>
#include <string_view>

#define GANTRY_TRY(...)                                                                            \
  do {                                                                                             \
    if (const ::gantry::core::Status tried = (__VA_ARGS__); tried != GANTRY_OK) [[unlikely]]       \
      return tried;                                                                                \
  } while (false)

namespace gantry::core {

using Status = gantry_status;

Status record_failure(Status status, int64_t vendor_code, std::string_view message) noexcept;
const char* failure_message() noexcept;
int64_t failure_vendor_code() noexcept;

// Says which memory the failure just recorded is about.
Status blame(const void* pointer, Status status) noexcept;
const void* blamed_pointer() noexcept;

// Arguments go by value so that callers' fast paths can keep them in registers.
template <class... Arguments>
GANTRY_COLD Status fail(Status status, fmt::format_string<const Arguments&...> format,
                        Arguments... arguments) { // NOLINT(performance-unnecessary-value-param)
  return record_failure(status, 0, text(format, arguments...));
}

// A failure that is kept for later, or for another thread.
struct Failure {
  Status status = GANTRY_OK;
  int64_t vendor_code = 0;
  std::string message;

  static Failure latest(Status status) noexcept;
  [[nodiscard]] Status raise() const { return record_failure(status, vendor_code, message); }
};

Status record_exception(const std::exception& exception) noexcept;

// Core throws only when the standard library runs out of memory or threads.
template <class Function> GANTRY_INLINE Status catching(const Function& function) {
  try {
    return function();
  } catch (const std::exception& exception) {
    return record_exception(exception);
  }
}

GANTRY_INLINE Status require(const void* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    return fail(GANTRY_ERROR_INVALID_VALUE, "`{}` is null", name);
  return GANTRY_OK;
}

} // namespace gantry::core
