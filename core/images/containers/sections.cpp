// Images in the sections of another file: a host's object, library or program, or the ELF file in
// which oneAPI wraps its images.
#include "images/containers/containers.hpp"
#include "images/formats/elf_sections.hpp"
#include "images/formats/formats.hpp"
#include "images/formats/pe_file.hpp"

#include <algorithm>

namespace gantry::core {
namespace {

bool holds_images(std::string_view section) {
  // A linked PE file keeps eight letters of a name.
  constexpr std::string_view starts[] = {".gantry",  ".llvm.of", ".nv_fatb",
                                         "__nv_rel", ".hip_fat", offload_bundle_magic};
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return section.starts_with(start); });
}

Status add_host_section(std::string_view name, std::string_view contents, Bundle& bundle) {
  if (name.starts_with(offload_bundle_magic))
    return add_bundle_entry(name.substr(offload_bundle_magic.size()), contents, bundle);
  return contents.empty() ? GANTRY_OK : bundle.add(contents);
}

template <class Filter, class Add>
Status add_elf_sections(std::string_view bytes, const Filter& is_wanted, const Add& add) {
  ElfSections sections;
  GANTRY_TRY(sections.open(bytes));
  uint64_t total = 0;
  for (uint64_t index = 0; index < sections.count(); ++index) {
    const std::string_view name = sections.name(sections[index]);
    if (!is_wanted(name)) continue;
    std::string_view contents;
    GANTRY_TRY(sections.contents(sections[index], contents));
    if ((total += contents.size()) > bytes.size()) return reject_overlap();
    GANTRY_TRY(add(name, contents));
  }
  return GANTRY_OK;
}

} // namespace

bool may_be_oneapi_elf(std::string_view bytes) {
  using namespace llvm::ELF;
  Elf64_Ehdr header{};
  return elf::matches(bytes) && read_at(bytes, 0, header) && header.e_type == ET_DYN &&
         (header.e_machine == EM_INTELGT || header.e_machine == EM_IA_64);
}

// Native images have such names too.
Status read_oneapi_elf(std::string_view bytes, const Label& label, Bundle& bundle) {
  return bundle.inside(Container::oneapi_elf, [&] {
    return add_elf_sections(
        bytes, [](std::string_view name) { return name.starts_with("__openmp_offload_spirv_"); },
        [&](std::string_view, std::string_view contents) { return bundle.add(contents, label); });
  });
}

Status read_host_file(std::string_view bytes, Bundle& bundle) {
  const auto add = [&](std::string_view name, std::string_view contents) {
    return add_host_section(name, contents, bundle);
  };
  if (elf::matches(bytes)) {
    const Format format = elf::recognise(bytes);
    if (format != Format::host_elf && format != Format::unlinked_host_elf &&
        format != Format::host_program)
      return GANTRY_OK;
    return bundle.inside(Container::elf,
                         [&] { return add_elf_sections(bytes, holds_images, add); });
  }
  if (!pe::matches(bytes)) return GANTRY_OK;
  PeFile file;
  GANTRY_TRY(file.open(bytes));
  return bundle.inside(Container::pe, [&] {
    for (const PeFile::Section& section : file.sections)
      if (holds_images(section.name)) GANTRY_TRY(add(section.name, section.contents));
    return GANTRY_OK;
  });
}

} // namespace gantry::core
