// Everything that differs between operating systems, compilers and processors.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif
#define GANTRY_X86
#endif

#ifdef __GNUC__
#define GANTRY_COLD [[gnu::cold, gnu::noinline]]
#define GANTRY_NOINLINE [[gnu::noinline]]
#define GANTRY_INLINE [[gnu::always_inline]] inline
#else
#define GANTRY_COLD __declspec(noinline)
#define GANTRY_NOINLINE __declspec(noinline)
#define GANTRY_INLINE __forceinline
#endif

namespace gantry::core::os {

#ifdef _WIN32
inline constexpr bool is_windows = true;
inline constexpr std::string_view library_suffix = ".dll";
inline constexpr char path_list_separator = ';';
inline constexpr const char* library_path_variable = "PATH";
#else
inline constexpr bool is_windows = false;
inline constexpr std::string_view library_suffix = ".so";
inline constexpr char path_list_separator = ':';
inline constexpr const char* library_path_variable = "LD_LIBRARY_PATH";
#endif

// All text is UTF-8, whatever the application's code page.
std::string text_of(const std::filesystem::path& path);
std::string text_of(std::error_code error);
std::filesystem::path path_of(std::string_view text);

// Whether it means the same from any current directory.
bool is_full_path(const std::filesystem::path& path);

// Empty if unset, and always in a privileged process.
std::string environment(const char* name);

// What the user has set in vain, if this process is to say so.
std::vector<std::string> ignored_settings();

// Where vendors' installers put plugins.
std::vector<std::filesystem::path> vendor_plugin_folders();

// Both are about the library that holds this code. Its threads and plugins outlive its closing.
std::filesystem::path own_folder();
void stay_loaded();

// The library is never unloaded. On failure the result is null and `error` says why.
void* open_library(const std::filesystem::path& path, std::string& error);
void* find_symbol(void* library, const char* name);

// The same for every path that leads to one file.
using FileIdentity = std::pair<uint64_t, uint64_t>;
std::optional<FileIdentity> file_identity(const std::filesystem::path& path);

// It changes when the file does. Empty if there is no such file.
std::string file_stamp(const std::filesystem::path& path);

// Where the user's programs keep their caches, or nothing.
std::filesystem::path cache_folder();

// Private means that no other user can have written it. A file appears whole or not at all.
std::error_code make_private_folder(const std::filesystem::path& path);
std::error_code write_private_file(const std::filesystem::path& path, std::string_view bytes);
std::optional<std::string> read_private_file(const std::filesystem::path& path, uint64_t max_size);

// A file that is written in pieces, and is private if it is new.
class OutputFile {
public:
  enum class Mode : uint8_t { create, replace };

  OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // device_or_resource_busy means that another process is writing it, and leaves it as it is.
  [[nodiscard]] std::error_code open(const std::filesystem::path& path, Mode mode);
  [[nodiscard]] std::error_code write(uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] std::error_code resize(uint64_t size) const;

private:
  struct Opened;
  std::unique_ptr<Opened> file_;
};

struct Outcome {
  std::string output, errors;
  std::string ending; // For a program that did not do its job, such as "was ended by signal 11".
};

// Blocks until it ends. It shares no open file with the application. Not on Windows.
std::error_code run_program(const std::filesystem::path& path, std::vector<std::string> arguments,
                            std::string_view input, Outcome& outcome);

// A file's bytes, read on demand. Empty if it cannot be read.
class MappedFile {
public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
  std::string_view bytes_;
};

// The calls that have led here, outside Gantry, from the innermost out. Describing them is slow,
// and for one thread at a time.
using Stack = std::vector<void*>;
inline constexpr size_t max_frames = 32;
Stack capture_stack();
std::vector<std::string> describe_stack(const Stack& stack);

uint32_t process_number();

uint32_t processor_count();
uint64_t physical_memory();
uint64_t free_physical_memory();
bool is_readable(const void* address);

void prepare_thread(const char* name);
// Makes this thread's short sleeps end on time.
void sharpen_timer();
void sleep(std::chrono::nanoseconds time);
void call_in_forked_child(void (*function)());

// Windows stops a process's other threads before it runs the static destructors of its DLLs.
#ifdef _WIN32
bool is_process_ending();
#else
constexpr bool is_process_ending() { return false; }
#endif

// A device is much slower to read or write lines that a core's own cache holds. The first of these
// copies writes past the caches; the second moves what it has read out to the shared one.
void copy_for_device(std::byte* to, const std::byte* from, size_t size);
void copy_from_device(std::byte* to, const std::byte* from, size_t size);

// A clock of an unknown rate, which takes a third of steady_clock's time to read.
inline int64_t ticks() {
#if !defined(GANTRY_X86)
  return std::chrono::steady_clock::now().time_since_epoch().count();
#elif defined(_MSC_VER)
  return static_cast<int64_t>(__rdtsc());
#else
  return static_cast<int64_t>(__builtin_ia32_rdtsc());
#endif
}

inline void relax() {
#ifdef GANTRY_X86
  _mm_pause();
#endif
}

} // namespace gantry::core::os
