#include "os/os.hpp"
#include "os/windows_handle.hpp"
#include "support/text.hpp"

#include <array>

namespace gantry::core::os {
namespace {

HMODULE module_of(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                         GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<const wchar_t*>(address), &module);
  return module;
}

} // namespace

Stack capture_stack() {
  Stack frames(max_frames);
  frames.resize(CaptureStackBackTrace(0, max_frames, frames.data(), nullptr));
  return frames;
}

// Without names: DbgHelp serves one thread of a process, and that may be the application's.
std::vector<std::string> describe_stack(const Stack& stack) {
  std::vector<std::string> lines;
  for (const void* frame : stack) {
    HMODULE module = module_of(frame);
    if (module == module_of(reinterpret_cast<void*>(&describe_stack)) || module == nullptr)
      continue;
    std::array<wchar_t, 1024> file{};
    GetModuleFileNameW(module, file.data(), file.size() - 1);
    // The call is just before the address that it returns to.
    lines.push_back(
        text("{}+{:#x}", text_of(std::filesystem::path(file.data()).filename()),
             reinterpret_cast<uint64_t>(frame) - 1 - reinterpret_cast<uint64_t>(module)));
  }
  return lines;
}

} // namespace gantry::core::os
