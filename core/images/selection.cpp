#include "images/selection.hpp"

#include "images/bytes.hpp"
#include "jit/jit.hpp"
#include "support/log.hpp"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace gantry::core {
namespace {

constexpr size_t max_reasons_size = 3600;

// An image in a format that the device lists comes before bitcode, and whatever else its plugin
// accepts. The search thus starts without reading the headers of the others.
bool is_listed(const Device& device, const Image& image) {
  return image.format == Format::unknown ||
         ((device.image_formats() >> static_cast<unsigned>(image.format)) & 1U) != 0;
}

Status ask_plugin(const Device& device, Image& image, bool wants_reason, uint32_t& rank) {
  GANTRY_TRY(image.identify());
  gantry_image described =
      for_plugin(image, image.compression == Compression::none ? image.bytes : std::string_view());
  described.wants_reason = wants_reason ? 1 : 0;
  GANTRY_TRY(device.backend.image_rank(device.native, &described, &rank));
  return jit::is_needed(device, image) ? jit::check_helper() : GANTRY_OK;
}

// A bundle may hold dozens of NVIDIA's images, whose headers are spread over many cache lines.
// Their labels decide the order in which those are read.
bool guess_rank(const Device& device, const Image& image, uint32_t& rank) {
  if (image.is_identified || (image.format != Format::cubin && image.format != Format::ptx))
    return false;
  const std::string_view processor = text_at(image.label.processor, 0);
  if (processor.size() == image.label.processor.size() || !processor.starts_with("sm_"))
    return false;
  gantry_image described = for_plugin(image, {});
  described.target = image.label.processor.data(); // NOLINT(*-stringview-data-usage): see above.
  described.wants_reason = 0;
  if (device.backend.image_rank(device.native, &described, &rank) != GANTRY_OK) rank = 0;
  return true;
}

std::string needs_of(const Device& device) {
  constexpr std::string_view prefix = GANTRY_PROPERTY_IMAGE_FORMAT;
  std::string needs;
  for (const Property& property : device.properties().all()) {
    if (property.name.starts_with(prefix))
      append(needs, ", ", text("{} {}", property.name.substr(prefix.size()), property.text));
    if (property.name == GANTRY_PROPERTY_LLVM_TRIPLE)
      append(needs, ", ", text("{} for {}", name_of(Format::bitcode), property.text));
  }
  return needs;
}

class Search {
public:
  Search(const Device& device, std::span<Image> images) : device_(device), images_(images) {}

  Status try_images(bool listed, llvm::function_ref<Status(const Image&)> load) {
    llvm::SmallVector<std::pair<uint32_t, Image*>, 32> suitable;
    for (Image& image : images_) {
      if (is_listed(device_, image) != listed) continue;
      uint32_t rank = 0;
      const Status status =
          guess_rank(device_, image, rank) ? GANTRY_OK : ask_plugin(device_, image, false, rank);
      if (status == GANTRY_OK) suitable.emplace_back(rank, &image);
      else if (!is_about_the_image(status)) return status;
    }
    // Among equals, the first in the file.
    const auto is_worse = [](const auto& one, const auto& other) {
      return std::tie(one.first, other.second) < std::tie(other.first, one.second);
    };
    std::ranges::make_heap(suitable, is_worse);
    while (!suitable.empty()) {
      std::ranges::pop_heap(suitable, is_worse);
      Image& image = *suitable.pop_back_val().second;
      if (!image.is_identified) {
        if (uint32_t rank = 0; ask_plugin(device_, image, false, rank) == GANTRY_OK) {
          suitable.emplace_back(rank, &image);
          std::ranges::push_heap(suitable, is_worse);
        }
        continue;
      }
      const Status status = load(image);
      if (!is_about_the_image(status)) return status;
      log(GANTRY_LOG_WARNING, "{} refused {}: {}", device_.selector, image.summary(),
          failure_message());
      note(image, status);
    }
    return GANTRY_ERROR_INCOMPATIBLE_IMAGE;
  }

  // The images that the driver refused come first, since those reasons say most.
  GANTRY_COLD Status explain() {
    for (Image& image : images_) {
      uint32_t rank = 0;
      const Status status = ask_plugin(device_, image, true, rank);
      const bool is_no_image = image.format == Format::unknown && images_.size() == 1;
      if (status != GANTRY_OK) note(image, is_no_image ? GANTRY_ERROR_INVALID_IMAGE : status);
    }
    verdict_.message =
        text("no image loads on {}, which takes {}.", device_.selector, needs_of(device_));
    for (const auto& [reason, names] : reasons_)
      verdict_.message += text(" {}: {};", names, reason);
    verdict_.message.pop_back();
    if (unnamed_ != 0)
      verdict_.message += text("; and {} more, which `gantry inspect` shows", unnamed_);
    return verdict_.raise();
  }

private:
  GANTRY_COLD void note(const Image& image, Status status) {
    if (verdict_.vendor_code == 0 &&
        (status == GANTRY_ERROR_INVALID_IMAGE || failure_vendor_code() != 0))
      verdict_ = {status, failure_vendor_code(), {}};
    const std::string name = image.summary();
    const std::string_view reason = failure_message();
    auto same = std::ranges::find(reasons_, reason, &Reason::first);
    const size_t more = name.size() + 2 + (same == reasons_.end() ? reason.size() + 2 : 0);
    if (size_ + more > max_reasons_size && !reasons_.empty()) {
      ++unnamed_;
      return;
    }
    size_ += more;
    append(same == reasons_.end() ? reasons_.emplace_back(reason, "").second : same->second, ", ",
           name);
  }

  using Reason = std::pair<std::string, std::string>; // And the images that it holds for.

  const Device& device_;
  std::span<Image> images_;
  Failure verdict_{GANTRY_ERROR_INCOMPATIBLE_IMAGE, 0, {}};
  std::vector<Reason> reasons_;
  size_t size_ = 0, unnamed_ = 0;
};

} // namespace

gantry_image for_plugin(const Image& image, std::string_view bytes) {
  gantry_image result{};
  result.struct_size = sizeof result;
  result.version = image.version;
  result.data = bytes.data();
  result.size = bytes.size();
  result.format = name_of(image.format);
  result.target = image.target.c_str();
  result.triple = image.triple.c_str();
  result.features = image.features.c_str();
  result.wants_reason = 1;
  return result;
}

Status rank_image(const Device& device, Image& image, uint64_t& rank) {
  uint32_t own = 0;
  GANTRY_TRY(ask_plugin(device, image, true, own));
  const bool is_a_guess = image.format == Format::unknown && own == 0;
  rank = is_a_guess ? 0 : (uint64_t{is_listed(device, image) ? 2U : 1U} << 32) | own;
  return GANTRY_OK;
}

Status load_best_image(const Device& device, std::span<Image> images,
                       llvm::function_ref<Status(const Image&)> load) {
  Search search(device, images);
  for (const bool listed : {true, false})
    if (const Status status = search.try_images(listed, load); !is_about_the_image(status))
      return status;
  return search.explain();
}

} // namespace gantry::core
