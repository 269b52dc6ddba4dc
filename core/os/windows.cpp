#include "os/os.hpp"
#include "os/windows_handle.hpp"

#include <algorithm>
#include <bit>

extern "C" __declspec(dllimport) BOOLEAN NTAPI RtlDllShutdownInProgress();

namespace gantry::core::os {
namespace {

// Longer than any path or variable can be.
constexpr DWORD max_text_size = 32768;

HMODULE own_library(DWORD flag) {
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flag,
                     reinterpret_cast<const wchar_t*>(&own_library), &library);
  return library;
}

// Not error_code's message, which is in the application's code page.
std::string text_of_error(DWORD code) {
  std::wstring text(512, L'\0');
  text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                             code, 0, text.data(), static_cast<DWORD>(text.size()), nullptr));
  text.erase(text.find_last_not_of(L".\r\n") + 1);
  return text_of(text) + " (error " + std::to_string(code) + ")";
}

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status;
}

} // namespace

std::string text_of(const std::filesystem::path& path) {
  const std::wstring& wide = path.native();
  std::string text(3 * wide.size(), '\0');
  text.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                          static_cast<int>(text.size()), nullptr, nullptr)));
  return text;
}

std::string text_of(std::error_code error) {
  return error.category() == std::system_category()
             ? text_of_error(static_cast<DWORD>(error.value()))
             : error.message();
}

std::filesystem::path path_of(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
  const int count = MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size);
  return wide.substr(0, static_cast<size_t>(count));
}

// MinGW's library takes neither \\server\share nor \\?\C: for a root.
bool is_full_path(const std::filesystem::path& path) {
  return path.is_absolute() ||
         (path.native().size() > 2 && path.native().find_first_not_of(L"\\/") == 2);
}

std::filesystem::path own_folder() {
  const auto path = std::make_unique_for_overwrite<wchar_t[]>(max_text_size);
  const DWORD size = GetModuleFileNameW(own_library(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT),
                                        path.get(), max_text_size);
  return std::filesystem::path(std::wstring(path.get(), size)).parent_path();
}

void stay_loaded() { own_library(GET_MODULE_HANDLE_EX_FLAG_PIN); }

// Its dependencies come from its own folder, the application's or the system's, and never from the
// current directory or the search path.
void* open_library(const std::filesystem::path& path, std::string& error) {
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
  const DWORD beside = is_full_path(path) ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0;
  HMODULE library = LoadLibraryExW(std::filesystem::path(path).make_preferred().c_str(), nullptr,
                                   LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside);
  if (library == nullptr) error = text_of_error(GetLastError());
  SetThreadErrorMode(mode, nullptr);
  return library;
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

uint32_t process_number() { return GetCurrentProcessId(); }

// A process that spans several groups of processors has no one mask.
uint32_t processor_count() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own == 0 ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)
                  : static_cast<uint32_t>(std::popcount(own));
}

uint64_t physical_memory() { return memory_status().ullTotalPhys; }
uint64_t free_physical_memory() { return memory_status().ullAvailPhys; }

bool is_readable(const void* address) {
  MEMORY_BASIC_INFORMATION region{};
  return VirtualQuery(address, &region, sizeof region) != 0 && region.State == MEM_COMMIT &&
         (region.Protect & (PAGE_NOACCESS | PAGE_GUARD)) == 0;
}

void prepare_thread(const char* name) {
  using Describe = HRESULT(WINAPI*)(HANDLE, const wchar_t*);
  // MinGW's import libraries lack it.
  if (void* found = find_symbol(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription"))
    reinterpret_cast<Describe>(found)(GetCurrentThread(), path_of(name).c_str());
}

void sharpen_timer() {}

// Sleep itself rounds up to a tick of 15.6 ms.
void sleep(std::chrono::nanoseconds time) {
  constexpr DWORD high_resolution = 2;
  const Handle timer(CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS));
  LARGE_INTEGER due{};
  due.QuadPart = -std::max<int64_t>(1, time.count() / 100);
  if (SetWaitableTimer(timer.value, &due, 0, nullptr, nullptr, FALSE) != 0)
    WaitForSingleObject(timer.value, INFINITE);
  else Sleep(1);
}

bool is_process_ending() { return RtlDllShutdownInProgress() != 0; }

void call_in_forked_child(void (* /*function*/)()) {}

} // namespace gantry::core::os
