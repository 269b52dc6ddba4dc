#include "os.hpp"

#include <dlfcn.h>
#include <fstream>
#include <map>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace gantry::host::os {
namespace {

void* map(size_t size, int flags) {
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

Failure failure_of(const std::string& call) {
  const int code = errno;
  return {GANTRY_ERROR_OUT_OF_HOST_MEMORY, code,
          call + " failed: " + std::system_category().message(code)};
}

// The system's loader knows a library by its path.
bool is_taken(const std::string& path) {
  void* other = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (other != nullptr) dlclose(other);
  return other != nullptr;
}

} // namespace

void* map_memory(size_t size) {
  // Smaller blocks are often slabs that are barely touched.
  constexpr size_t min_huge_block = size_t{4} << 20;
  void* block = map(size, 0);
  if (block != nullptr && size >= min_huge_block) madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void* map_memory_at(void* address, size_t size) {
  // Only a hint, which is taken if the range is free. Sanitizers end a process that insists.
  void* block = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == address) return block;
  if (block == MAP_FAILED) return nullptr;
  munmap(block, size);
  errno = EEXIST;
  return nullptr;
}

void* map_stacks(size_t count, size_t size) {
  constexpr int install_guard = 102; // MADV_GUARD_INSTALL, which needs no mapping of its own.
  auto* base = static_cast<std::byte*>(map(count * size, MAP_NORESERVE | MAP_STACK));
  if (base == nullptr) return nullptr;
  madvise(base, count * size, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < count; ++i) madvise(base + (i * size), page_size, install_guard);
  return base;
}

void unmap(void* memory, size_t size) { munmap(memory, size); }

int64_t last_error() { return errno; }

Machine describe_machine() {
  // The first processor's entry only: the kernel makes the file as it is read.
  std::map<std::string, std::string> fields;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();)
    if (const size_t colon = line.find(": "); colon != std::string::npos)
      fields[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  utsname system{};
  uname(&system);
  return {fields["model name"], fields["vendor_id"],
          std::string(system.sysname) + " " + system.release,
          std::strtoull(fields["cpu MHz"].c_str(), nullptr, 10),
          static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_size};
}

unsigned best_variant() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return GANTRY_HOST_BASELINE;
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd")
             ? GANTRY_HOST_AVX512
             : GANTRY_HOST_AVX2;
}

// The system's loader takes only files, so the image becomes one in memory.
Failure Library::load(std::string_view bytes) {
  // Other code in the process may have loaded a library through the same number, and closed it.
  do {
    file_ = memfd_create("gantry-kernels", MFD_CLOEXEC);
    if (file_ < 0) return failure_of("memfd_create");
    path_ = "/proc/self/fd/" + std::to_string(file_);
  } while (is_taken(path_));

  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = write(file_, &bytes[done], bytes.size() - done);
    if (written < 0) return failure_of("writing the image");
    done += static_cast<size_t>(written);
  }
  library_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
  return library_ != nullptr ? Failure() : Failure{GANTRY_ERROR_INVALID_IMAGE, 0, dlerror()};
}

Library::~Library() {
  if (library_ != nullptr) dlclose(library_);
  // If the library stays loaded, so must the path stay taken.
  if (file_ >= 0 && !is_taken(path_)) close(file_);
}

void* Library::find(const std::string& symbol) const { return dlsym(library_, symbol.c_str()); }

} // namespace gantry::host::os
