#include "os/os.hpp"
#include "os/windows_handle.hpp"

#include <aclapi.h>
#include <algorithm>
#include <array>
#include <sddl.h>

namespace gantry::core::os {
namespace {

constexpr size_t max_transfer = size_t{1} << 30;

using Local = std::unique_ptr<void, decltype(&LocalFree)>;

// Others may replace or delete the file meanwhile.
HANDLE open_existing(const std::filesystem::path& path, DWORD access) {
  return CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                     nullptr, OPEN_EXISTING, 0, nullptr);
}

std::optional<BY_HANDLE_FILE_INFORMATION> facts_of(const Handle& file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileInformationByHandle(file.value, &facts) == 0) return std::nullopt;
  return facts;
}

uint64_t join(DWORD high, DWORD low) { return (uint64_t{high} << 32) | low; }

class User {
public:
  User() {
    DWORD size = 0;
    GetTokenInformation(GetCurrentProcessToken(), TokenUser, &token_, sizeof token_, &size);
  }
  User(const User&) = delete;
  User& operator=(const User&) = delete;
  ~User() = default;

  [[nodiscard]] bool owns(const Handle& file) const {
    PSID owner = nullptr;
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    const DWORD error = GetSecurityInfo(file.value, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION,
                                        &owner, nullptr, nullptr, nullptr, &descriptor);
    const Local held(descriptor, LocalFree);
    return error == ERROR_SUCCESS && owner != nullptr && EqualSid(owner, token_.user.User.Sid) != 0;
  }

  // A descriptor that gives this user everything, and inherits nothing.
  [[nodiscard]] Local sole_access() const {
    wchar_t* id = nullptr;
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    if (ConvertSidToStringSidW(token_.user.User.Sid, &id) != 0) {
      const Local held(id, LocalFree);
      const std::wstring text = std::wstring(L"O:") + id + L"D:P(A;OICI;FA;;;" + id + L")";
      ConvertStringSecurityDescriptorToSecurityDescriptorW(text.c_str(), SDDL_REVISION_1,
                                                           &descriptor, nullptr);
    }
    return {descriptor, LocalFree};
  }

private:
  struct {
    TOKEN_USER user;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> id;
  } token_{};
};

std::error_code write_new_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file;
  const std::error_code error = file.open(path, OutputFile::Mode::create);
  return error ? error : file.write(0, bytes);
}

} // namespace

struct OutputFile::Opened : Handle {
  using Handle::Handle;
};

OutputFile::OutputFile() = default;
OutputFile::~OutputFile() = default;

std::error_code OutputFile::open(const std::filesystem::path& path, Mode mode) {
  const Local access = User().sole_access();
  if (!access) return last_error();
  SECURITY_ATTRIBUTES attributes{sizeof attributes, access.get(), FALSE};
  HANDLE opened =
      CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, &attributes,
                  mode == Mode::create ? CREATE_NEW : OPEN_ALWAYS, 0, nullptr);
  if (opened == INVALID_HANDLE_VALUE)
    return GetLastError() == ERROR_SHARING_VIOLATION
               ? std::make_error_code(std::errc::device_or_resource_busy)
               : last_error();
  file_ = std::make_unique<Opened>(opened);
  return resize(0);
}

std::error_code OutputFile::write(uint64_t offset, std::string_view bytes) const {
  DWORD count = 0;
  for (size_t done = 0; done < bytes.size(); done += count) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset + done);
    place.OffsetHigh = static_cast<DWORD>((offset + done) >> 32);
    if (WriteFile(file_->value, &bytes[done],
                  static_cast<DWORD>(std::min(bytes.size() - done, max_transfer)), &count,
                  &place) == 0)
      return last_error();
  }
  return {};
}

std::error_code OutputFile::resize(uint64_t size) const {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
  return SetFileInformationByHandle(file_->value, FileEndOfFileInfo, &end, sizeof end) != 0
             ? std::error_code()
             : last_error();
}

std::optional<FileIdentity> file_identity(const std::filesystem::path& path) {
  const auto facts = facts_of(Handle(open_existing(path, 0)));
  if (!facts) return std::nullopt;
  return FileIdentity(facts->dwVolumeSerialNumber,
                      join(facts->nFileIndexHigh, facts->nFileIndexLow));
}

std::string file_stamp(const std::filesystem::path& path) {
  const auto facts = facts_of(Handle(open_existing(path, 0)));
  if (!facts) return {};
  const DWORD stamp[] = {facts->nFileSizeHigh, facts->nFileSizeLow,
                         facts->ftLastWriteTime.dwHighDateTime,
                         facts->ftLastWriteTime.dwLowDateTime};
  return {reinterpret_cast<const char*>(stamp), sizeof stamp};
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Handle file(open_existing(path, GENERIC_READ));
  const auto facts = facts_of(file);
  if (!facts) return;
  const Handle mapping(CreateFileMappingW(file.value, nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (const void* data = MapViewOfFile(mapping.value, FILE_MAP_READ, 0, 0, 0))
    bytes_ = {static_cast<const char*>(data), join(facts->nFileSizeHigh, facts->nFileSizeLow)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
}

std::filesystem::path cache_folder() {
  const std::filesystem::path own = path_of(environment("LOCALAPPDATA"));
  return is_full_path(own) ? own : "";
}

// Each file has its own access list, so the folder needs none.
std::error_code make_private_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  return error;
}

std::error_code write_private_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::wstring draft = path.native() + L"." + std::to_wstring(GetCurrentThreadId());
  std::error_code error = write_new_file(draft, bytes);
  if (!error && MoveFileExW(draft.c_str(), path.c_str(), MOVEFILE_REPLACE_EXISTING) == 0)
    error = last_error();
  if (error) DeleteFileW(draft.c_str());
  return error;
}

std::optional<std::string> read_private_file(const std::filesystem::path& path, uint64_t max_size) {
  const Handle file(open_existing(path, GENERIC_READ));
  const auto facts = facts_of(file);
  const uint64_t size = facts ? join(facts->nFileSizeHigh, facts->nFileSizeLow) : 0;
  if (!facts || size > max_size || !User().owns(file)) return std::nullopt;
  std::string bytes(size, '\0');
  DWORD count = 0;
  for (size_t done = 0; done < size; done += count)
    if (ReadFile(file.value, &bytes[done], static_cast<DWORD>(std::min(size - done, max_transfer)),
                 &count, nullptr) == 0 ||
        count == 0)
      return std::nullopt;
  return bytes;
}

} // namespace gantry::core::os
