#include "os/os.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

namespace gantry::core::os {
namespace {

const link_map* module_of(const void* address) {
  Dl_info symbol{};
  void* module = nullptr;
  return dladdr1(address, &symbol, &module, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(module)
                                                                  : nullptr;
}

} // namespace

Stack capture_stack() {
  Stack frames(max_frames);
  frames.resize(static_cast<size_t>(backtrace(frames.data(), max_frames)));
  return frames;
}

std::vector<std::string> describe_stack(const Stack& stack) {
  const link_map* own = module_of(reinterpret_cast<void*>(&describe_stack));
  std::vector<std::string> lines;
  for (const void* frame : stack) {
    const link_map* module = module_of(frame);
    if (module == own || module == nullptr) continue;
    std::error_code ignored;
    const std::string file =
        *module->l_name != '\0' ? module->l_name
                                : std::filesystem::read_symlink("/proc/self/exe", ignored).native();
    // The call is just before the address that it returns to.
    const std::string offset =
        text("{:#x}", reinterpret_cast<uintptr_t>(frame) - 1 - module->l_addr);
    const std::string place =
        text("{}+{}", std::filesystem::path(file).filename().native(), offset);
    Outcome found;
    ignored = run_program("/usr/bin/addr2line", {"-Cfip", "-e", file, offset}, {}, found);
    if (found.output.empty() || found.output.starts_with("??")) found.output = place;
    for (std::string_view line : split(found.output, '\n')) {
      constexpr std::string_view inlined = "(inlined by) ";
      if (line.starts_with(inlined)) line.remove_prefix(inlined.size());
      const bool has_no_line = line.ends_with(":?") || line.ends_with(":0");
      lines.push_back(has_no_line ? text("{} at {}", line.substr(0, line.rfind(" at ")), place)
                                  : std::string(line));
      if (line.starts_with("main ")) return lines;
    }
  }
  return lines;
}

} // namespace gantry::core::os
