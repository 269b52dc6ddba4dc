// LLVM's container, which holds one image. LLVM's own reader would bring its IR library along.
#include "images/containers/containers.hpp"

namespace gantry::core {
namespace {

constexpr uint32_t known_version = 1;
constexpr size_t max_label_size = 200;

struct Header {
  uint32_t magic, version;
  uint64_t size, entry_offset, entry_size;
};

struct Entry {
  uint16_t image_kind, offload_kind;
  uint32_t flags;
  uint64_t strings_offset, string_count;
  uint64_t image_offset, image_size;
};

struct StringPair {
  uint64_t key_offset, value_offset;
};

Label label_of(std::string_view binary, const Entry& entry) {
  Label label;
  StringPair pair{};
  const auto read = [&]<size_t Size>(const char (&key)[Size], std::string_view& value) {
    if (holds_range(binary, pair.key_offset, Size) &&
        std::memcmp(&binary[pair.key_offset], key, Size) == 0 && pair.value_offset < binary.size())
      value = binary.substr(pair.value_offset, max_label_size);
  };
  for (uint64_t index = 0; index < entry.string_count; ++index) {
    read_at(binary, entry.strings_offset + (index * sizeof pair), pair);
    read("triple", label.triple);
    read("arch", label.processor);
  }
  return label;
}

} // namespace

Status read_offload_binary(std::string_view bytes, Bundle& bundle, uint64_t& length) {
  Header header{};
  if (!read_at(bytes, 0, header) || header.size > bytes.size())
    return fail(GANTRY_ERROR_INVALID_IMAGE, "the offload binary is truncated at image {}",
                bundle.images.size());
  if (header.version != known_version)
    return fail(GANTRY_ERROR_INCOMPATIBLE_IMAGE, "the offload binary has version {}, not {}",
                header.version, known_version);
  const std::string_view binary = bytes.substr(0, header.size);
  Entry entry{};
  if (!read_at(binary, header.entry_offset, entry) ||
      !holds_range(binary, entry.image_offset, entry.image_size) ||
      entry.string_count > UINT32_MAX ||
      !holds_range(binary, entry.strings_offset, entry.string_count * sizeof(StringPair)))
    return fail(GANTRY_ERROR_INVALID_IMAGE, "the offload binary is inconsistent at image {}",
                bundle.images.size());
  length = binary.size();
  return bundle.add(binary.substr(entry.image_offset, entry.image_size), label_of(binary, entry));
}

} // namespace gantry::core
