// clang's container, as HIP uses it: a table of named entries, perhaps compressed as a whole.
#include "images/containers/containers.hpp"

#include <algorithm>

namespace gantry::core {
namespace {

struct Entry {
  uint64_t offset, size, id_size; // The ID follows.
};

struct CompressedHeader {
  static constexpr uint16_t newest_version = 3;
  static constexpr uint16_t zlib = 0, zstd = 1;

  uint32_t magic;
  uint16_t version, method;
};

Status truncated(std::string_view bytes) {
  return fail(GANTRY_ERROR_INVALID_IMAGE, "the offload bundle is truncated: it has only {} bytes",
              bytes.size());
}

} // namespace

Status add_bundle_entry(std::string_view id, std::string_view contents, Bundle& bundle) {
  // The host's entry is mostly a placeholder.
  if (id.starts_with("host-") && contents.size() <= 1) return GANTRY_OK;
  std::string_view triple = id.substr(id.find('-') + 1);
  size_t end = 0;
  for (int part = 0; part < 4 && end < triple.size(); ++part) end = triple.find('-', end + 1);
  triple = triple.substr(0, end);
  return bundle.add(contents, {triple.substr(0, triple.find_last_not_of('-') + 1), {}});
}

Status read_offload_bundle(std::string_view bytes, Bundle& bundle, uint64_t& length) {
  uint64_t count = 0;
  uint64_t at = offload_bundle_magic.size();
  if (!read_at(bytes, at, count)) return truncated(bytes);
  length = at += sizeof count;
  uint64_t total = 0;
  for (Entry entry{}; count != 0; --count, at += sizeof entry + entry.id_size) {
    if (!read_at(bytes, at, entry) || !holds_range(bytes, at + sizeof entry, entry.id_size) ||
        (entry.size != 0 && !holds_range(bytes, entry.offset, entry.size)))
      return truncated(bytes);
    const std::string_view contents = entry.size != 0 ? bytes.substr(entry.offset, entry.size) : "";
    length = std::max({length, at + sizeof entry + entry.id_size,
                       entry.size != 0 ? entry.offset + entry.size : 0});
    if ((total += entry.size) > length) return reject_overlap();
    GANTRY_TRY(add_bundle_entry(bytes.substr(at + sizeof entry, entry.id_size), contents, bundle));
  }
  return GANTRY_OK;
}

// The header goes on with its own size (from version 2), the unpacked size and a hash. The sizes
// have 32 bits, or from version 3 on 64.
Status read_compressed_bundle(std::string_view bytes, Bundle& bundle, uint64_t& length) {
  CompressedHeader header{};
  if (!read_at(bytes, 0, header)) return truncated(bytes);
  if (header.version == 0 || header.version > CompressedHeader::newest_version ||
      header.method > CompressedHeader::zstd)
    return fail(GANTRY_ERROR_INCOMPATIBLE_IMAGE,
                "the compressed bundle has version {} and method {}; versions 1 to {} and methods "
                "0 and 1 are known",
                header.version, header.method, CompressedHeader::newest_version);
  uint64_t at = sizeof header;
  const auto next_size = [&] {
    const size_t width = header.version < 3 ? 4 : 8;
    uint64_t size = 0;
    if (holds_range(bytes, at, width)) std::memcpy(&size, bytes.data() + at, width);
    at += width;
    return size;
  };
  length = header.version == 1 ? bytes.size() : next_size();
  const uint64_t unpacked_size = next_size();
  at += sizeof(uint64_t);
  if (length > bytes.size() || length < at) return truncated(bytes);
  return bundle.add_compressed(header.method == CompressedHeader::zlib ? Compression::zlib
                                                                       : Compression::zstd,
                               bytes.substr(at, length - at), unpacked_size);
}

} // namespace gantry::core
