#include "images/bundle.hpp"

#include "images/containers/containers.hpp"

#include <algorithm>

namespace gantry::core {
namespace {

struct Reader {
  Container container;
  std::string_view magic;
  Status (*read)(std::string_view bytes, Bundle& bundle, uint64_t& length);
};

constexpr Reader readers[] = {
    {Container::offload_binary, "\x10\xff\x10\xad", read_offload_binary},
    {Container::fatbin, "\x50\xed\x55\xba", read_fatbin},
    {Container::offload_bundle, offload_bundle_magic, read_offload_bundle},
    {Container::compressed_bundle, "CCOB", read_compressed_bundle}};

const Reader* reader_for(std::string_view bytes) {
  for (const Reader& reader : readers)
    if (has_magic(bytes, reader.magic.data())) // NOLINT(bugprone-suspicious-stringview-data-usage)
      return reader.magic.size() == 4 || bytes.starts_with(reader.magic) ? &reader : nullptr;
  return nullptr;
}

} // namespace

Status Bundle::open(std::string_view bytes) {
  if (bytes.empty()) return fail(GANTRY_ERROR_INVALID_IMAGE, "the image is empty");
  images.reserve(64);
  // A host image inside a container is code, whatever sections it has.
  GANTRY_TRY(read_host_file(bytes, *this));
  if (images.empty()) GANTRY_TRY(add(bytes));
  if (images.empty()) return fail(GANTRY_ERROR_INVALID_IMAGE, "the container holds no image");
  return images[0].containers == 0 ? images[0].identify() : GANTRY_OK;
}

std::string Bundle::containers_of(const Image& image) {
  constexpr std::array names = {
      "offload-binary", "fatbin", "offload-bundle", "compressed-bundle", "oneapi-elf", "elf", "pe"};
  std::string path;
  for (unsigned level = max_depth; level-- != 0;)
    if (const uint32_t kind =
            (image.containers >> (level * bits_per_level)) % (1U << bits_per_level))
      append(path, "/", names[kind - 1]);
  return path;
}

Status Bundle::add(std::string_view bytes, const Label& label) {
  if (reader_for(bytes) == nullptr) {
    const size_t count = images.size();
    if (may_be_oneapi_elf(bytes)) GANTRY_TRY(read_oneapi_elf(bytes, label, *this));
    if (images.size() == count) add_image(bytes, recognise(bytes)).label = label;
    return GANTRY_OK;
  }
  // Linkers join containers end to end, with padding.
  for (uint64_t at = 0; at < bytes.size(); at = bytes.find_first_not_of('\0', at)) {
    const std::string_view rest = bytes.substr(at);
    const Reader* reader = reader_for(rest);
    if (reader == nullptr)
      return fail(GANTRY_ERROR_INVALID_IMAGE,
                  "it is truncated or inconsistent: no container starts at byte {}", at);
    uint64_t length = 0;
    GANTRY_TRY(inside(reader->container, [&] { return reader->read(rest, *this, length); }));
    at += length;
  }
  return GANTRY_OK;
}

Image& Bundle::add_image(std::string_view bytes, Format format) {
  Image& image = images.emplace_back();
  image.bytes = bytes;
  image.format = format;
  image.containers = path_;
  return image;
}

Status Bundle::add_compressed(Compression compression, std::string_view packed, uint64_t size) {
  if (size > room)
    return fail(GANTRY_ERROR_INVALID_IMAGE, "it unpacks to more than the limit of {} bytes",
                max_expansion);
  room -= size;
  GANTRY_TRY(decompress(compression, packed, size, expansions_.emplace_front()));
  return add(expansions_.front());
}

} // namespace gantry::core
