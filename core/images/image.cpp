#include "images/formats/formats.hpp"

#include <gantry/plugin/objects.h>

#include <algorithm>

namespace gantry::core {
namespace {

struct Reader {
  const char* name;
  Status (*identify)(Image& image) = nullptr;
  Status (*read_symbols)(std::string_view bytes, Symbols& symbols) = nullptr;
};

// In the order of Format.
constexpr Reader readers[] = {{""},
                              {"amdgpu", amdgpu::identify, amdgpu::read_symbols},
                              {"unlinked-amdgpu", amdgpu::identify, amdgpu::read_symbols},
                              {"llvm-bitcode", bitcode::identify, bitcode::read_symbols},
                              {"built-in"},
                              {"cubin", cubin::identify, cubin::read_symbols},
                              {"host-elf", elf::identify, elf::read_symbols},
                              {"unlinked-host-elf", elf::identify, elf::read_symbols},
                              {"host-pe", pe::identify, pe::read_symbols},
                              {"host-program", host::identify_program},
                              {"nvvm-ir"},
                              {"opencl-c"},
                              {"ptx", ptx::identify, ptx::read_symbols},
                              {"spirv", spirv::identify, spirv::read_symbols},
                              {"zebin", zebin::identify, zebin::read_symbols}};
static_assert(std::size(readers) == static_cast<size_t>(Format::zebin) + 1);

const Reader& reader_of(Format format) { return readers[static_cast<size_t>(format)]; }

} // namespace

const char* name_of(Format format) { return reader_of(format).name; }

Format format_named(std::string_view name) {
  const auto* found = std::ranges::find(readers, name, &Reader::name);
  return found == std::end(readers) ? Format::unknown : static_cast<Format>(found - readers);
}

Format recognise(std::string_view bytes) {
  if (elf::matches(bytes)) return elf::recognise(bytes);
  if (spirv::matches(bytes)) return Format::spirv;
  if (bitcode::matches(bytes)) return Format::bitcode;
  if (pe::matches(bytes)) return pe::recognise(bytes);
  if (ptx::matches(bytes)) return Format::ptx;
  return opencl_c::matches(bytes) ? Format::opencl_c : Format::unknown;
}

std::string_view without_byte_order_mark(std::string_view bytes) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return bytes.substr(bytes.starts_with(mark) ? mark.size() : 0);
}

void KernelSymbol::hide_shared_parameter() {
  if (parameters.empty() || parameters.back().kind != GANTRY_PARAMETER_SHARED_SIZE) return;
  parameters.pop_back();
  facts[GANTRY_FACT_SHARED_PARAMETER] = 1;
}

Status Symbols::count_parameters(uint64_t count) {
  constexpr uint64_t most = uint64_t{1} << 24;
  if ((parameter_count += count) <= most) return GANTRY_OK;
  return fail(GANTRY_ERROR_INVALID_IMAGE, "its kernels have more than {} parameters in all", most);
}

bool is_internal_symbol(std::string_view name) {
  return name.find("$device$") != std::string_view::npos || name.starts_with("amdgcn.device.") ||
         name.starts_with("__init_array_") || name.starts_with("__fini_array_") ||
         name.starts_with("__hip_cuid_") || name.starts_with("llvm.") ||
         name.starts_with("__profc_") || name.starts_with("__profd_") ||
         name.starts_with("__llvm_") || name.starts_with("_ZN6gantry6detail") ||
         name.starts_with("_$_") || name.starts_with("$") || name.starts_with(".");
}

Status Image::identify() {
  if (size() >= max_image_size)
    return fail(GANTRY_ERROR_INVALID_IMAGE, "it has {} bytes, and an image must have under {}",
                size(), max_image_size);
  if (is_identified) return GANTRY_OK;
  if (bytes.empty()) return fail(GANTRY_ERROR_INVALID_IMAGE, "the image is empty");
  if (format == Format::unknown) GANTRY_TRY(reject_if_damaged(bytes));
  if (const auto read = reader_of(format).identify) GANTRY_TRY(read(*this));
  is_identified = true;
  return GANTRY_OK;
}

std::string Image::summary() const {
  if (format == Format::unknown) return text("{} bytes in an unknown format", bytes.size());
  std::string subject = triple;
  if (!target.empty()) append(subject, " ", target);
  return subject.empty() ? name_of(format) : text("{} for {}", name_of(format), subject);
}

Status Image::unpack(std::string& copy) const {
  constexpr size_t never_inline = 64; // The heap aligns to 16 bytes; a short string does not.
  copy.reserve(never_inline);
  if (compression == Compression::none) copy = bytes;
  else GANTRY_TRY(decompress(compression, bytes, unpacked_size, copy));

  if (format == Format::ptx || format == Format::opencl_c)
    copy.assign(text_at(without_byte_order_mark(copy), 0));
  if (format == Format::spirv) spirv::to_host_byte_order(copy);
  return GANTRY_OK;
}

Status Image::read_symbols(std::string_view copy, Symbols& symbols) const {
  symbols = {};
  const auto read = reader_of(format).read_symbols;
  if (read == nullptr) return GANTRY_OK;
  symbols.kernels_are_known = symbols.globals_are_known = true;
  return read(copy, symbols);
}

} // namespace gantry::core
