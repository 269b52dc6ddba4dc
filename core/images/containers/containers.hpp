// The readers of containers, one file for each. They add what they find to the bundle.
#pragma once

#include "images/bundle.hpp"

namespace gantry::core {

inline constexpr std::string_view offload_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

// These read the container that `bytes` starts with, and say how long it is.
Status read_offload_binary(std::string_view bytes, Bundle& bundle, uint64_t& length);
Status read_fatbin(std::string_view bytes, Bundle& bundle, uint64_t& length);
Status read_offload_bundle(std::string_view bytes, Bundle& bundle, uint64_t& length);
Status read_compressed_bundle(std::string_view bytes, Bundle& bundle, uint64_t& length);

// `id` is such as "hipv4-amdgcn-amd-amdhsa--gfx90a".
Status add_bundle_entry(std::string_view id, std::string_view contents, Bundle& bundle);

// These add nothing if the file is not a container.
bool may_be_oneapi_elf(std::string_view bytes);
Status read_oneapi_elf(std::string_view bytes, const Label& label, Bundle& bundle);
Status read_host_file(std::string_view bytes, Bundle& bundle);

// Containers within containers could otherwise multiply the same bytes at each level.
inline Status reject_overlap() {
  return fail(GANTRY_ERROR_INVALID_IMAGE, "the container is inconsistent: its images overlap");
}

} // namespace gantry::core
