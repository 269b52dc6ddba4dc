// What `gantry build` can compile for, and how.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gantry::command {

using Words = std::vector<std::string>;

// As LLVM's offload binaries number them.
enum class ImageKind : uint16_t { other = 0, object = 1, bitcode = 2, cubin = 3, ptx = 5 };

inline constexpr const char* without_destructors = "-DGANTRY_WITHOUT_DESTRUCTORS";

struct Target {
  std::string name;
  std::string suffix; // Of a kept image.
  ImageKind kind = ImageKind::object;
  std::string triple, processor;
  Words flags; // For clang.
  // More of them, for a source that fails with the words "needs libclc". Reading that library takes
  // as long as compiling a small kernel.
  Words libclc_flags;
  std::string linked_ir; // The text of a module whose functions the source may call.
  // A vendor's tool that makes native code of clang's output, and its arguments. INPUT and OUTPUT
  // stand for the two files.
  Words assembler;
  bool is_dll = false; // Clang's output is an object file, which is still to be linked.
};

enum class System : uint8_t { gnu_linux, windows };
#ifdef _WIN32
inline constexpr System own_system = System::windows;
#else
inline constexpr System own_system = System::gnu_linux;
#endif
inline constexpr const char* windows_triple = "x86_64-pc-windows-msvc";

// Plain names replace the defaults, and names that start with + add to them.
std::vector<Target> choose_targets(const Words& names, System system);

extern const char* const target_help;

} // namespace gantry::command
