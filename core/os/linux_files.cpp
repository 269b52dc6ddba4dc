#include "os/linux_descriptor.hpp"
#include "os/os.hpp"

#include <cstdlib>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <utility>

namespace gantry::core::os {
namespace {

// Without waiting, since it may be a pipe.
int open_to_read(const std::filesystem::path& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

} // namespace

std::error_code Descriptor::write_all(std::string_view bytes, uint64_t offset) const {
  // Writing past this limit would end the process.
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur)
    return std::make_error_code(std::errc::file_too_large);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(number, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return last_error();
    if (count > 0) done += static_cast<size_t>(count);
  }
  return {};
}

std::error_code Descriptor::read_all(std::string& bytes) const {
  struct stat status{};
  if (fstat(number, &status) != 0) return last_error();
  bytes.resize(static_cast<size_t>(status.st_size));
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(number, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count < 0 && errno != EINTR) return last_error();
    if (count == 0) bytes.resize(done);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return {};
}

struct OutputFile::Opened : Descriptor {
  using Descriptor::Descriptor;
};

OutputFile::OutputFile() = default;
OutputFile::~OutputFile() = default;

std::error_code OutputFile::open(const std::filesystem::path& path, Mode mode) {
  const int flags =
      O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (mode == Mode::create ? O_EXCL : 0);
  file_ = std::make_unique<Opened>(::open(path.c_str(), flags, S_IRUSR | S_IWUSR));
  if (file_->number < 0) return last_error();
  if (flock(file_->number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return std::make_error_code(std::errc::device_or_resource_busy);
  return resize(0);
}

std::error_code OutputFile::write(uint64_t offset, std::string_view bytes) const {
  return file_->write_all(bytes, offset);
}

// A device, such as /dev/null, has no size.
std::error_code OutputFile::resize(uint64_t size) const {
  return ftruncate(file_->number, static_cast<off_t>(size)) == 0 || errno == EINVAL
             ? std::error_code()
             : last_error();
}

std::optional<FileIdentity> file_identity(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

// Not the inode, so that machines with the same packages can share a home folder.
std::string file_stamp(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  const int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  return {reinterpret_cast<const char*>(stamp), sizeof stamp};
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file(open_to_read(path));
  struct stat status{};
  if (file.number < 0 || fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode)) return;
  const auto size = static_cast<size_t>(status.st_size);
  const void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
  if (data != MAP_FAILED) bytes_ = {static_cast<const char*>(data), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

std::filesystem::path cache_folder() {
  if (std::filesystem::path own = environment("XDG_CACHE_HOME"); own.is_absolute()) return own;
  const std::filesystem::path home = environment("HOME");
  // sudo may keep the caller's home, where root's folders would then be in the way.
  struct stat status{};
  if (stat(home.c_str(), &status) != 0 || status.st_uid != geteuid()) return {};
  return home / ".cache";
}

std::error_code make_private_folder(const std::filesystem::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return {};
  if (errno != ENOENT || !path.has_relative_path()) return last_error();
  if (const std::error_code error = make_private_folder(path.parent_path())) return error;
  return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST ? std::error_code() : last_error();
}

std::error_code write_private_file(const std::filesystem::path& path, std::string_view bytes) {
  std::string draft = path.native() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.number < 0) return last_error();
  std::error_code error = file.write_all(bytes);
  if (!error && rename(draft.c_str(), path.c_str()) != 0) error = last_error();
  if (error) unlink(draft.c_str());
  return error;
}

std::optional<std::string> read_private_file(const std::filesystem::path& path, uint64_t max_size) {
  const Descriptor file(open_to_read(path));
  struct stat status{};
  std::string bytes;
  if (file.number < 0 || fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
      std::cmp_greater(status.st_size, max_size) || file.read_all(bytes))
    return std::nullopt;
  return bytes;
}

} // namespace gantry::core::os
