#include "os/os.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <thread>
#include <unistd.h>

namespace gantry::core::os {
namespace {

// The process's processors are its main thread's: other threads are often pinned to just one.
struct Affinity {
  std::array<cpu_set_t, 8> sets{};
  bool known = sched_getaffinity(getpid(), sizeof sets, sets.data()) == 0;
};

uint64_t pages(int name) {
  return static_cast<uint64_t>(sysconf(name)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

} // namespace

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string text_of(const std::filesystem::path& path) { return path; }
std::string text_of(std::error_code error) { return error.message(); }
std::filesystem::path path_of(std::string_view text) { return text; }

bool is_full_path(const std::filesystem::path& path) { return path.is_absolute(); }

// A privileged process cannot trust that its standard error is one.
std::vector<std::string> ignored_settings() { return {}; }

std::vector<std::filesystem::path> vendor_plugin_folders() { return {GANTRY_VENDOR_PLUGIN_FOLDER}; }

void stay_loaded() {} // The linker has seen to it.

std::filesystem::path own_folder() {
  Dl_info symbol{};
  void* library = nullptr;
  std::array<char, PATH_MAX> origin{};
  // The origin is absolute, so it holds after a change of directory.
  if (dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, &library, RTLD_DL_LINKMAP) != 0)
    dlinfo(library, RTLD_DI_ORIGIN, origin.data());
  std::error_code error;
  const auto file = std::filesystem::path(symbol.dli_fname).filename();
  return std::filesystem::canonical(origin.data() / file, error).parent_path();
}

void* open_library(const std::filesystem::path& path, std::string& error) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) error = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

uint32_t process_number() { return static_cast<uint32_t>(getpid()); }

uint32_t processor_count() {
  const Affinity affinity;
  return static_cast<uint32_t>(
      std::max(1, CPU_COUNT_S(sizeof affinity.sets, affinity.sets.data())));
}

uint64_t physical_memory() { return pages(_SC_PHYS_PAGES); }
uint64_t free_physical_memory() { return pages(_SC_AVPHYS_PAGES); }

bool is_readable(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

void prepare_thread(const char* name) {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
  prctl(PR_SET_NAME, name);
  if (const Affinity affinity; affinity.known)
    sched_setaffinity(0, sizeof affinity.sets, affinity.sets.data());
}

void sharpen_timer() { prctl(PR_SET_TIMERSLACK, 1000UL); }

void sleep(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

void call_in_forked_child(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

} // namespace gantry::core::os
