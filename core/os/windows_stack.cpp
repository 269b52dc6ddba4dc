#include "os/os.hpp"
#include "os/windows_handle.hpp"
#include "support/text.hpp"

#include <array>
#include <dbghelp.h>
#include <set>

namespace gantry::core::os {
namespace {

HMODULE module_of(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                         GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     static_cast<const wchar_t*>(address), &module);
  return module;
}

// Gantry's own session with DbgHelp, so that the application's is left alone.
class Symbols {
public:
  Symbols() { SymInitializeW(session_.value, nullptr, FALSE); }

  void load(HMODULE module, const wchar_t* file) {
    if (loaded_.insert(module).second)
      SymLoadModuleExW(session_.value, nullptr, file, nullptr, reinterpret_cast<DWORD64>(module), 0,
                       nullptr, 0);
  }

  [[nodiscard]] std::string function_at(uint64_t address) const {
    struct {
      SYMBOL_INFOW si;
      wchar_t rest_of_name[MAX_SYM_NAME];
    } found{};
    found.si.SizeOfStruct = sizeof found.si;
    found.si.MaxNameLen = MAX_SYM_NAME;
    DWORD64 offset = 0;
    return SymFromAddrW(session_.value, address, &offset, &found.si) != 0 ? text_of(found.si.Name)
                                                                          : "";
  }

  [[nodiscard]] std::string line_at(uint64_t address) const {
    IMAGEHLP_LINEW64 found{};
    found.SizeOfStruct = sizeof found;
    DWORD offset = 0;
    if (SymGetLineFromAddrW64(session_.value, address, &offset, &found) == 0) return {};
    return text("{}:{}", text_of(found.FileName), found.LineNumber);
  }

private:
  std::set<HMODULE> loaded_;
  const Handle session_{
      OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, GetCurrentProcessId())};
};

} // namespace

Stack capture_stack() {
  Stack frames(max_frames);
  frames.resize(CaptureStackBackTrace(0, max_frames, frames.data(), nullptr));
  return frames;
}

std::vector<std::string> describe_stack(const Stack& stack) {
  static Symbols& symbols = *new Symbols; // Reading them again would take seconds.
  std::vector<std::string> lines;
  for (const void* frame : stack) {
    HMODULE module = module_of(frame);
    if (module == module_of(reinterpret_cast<void*>(&describe_stack)) || module == nullptr)
      continue;
    // The call is just before the address that it returns to.
    const uint64_t address = reinterpret_cast<uint64_t>(frame) - 1;
    std::array<wchar_t, 1024> file{};
    GetModuleFileNameW(module, file.data(), file.size() - 1);
    symbols.load(module, file.data());
    std::string place = symbols.line_at(address);
    if (place.empty())
      place = text("{}+{:#x}", text_of(std::filesystem::path(file.data()).filename()),
                   address - reinterpret_cast<uint64_t>(module));
    const std::string function = symbols.function_at(address);
    lines.push_back(function.empty() ? place : text("{} at {}", function, place));
    if (function == "main") break;
  }
  return lines;
}

} // namespace gantry::core::os
