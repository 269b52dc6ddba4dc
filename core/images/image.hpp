// Reading images without a driver. No reader trusts an offset or a size, or needs any alignment.
#pragma once

#include "images/compression.hpp"

#include <gantry/api/program.h>

#include <array>
#include <map>
#include <vector>

namespace gantry::core {

inline constexpr uint64_t max_image_size = uint64_t{2} << 30;
inline constexpr uint32_t max_parameters = 8192;
inline constexpr uint32_t max_parameter_bytes = 1U << 20;

struct KernelSymbol {
  // A `local` pointer at the end of the parameters takes the launch's dynamic shared memory.
  void hide_shared_parameter();

  std::vector<gantry_parameter> parameters;
  std::map<std::string, uint64_t> facts;
  std::array<uint32_t, 3> required_group_size{};
  bool parameters_are_known = true;
};

struct Symbols {
  // Many kernels could share one long list of parameters, so all lists together have a limit.
  Status count_parameters(uint64_t count);

  uint64_t parameter_count = 0;
  bool kernels_are_known = false, globals_are_known = false;
  std::map<std::string, KernelSymbol> kernels;
  std::map<std::string, uint64_t> globals; // With their sizes, or 0.
};

// Such as the kernel that runs global constructors.
bool is_internal_symbol(std::string_view name);

enum class Format : uint8_t {
  unknown,
  amdgpu,
  unlinked_amdgpu,
  bitcode,
  built_in,
  cubin,
  host_elf,
  unlinked_host_elf,
  host_pe,
  host_program,
  nvvm_ir,
  opencl_c,
  ptx,
  spirv,
  zebin
};

// As plugins and applications know it. Empty for the unknown one.
const char* name_of(Format format);
Format format_named(std::string_view name);

// From the first bytes alone.
Format recognise(std::string_view bytes);

// What a container says of an image. Each text ends at a zero byte, which a search rarely looks
// for.
struct Label {
  std::string_view triple, processor;
};

// One image, perhaps still compressed, in the caller's buffer.
struct Image {
  // Fills in what the headers tell. Selection leaves it until an image is of interest.
  Status identify();
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] uint64_t size() const {
    return compression == Compression::none ? bytes.size() : unpacked_size;
  }

  // These two take an identified image. A copy that a driver can take: whole, aligned, and followed
  // by a zero byte.
  Status unpack(std::string& copy) const;
  Status read_symbols(std::string_view copy, Symbols& symbols) const;

  std::string_view bytes;
  Label label;
  uint64_t unpacked_size = 0;
  uint32_t containers = 0; // See Bundle::containers_of.
  Compression compression = Compression::none;
  Format format = Format::unknown;

  bool is_identified = false;
  uint32_t version = 0;
  std::string target, features;
  std::string triple; // Of bitcode.
};

} // namespace gantry::core
