#include "driver.hpp"

namespace gantry::cuda {
namespace {

constexpr int oldest_version = 11080;

gantry_status status_for(CUresult result) {
  // Newer than CUDA 11.8's header.
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;
  switch (static_cast<int>(result)) {
  case CUDA_ERROR_NOT_SUPPORTED: return GANTRY_ERROR_UNSUPPORTED;
  case CUDA_ERROR_OUT_OF_MEMORY: return GANTRY_ERROR_OUT_OF_MEMORY;
  case CUDA_ERROR_NO_DEVICE: return GANTRY_ERROR_NO_DEVICE;
  case CUDA_ERROR_NOT_FOUND: return GANTRY_ERROR_NOT_FOUND;
  case CUDA_ERROR_STUB_LIBRARY:
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
  case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
  case CUDA_ERROR_SYSTEM_NOT_READY: return GANTRY_ERROR_NO_DRIVER;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_INVALID_SOURCE:
  case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND: return GANTRY_ERROR_INVALID_IMAGE;
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
  case CUDA_ERROR_JIT_COMPILATION_DISABLED: return GANTRY_ERROR_INCOMPATIBLE_IMAGE;
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: return GANTRY_ERROR_LAUNCH_SHAPE;
  case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED: return GANTRY_ERROR_INVALID_POINTER;
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case contained:
  case tensor_memory_leak:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_ECC_UNCORRECTABLE: return GANTRY_ERROR_DEVICE_FAULT;
  default: return GANTRY_ERROR_BACKEND;
  }
}

std::string_view symbol_of(std::string_view call) {
  const std::string_view name = call.substr(0, call.find('('));
#define GANTRY_CUDA_SYMBOL(member, symbol, Type) {#member, #symbol},
  static constexpr std::pair<const char*, const char*> symbols[] = {
      GANTRY_CUDA_FIRST(GANTRY_CUDA_SYMBOL) GANTRY_CUDA_REQUIRED(GANTRY_CUDA_SYMBOL)
          GANTRY_CUDA_GRAPHS(GANTRY_CUDA_SYMBOL) GANTRY_CUDA_PLACING(GANTRY_CUDA_SYMBOL)
              GANTRY_CUDA_OPTIONAL(GANTRY_CUDA_SYMBOL)};
#undef GANTRY_CUDA_SYMBOL
  for (const auto& [member, symbol] : symbols)
    if (name == member) return symbol;
  return name;
}

// These drivers often cannot even name their own error.
std::string_view advice_for(CUresult result) {
  switch (result) {
  case CUDA_ERROR_STUB_LIBRARY:
    return GANTRY_VENDOR_LIBRARY
        " is the toolkit's stub, not the driver; take its folder off the library "
        "path";
  case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    return GANTRY_VENDOR_LIBRARY
        " and the kernel module are of different versions; reboot or reinstall";
  case CUDA_ERROR_NO_DEVICE: return "no NVIDIA GPU is visible; see CUDA_VISIBLE_DEVICES";
  case CUDA_ERROR_NOT_INITIALIZED: return "CUDA cannot be used in a fork of a process that used it";
  default: return {};
  }
}

} // namespace

gantry_status report(CUresult result, std::string_view call, std::string_view details) {
  std::string message = kit::join(symbol_of(call), " returned ");
  const char* text = nullptr;
  if (driver.get_error_name != nullptr && driver.get_error_name(result, &text) == CUDA_SUCCESS)
    message += text;
  else message += kit::join("error ", static_cast<int>(result));
  if (driver.get_error_string != nullptr && driver.get_error_string(result, &text) == CUDA_SUCCESS)
    message += kit::join(" (", text, ")");
  if (details.empty()) details = advice_for(result);
  if (!details.empty()) message += kit::join(": ", details);
  return kit::host->fail(status_for(result), result, message.c_str());
}

std::string version_text() {
  return kit::join(driver.version / 1000, ".", driver.version % 1000 / 10);
}

gantry_status Driver::start() {
  kit::VendorLibrary library;
  GANTRY_TRY(library.open(GANTRY_VENDOR_LIBRARY));
#define GANTRY_CUDA_REQUIRE(member, symbol, Type) GANTRY_TRY(library.require(#symbol, member));
#define GANTRY_CUDA_FIND(member, symbol, Type) found_all &= library.find(#symbol, member);
  bool found_all = true;
  GANTRY_CUDA_GRAPHS(GANTRY_CUDA_FIND)
  has_graphs = std::exchange(found_all, true);
  GANTRY_CUDA_PLACING(GANTRY_CUDA_FIND)
  can_place = found_all;
  GANTRY_CUDA_OPTIONAL(GANTRY_CUDA_FIND)
  GANTRY_CUDA_FIRST(GANTRY_CUDA_REQUIRE)

  GANTRY_CUDA(driver_get_version(&version));
  if (version < oldest_version)
    return kit::fail(GANTRY_ERROR_NO_DRIVER, "the driver supports CUDA ", version_text(),
                     ", and Gantry needs 11.8 or later");
  GANTRY_CUDA_REQUIRED(GANTRY_CUDA_REQUIRE)
#undef GANTRY_CUDA_REQUIRE
#undef GANTRY_CUDA_FIND
  GANTRY_CUDA(init(0));
  return GANTRY_OK;
}

} // namespace gantry::cuda
