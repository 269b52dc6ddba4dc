#include "os.hpp"

#include <gantry/plugin_os.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <intrin.h>

namespace gantry::host::os {
namespace {

using File = std::unique_ptr<void, decltype(&CloseHandle)>;

File open_file(const std::wstring& path, DWORD access, DWORD sharing, DWORD creation) {
  HANDLE file = CreateFileW(path.c_str(), access, sharing, nullptr, creation,
                            FILE_ATTRIBUTE_TEMPORARY, nullptr);
  return {file == INVALID_HANDLE_VALUE ? nullptr : file, CloseHandle};
}

Failure failure_of(const std::wstring& path) {
  const DWORD code = GetLastError();
  return {GANTRY_ERROR_OUT_OF_HOST_MEMORY, code,
          "cannot write " + kit::os::to_utf8(path) + ": " + kit::os::text_of_error(code)};
}

// The user's is named by the environment, which an elevated process ignores.
std::wstring temporary_folder() {
  TOKEN_ELEVATION elevation{1};
  DWORD size = 0;
  GetTokenInformation(GetCurrentProcessToken(), TokenElevation, &elevation, sizeof elevation,
                      &size);
  std::array<wchar_t, MAX_PATH + 1> path{};
  if (elevation.TokenIsElevated == 0 && GetTempPathW(MAX_PATH + 1, path.data()) != 0)
    return path.data();
  GetSystemWindowsDirectoryW(path.data(), MAX_PATH + 1);
  return std::wstring(path.data()) + L"\\Temp\\";
}

// There, a return on another stack ends the process.
bool has_strict_shadow_stacks() {
  constexpr auto shadow_stack_policy = static_cast<PROCESS_MITIGATION_POLICY>(15);
  constexpr DWORD strict = 1 << 4;
  DWORD flags = 0;
  GetProcessMitigationPolicy(GetCurrentProcess(), shadow_stack_policy, &flags, sizeof flags);
  return (flags & strict) != 0;
}

// A loaded DLL cannot be deleted. So a process that ends with a program loaded leaves its file
// behind, and the first load of a later one removes it.
std::wstring new_path() {
  static std::atomic<uint64_t> count{0};
  const std::wstring temporary = temporary_folder();
  const std::wstring start = temporary + L"gantry-kernels-";
  const uint64_t number = count++;
  WIN32_FIND_DATAW found{};
  HANDLE search =
      number == 0 ? FindFirstFileW((start + L"*.dll").c_str(), &found) : INVALID_HANDLE_VALUE;
  if (search != INVALID_HANDLE_VALUE) {
    do DeleteFileW((temporary + found.cFileName).c_str());
    while (FindNextFileW(search, &found) != 0);
    FindClose(search);
  }
  // The address sets apart copies of this code in one process.
  return start + std::to_wstring(GetCurrentProcessId()) + L"-" +
         std::to_wstring(reinterpret_cast<uintptr_t>(&count) / page_size) + L"-" +
         std::to_wstring(number) + L".dll";
}

bool holds(HANDLE file, std::string_view bytes) {
  std::string contents(bytes.size() + 1, '\0');
  DWORD size = 0;
  ReadFile(file, contents.data(), static_cast<DWORD>(contents.size()), &size, nullptr);
  return std::string_view(contents).substr(0, size) == bytes;
}

// Without links, which could be made to lead elsewhere. Empty on some RAM disks.
std::wstring true_path(HANDLE file) {
  std::wstring path(GetFinalPathNameByHandleW(file, nullptr, 0, 0), L'\0');
  path.resize(GetFinalPathNameByHandleW(file, path.data(), static_cast<DWORD>(path.size()), 0));
  return path;
}

template <class Value> Value machine_value(const wchar_t* key, const wchar_t* name) {
  Value value{};
  DWORD size = sizeof value;
  RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ | RRF_RT_REG_DWORD, nullptr, &value,
               &size);
  return value;
}

std::string machine_text(const wchar_t* key, const wchar_t* name) {
  const auto text = kit::os::to_utf8(machine_value<std::array<wchar_t, 256>>(key, name).data());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Four registers. A virtual machine traps the instruction, so each leaf is read once.
std::array<int, 4> processor_leaf(int leaf) {
  std::array<int, 4> words{};
  __cpuidex(words.data(), leaf, 0);
  return words;
}

bool has_bits(int word, std::initializer_list<int> bits) {
  return std::ranges::all_of(bits, [&](int bit) { return ((word >> bit) & 1) != 0; });
}

} // namespace

void* map_memory(size_t size) { return map_memory_at(nullptr, size); }

void* map_memory_at(void* address, size_t size) {
  return VirtualAlloc(address, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void* map_stacks(size_t count, size_t size) {
  auto* base =
      static_cast<std::byte*>(VirtualAlloc(nullptr, count * size, MEM_RESERVE, PAGE_READWRITE));
  for (size_t i = 1; base != nullptr && i <= count; ++i) {
    std::byte* guard = base + (i * size) - (3 * page_size);
    if (VirtualAlloc(guard, page_size, MEM_COMMIT, PAGE_READWRITE | PAGE_GUARD) != nullptr &&
        VirtualAlloc(guard + page_size, 2 * page_size, MEM_COMMIT, PAGE_READWRITE) != nullptr)
      continue;
    unmap(base, 0);
    return nullptr;
  }
  return base;
}

void unmap(void* memory, size_t /*size*/) { VirtualFree(memory, 0, MEM_RELEASE); }

int64_t last_error() { return GetLastError(); }

Machine describe_machine() {
  constexpr const wchar_t* processor = LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)";
  constexpr const wchar_t* system = LR"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)";
  MEMORYSTATUSEX memory{};
  memory.dwLength = sizeof memory;
  GlobalMemoryStatusEx(&memory);
  return {machine_text(processor, L"ProcessorNameString"),
          machine_text(processor, L"VendorIdentifier"),
          "Windows build " + machine_text(system, L"CurrentBuildNumber"),
          machine_value<DWORD>(processor, L"~MHz"), memory.ullTotalPhys};
}

unsigned best_variant() {
  constexpr int fma = 12;
  constexpr int avx2 = 5;
  constexpr int bmi2 = 8;
  const std::initializer_list<int> avx512_f_dq_cd_bw_vl = {16, 17, 28, 30, 31};
  constexpr DWORD64 saves_avx = 0x04;
  constexpr DWORD64 saves_avx512 = 0xe0;
  const DWORD64 saved = GetEnabledXStateFeatures();
  static const int features = processor_leaf(1)[2];
  static const int extended_features = processor_leaf(7)[1];
  if ((saved & saves_avx) == 0 || !has_bits(features, {fma}) ||
      !has_bits(extended_features, {avx2, bmi2}))
    return GANTRY_HOST_BASELINE;
  return (saved & saves_avx512) == saves_avx512 && has_bits(extended_features, avx512_f_dq_cd_bw_vl)
             ? GANTRY_HOST_AVX512
             : GANTRY_HOST_AVX2;
}

// The system's loader takes only files that nobody has open for writing. Between the writing and
// the lock another process may remove or change this one, so it is read back.
Failure Library::load(std::string_view bytes) {
  if (has_strict_shadow_stacks())
    return {GANTRY_ERROR_UNSUPPORTED, 0, "host kernels cannot run with strict shadow stacks"};
  for (int tries = 0; tries < 8 && file_ == nullptr; ++tries) {
    if (!path_.empty()) DeleteFileW(path_.c_str());
    path_ = new_path();
    File file = open_file(path_, GENERIC_WRITE, 0, CREATE_NEW);
    if (!file && GetLastError() == ERROR_FILE_EXISTS) continue;
    DWORD written = 0;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
    if (!file || WriteFile(file.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &written,
                           nullptr) == 0)
      return failure_of(path_);
    file.reset();
    file = open_file(path_, GENERIC_READ, FILE_SHARE_READ, OPEN_EXISTING);
    if (file && holds(file.get(), bytes)) file_ = file.release();
  }
  if (file_ == nullptr) return failure_of(path_);
  std::string error;
  const std::wstring resolved = true_path(file_);
  library_ = kit::os::load_quietly(resolved.empty() ? path_ : resolved,
                                   LOAD_LIBRARY_SEARCH_SYSTEM32, error);
  if (library_ != nullptr) return {};
  return {GANTRY_ERROR_INVALID_IMAGE, 0, "the DLL cannot be loaded: " + error};
}

Library::~Library() {
  if (library_ != nullptr) FreeLibrary(static_cast<HMODULE>(library_));
  if (file_ != nullptr) CloseHandle(file_);
  if (!path_.empty()) DeleteFileW(path_.c_str());
}

void* Library::find(const std::string& symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library_), symbol.c_str()));
}

} // namespace gantry::host::os
