// What tests need of the operating system.
#pragma once

#include <filesystem>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
// After that.
#include <tlhelp32.h>
#else
#include <ctime>
#include <dlfcn.h>
#include <sys/uio.h>
#include <unistd.h>
#endif

namespace test {

#ifdef _WIN32

inline constexpr const char* cuda_library = "nvcuda.dll";
inline constexpr const char* gantry_library = "gantry.dll";

inline std::filesystem::path own_path() {
  std::wstring path(4096, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return path;
}

inline void* find_symbol(const std::filesystem::path& library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(LoadLibraryW(library.c_str()), name));
}

inline bool is_readable(void* address) {
  char byte = 0;
  return ReadProcessMemory(GetCurrentProcess(), address, &byte, 1, nullptr) != 0;
}

inline void set_variable(const std::filesystem::path& name, const std::filesystem::path& value) {
  SetEnvironmentVariableW(name.c_str(), value.c_str());
}

inline size_t thread_count() {
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W process{};
  process.dwSize = sizeof process;
  for (BOOL found = Process32FirstW(all, &process);
       found != 0 && process.th32ProcessID != GetCurrentProcessId();)
    found = Process32NextW(all, &process);
  CloseHandle(all);
  return process.cntThreads;
}

inline double cpu_microseconds() {
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
  return (static_cast<double>(kernel.dwLowDateTime) + user.dwLowDateTime) / 10;
}

#else

inline constexpr const char* cuda_library = "libcuda.so.1";
inline constexpr const char* gantry_library = "libgantry.so.1";

inline std::filesystem::path own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

inline void* find_symbol(const std::filesystem::path& library, const char* name) {
  void* opened = dlopen(library.c_str(), RTLD_NOW);
  return opened != nullptr ? dlsym(opened, name) : nullptr;
}

inline bool is_readable(void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{address, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

inline void set_variable(const std::filesystem::path& name, const std::filesystem::path& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

inline size_t thread_count() {
  return static_cast<size_t>(
      std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
}

inline double cpu_microseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (static_cast<double>(time.tv_sec) * 1e6) + (static_cast<double>(time.tv_nsec) / 1e3);
}

#endif

// The build folder that holds the running program.
inline std::filesystem::path build_folder() { return own_path().parent_path().parent_path(); }

} // namespace test
