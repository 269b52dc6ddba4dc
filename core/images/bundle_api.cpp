// The API for reading images.
#include "api.hpp"
#include "images/bundle.hpp"
#include "images/bytes.hpp"
#include "images/selection.hpp"
#include "runtime.hpp"
#include "support/structs.hpp"

namespace gantry::core {

// With what callers have been given pointers to.
struct OpenBundle {
  struct Answers {
    std::string triple, containers;
    std::optional<Symbols> symbols;
    std::vector<gantry_symbol_info> listed;
  };

  std::mutex mutex;
  Bundle bundle;
  std::map<uint32_t, Answers> answers;
};

namespace {

// One identified image, for the length of a call.
struct ImageAccess {
  Status find(gantry_bundle handle, uint32_t index) {
    GANTRY_TRY(runtime().bundles.share(handle, open));
    lock = std::unique_lock(open->mutex);
    if (index >= open->bundle.images.size())
      return fail(GANTRY_ERROR_OUT_OF_RANGE, "there is no image {}: the bundle has {}", index,
                  open->bundle.images.size());
    image = &open->bundle.images[index];
    answers = &open->answers[index];
    return image->identify();
  }

  [[nodiscard]] Status list_symbols() const {
    if (!answers->symbols) {
      std::string copy;
      Symbols symbols;
      GANTRY_TRY(image->unpack(copy));
      GANTRY_TRY(image->read_symbols(copy, symbols));
      answers->listed = public_symbols(symbols);
      answers->symbols = std::move(symbols); // A map's elements stay where they are.
    }
    if (answers->symbols->kernels_are_known) return GANTRY_OK;
    return fail(GANTRY_ERROR_UNSUPPORTED, "{} does not list its kernels", image->summary());
  }

  static std::vector<gantry_symbol_info> public_symbols(const Symbols& symbols) {
    std::vector<gantry_symbol_info> all;
    for (const auto& [name, kernel] : symbols.kernels) {
      const auto& [x, y, z] = kernel.required_group_size;
      if (!is_internal_symbol(name))
        all.push_back({0,
                       GANTRY_SYMBOL_KERNEL,
                       name.c_str(),
                       0,
                       kernel.parameters.data(),
                       static_cast<uint32_t>(kernel.parameters.size()),
                       kernel.parameters_are_known ? 1U : 0U,
                       {x, y, z},
                       0});
    }
    for (const auto& [name, size] : symbols.globals)
      if (!is_internal_symbol(name))
        all.push_back({0, GANTRY_SYMBOL_GLOBAL, name.c_str(), size, nullptr, 0, 0, {}, 0});
    return all;
  }

  std::shared_ptr<OpenBundle> open;
  std::unique_lock<std::mutex> lock;
  Image* image = nullptr;
  OpenBundle::Answers* answers = nullptr;
};

gantry_spirv_environment environment_of(const Image& image) {
  if (image.format != Format::spirv || image.target.empty()) return GANTRY_SPIRV_UNKNOWN;
  return image.target == "shader" ? GANTRY_SPIRV_SHADER : GANTRY_SPIRV_KERNEL;
}

} // namespace

Status api::bundle_open(const void* data, uint64_t size, gantry_bundle* bundle) {
  GANTRY_TRY(require(bundle, "bundle"));
  if (size != 0) GANTRY_TRY(require(data, "data"));
  const auto made = std::make_shared<OpenBundle>();
  GANTRY_TRY(made->bundle.open({static_cast<const char*>(data), size}));
  return runtime().bundles.insert(made, *bundle);
}

Status api::bundle_destroy(gantry_bundle bundle) {
  std::shared_ptr<OpenBundle> found;
  return runtime().bundles.remove(bundle, found);
}

Status api::bundle_count(gantry_bundle bundle, uint32_t* count) {
  std::shared_ptr<OpenBundle> found;
  GANTRY_TRY(runtime().bundles.share(bundle, found));
  GANTRY_TRY(require(count, "count"));
  *count = static_cast<uint32_t>(found->bundle.images.size());
  return GANTRY_OK;
}

Status api::image_describe(gantry_bundle bundle, uint32_t image, gantry_image_info* info) {
  ImageAccess access;
  GANTRY_TRY(access.find(bundle, image));
  const Image& found = *access.image;
  auto& [triple, containers, symbols, listed] = *access.answers;
  if (triple.empty()) triple = found.triple.empty() ? text_at(found.label.triple, 0) : found.triple;
  if (containers.empty()) containers = Bundle::containers_of(found);
  return write_result(info,
                      {0, found.version, name_of(found.format), found.target.c_str(),
                       found.features.c_str(), triple.c_str(), containers.c_str(),
                       name_of(found.compression), found.size(), environment_of(found), 0},
                      "info");
}

Status api::image_symbol_count(gantry_bundle bundle, uint32_t image, uint32_t* count) {
  ImageAccess access;
  GANTRY_TRY(access.find(bundle, image));
  GANTRY_TRY(require(count, "count"));
  GANTRY_TRY(access.list_symbols());
  *count = static_cast<uint32_t>(access.answers->listed.size());
  return GANTRY_OK;
}

Status api::image_symbol_at(gantry_bundle bundle, uint32_t image, uint32_t index,
                            gantry_symbol_info* info) {
  ImageAccess access;
  GANTRY_TRY(access.find(bundle, image));
  GANTRY_TRY(access.list_symbols());
  const auto& listed = access.answers->listed;
  if (index >= listed.size())
    return fail(GANTRY_ERROR_OUT_OF_RANGE, "there is no symbol {}: the image has {}", index,
                listed.size());
  return write_result(info, listed[index], "info");
}

Status api::image_extract(gantry_bundle bundle, uint32_t image, void* to, uint64_t capacity) {
  ImageAccess access;
  GANTRY_TRY(access.find(bundle, image));
  GANTRY_TRY(require(to, "to"));
  const Image& found = *access.image;
  if (capacity < found.size())
    return fail(GANTRY_ERROR_OUT_OF_RANGE, "the image has {} bytes, and there is room for {}",
                found.size(), capacity);
  std::string unpacked;
  std::string_view bytes = found.bytes;
  if (found.compression != Compression::none) {
    GANTRY_TRY(decompress(found.compression, bytes, found.size(), unpacked));
    bytes = unpacked;
  }
  std::ranges::copy(bytes, static_cast<char*>(to));
  return GANTRY_OK;
}

Status api::image_rank(gantry_bundle bundle, uint32_t image, gantry_device device, uint64_t* rank) {
  ImageAccess access;
  GANTRY_TRY(access.find(bundle, image));
  Device* found = nullptr;
  GANTRY_TRY(runtime().devices.peek(device, found));
  GANTRY_TRY(require(rank, "rank"));
  GANTRY_TRY(found->describe());
  return rank_image(*found, *access.image, *rank);
}

} // namespace gantry::core
