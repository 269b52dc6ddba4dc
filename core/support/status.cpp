#include "support/status.hpp"

#include "api.hpp"

#include <array>

namespace gantry::core {
namespace {

// Fixed in size, so it needs no memory when there is none and no destructor at thread exit.
struct Record {
  int64_t vendor_code;
  const void* pointer;
  std::array<char, 4096> message;
};

thread_local Record record;

} // namespace

Status record_failure(Status status, int64_t vendor_code, std::string_view message) noexcept {
  size_t length = std::min(message.size(), record.message.size() - 1);
  const auto inside_character = [&] { return (message[length] & 0xc0) == 0x80; };
  while (length != 0 && length < message.size() && inside_character()) --length;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given.
  std::char_traits<char>::move(record.message.data(), message.data(), length);
  record.message[length] = '\0';
  record.vendor_code = vendor_code;
  record.pointer = nullptr;
  return status;
}

Status blame(const void* pointer, Status status) noexcept {
  record.pointer = pointer;
  return status;
}

const void* blamed_pointer() noexcept { return record.pointer; }

const char* failure_message() noexcept { return record.message.data(); }
int64_t failure_vendor_code() noexcept { return record.vendor_code; }

Failure Failure::latest(Status status) noexcept {
  try {
    return {status, failure_vendor_code(), failure_message()};
  } catch (const std::bad_alloc&) {
    return {status, failure_vendor_code(), "out of memory"};
  }
}

Status record_exception(const std::exception& exception) noexcept {
  return record_failure(GANTRY_ERROR_OUT_OF_HOST_MEMORY, 0, exception.what());
}

const char* api::status_name(gantry_status status) noexcept {
#define GANTRY_STATUS_NAME(name, value) #name,
  static constexpr std::array names = {GANTRY_STATUSES(GANTRY_STATUS_NAME)};
#undef GANTRY_STATUS_NAME
  const auto index = static_cast<size_t>(status);
  return index < names.size() ? names[index] : "unknown status";
}

const char* api::error_message() noexcept { return failure_message(); }
int64_t api::error_vendor_code() noexcept { return failure_vendor_code(); }

} // namespace gantry::core
