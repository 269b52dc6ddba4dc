// All the images in a buffer, which is one image or containers of any kinds within each other.
#pragma once

#include "images/image.hpp"

#include <forward_list>

namespace gantry::core {

enum class Container : uint8_t {
  offload_binary = 1,
  fatbin,
  offload_bundle,
  compressed_bundle,
  oneapi_elf,
  elf,
  pe
};

// It reads containers' headers only, and copies nothing but what a container compresses as a whole.
class Bundle {
public:
  static constexpr unsigned max_depth = 8;
  static constexpr uint64_t max_expansion = uint64_t{8} << 30;

  Status open(std::string_view bytes);

  // Such as "elf/offload-binary", from the outside in.
  static std::string containers_of(const Image& image);

  std::vector<Image> images;
  uint64_t room = max_expansion; // For what compressed containers unpack to.

  // The rest is for containers' readers.

  // An image, or more containers.
  Status add(std::string_view bytes, const Label& label = {});
  Image& add_image(std::string_view bytes, Format format);
  Status add_compressed(Compression compression, std::string_view packed, uint64_t size);

  // Calls `read`, whose images then count as inside that container.
  template <class Read> Status inside(Container container, const Read& read) {
    if (path_ >> (bits_per_level * (max_depth - 1)) != 0)
      return fail(GANTRY_ERROR_INVALID_IMAGE, "its containers are nested more than {} deep",
                  max_depth);
    path_ = (path_ << bits_per_level) | static_cast<uint32_t>(container);
    const Status status = read();
    path_ >>= bits_per_level;
    return status;
  }

private:
  static constexpr unsigned bits_per_level = 4;

  uint32_t path_ = 0;
  std::forward_list<std::string> expansions_;
};

} // namespace gantry::core
