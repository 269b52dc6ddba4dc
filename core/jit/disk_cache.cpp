// An entry is one file, which appears whole by being renamed. So there are no locks, and a checksum
// catches what a crash or a bad disk leaves.
#include "jit/disk_cache.hpp"

#include "images/bytes.hpp"
#include "support/log.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <map>

namespace gantry::core {
namespace {

namespace fs = std::filesystem;

// The folder may be one that holds other things too, and only files with this in their name go.
constexpr std::string_view suffix = ".gantry-cache";
// Each store lists the folder.
constexpr size_t max_entries = 4096;

// Then come the paths of the files that it depends on, and the value.
struct Header {
  uint64_t checksum; // Of the key, the value and those files' stamps.
  uint64_t files_size;
};

uint64_t checksum(const CacheKey& key, std::string_view files, std::string_view value) {
  CacheKey all = key;
  all.add(value).add(files);
  for (const llvm::StringRef path : llvm::split(files, '\0'))
    all.add(os::file_stamp(os::path_of(path)));
  return llvm::xxh3_64bits(all.name());
}

} // namespace

CacheKey& CacheKey::add(std::string_view part) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(part));
  hashes_.append(reinterpret_cast<const char*>(&hash), sizeof hash);
  return *this;
}

std::string CacheKey::name() const {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(hashes_));
  return text("{:016x}{:016x}{}", hash.high64, hash.low64, suffix);
}

Status DiskCache::configure() {
  folder_ = os::path_of(os::environment("GANTRY_CACHE_DIR"));
  if (const fs::path base = os::cache_folder(); folder_.empty() && !base.empty())
    folder_ = base / "gantry";
  // The application may change its directory later.
  if (std::error_code error; !folder_.empty() && !os::is_full_path(folder_))
    folder_ = fs::absolute(folder_, error);
  const std::string size = os::environment("GANTRY_CACHE_MIB");
  if (size.empty()) return GANTRY_OK;
  uint32_t mebibytes = 0;
  if (llvm::StringRef(size).trim().getAsInteger(10, mebibytes))
    return fail(GANTRY_ERROR_INVALID_VALUE, "GANTRY_CACHE_MIB is '{}', not a number of MiB", size);
  limit_ = uint64_t{mebibytes} << 20;
  return GANTRY_OK;
}

std::optional<std::string> DiskCache::find(const CacheKey& key) const {
  if (!is_on()) return std::nullopt;
  const fs::path path = folder_ / key.name();
  std::optional<std::string> entry = os::read_private_file(path, limit_);
  if (!entry) return std::nullopt;
  const std::string_view bytes = *entry;
  Header header{};
  if (!read_at(bytes, 0, header) || !holds_range(bytes, sizeof header, header.files_size) ||
      header.checksum != checksum(key, bytes.substr(sizeof header, header.files_size),
                                  bytes.substr(sizeof header + header.files_size))) {
    log(GANTRY_LOG_INFO, "{} is damaged or out of date", os::text_of(path));
    return std::nullopt;
  }
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  entry->erase(0, sizeof header + header.files_size);
  return entry;
}

void DiskCache::store(const CacheKey& key, std::string_view value, std::string_view files) const {
  const uint64_t size = sizeof(Header) + files.size() + value.size();
  if (!is_on() || size > limit_) return;
  const Header header{checksum(key, files, value), files.size()};
  std::string entry(reinterpret_cast<const char*>(&header), sizeof header);
  entry.append(files).append(value);
  std::error_code error = os::make_private_folder(folder_);
  if (!error) error = os::write_private_file(folder_ / key.name(), entry);
  if (error)
    log(GANTRY_LOG_WARNING, "cannot cache in {}: {}", os::text_of(folder_), os::text_of(error));
  trim();
}

void DiskCache::erase(const CacheKey& key) const {
  std::error_code ignored;
  fs::remove(folder_ / key.name(), ignored);
}

// Drops what was used longest ago, which in time includes what a killed process left half written.
void DiskCache::trim() const {
  uint64_t size = 0;
  std::multimap<fs::file_time_type, std::pair<fs::path, uint64_t>> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder_, error), end; !error && each != end;
       each.increment(error)) {
    if (os::text_of(each->path().filename()).find(suffix) == std::string::npos) continue;
    std::error_code gone;
    const uint64_t bytes = each->file_size(gone);
    if (gone) continue;
    entries.emplace(each->last_write_time(gone), std::pair(each->path(), bytes));
    size += bytes;
  }
  for (auto oldest = entries.begin();
       oldest != entries.end() && (size > limit_ || entries.size() > max_entries);
       oldest = entries.erase(oldest)) {
    fs::remove(oldest->second.first, error);
    size -= oldest->second.second;
  }
}

} // namespace gantry::core
