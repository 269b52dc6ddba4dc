#include "devices/backend.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace gantry::core {
namespace {

Status check_required(const gantry_backend& table) {
#define GANTRY_REQUIRE(name)                                                                       \
  if (table.name == nullptr)                                                                       \
  return fail(GANTRY_ERROR_BACKEND, "its required function `{}` is null", #name)
  GANTRY_REQUIRE(discover);
  GANTRY_REQUIRE(describe);
  GANTRY_REQUIRE(context_create);
  GANTRY_REQUIRE(context_destroy);
  GANTRY_REQUIRE(memory_allocate);
  GANTRY_REQUIRE(memory_free);
  GANTRY_REQUIRE(queue_create);
  GANTRY_REQUIRE(queue_destroy);
  GANTRY_REQUIRE(queue_copy);
  GANTRY_REQUIRE(queue_launch);
  GANTRY_REQUIRE(queue_signal);
  GANTRY_REQUIRE(queue_wait);
  GANTRY_REQUIRE(image_rank);
  GANTRY_REQUIRE(program_load);
  GANTRY_REQUIRE(program_unload);
  GANTRY_REQUIRE(symbol_find);
#undef GANTRY_REQUIRE
  return GANTRY_OK;
}

template <class Table, class Target>
Status copy_extension(Backend& backend, const char* name, Target& target) {
  const auto* table = static_cast<const Table*>(backend.extension(name));
  if (table == nullptr) return GANTRY_OK;
  using Entries = std::array<uintptr_t, sizeof(Table) / sizeof(uintptr_t)>;
  if (std::ranges::count(std::bit_cast<Entries>(*table), 0U) != 0)
    return fail(GANTRY_ERROR_BACKEND, "its extension {} has a null function", name);
  target = *table;
  append(backend.extension_names, " ", name);
  return GANTRY_OK;
}

} // namespace

Status Backend::adopt(const gantry_backend* table) {
  if (table == nullptr) return fail(GANTRY_ERROR_BACKEND, "its entry point returned no table");
  const gantry_host& host = host_services();
  if (table->abi_version < host.oldest_abi_version || table->abi_version > host.newest_abi_version)
    return fail(GANTRY_ERROR_VERSION, "it uses plugin ABI {}.{}, and this Gantry offers {}.{}",
                GANTRY_VERSION_MAJOR(table->abi_version), GANTRY_VERSION_MINOR(table->abi_version),
                GANTRY_VERSION_MAJOR(host.newest_abi_version),
                GANTRY_VERSION_MINOR(host.newest_abi_version));
  gantry_backend copy{};
  std::memcpy(&copy, table, std::min<size_t>(table->struct_size, sizeof copy));
  GANTRY_TRY(check_required(copy));
  static_cast<gantry_backend&>(*this) = copy;
  if (version == nullptr) version = "";

  const auto unsupported = [](auto...) { return GANTRY_ERROR_UNSUPPORTED; };
  awaited.signal = queue_signal;
  fill.fill = unsupported;
  box.copy = unsupported;
  prefetch.prefetch = unsupported;
  pin.pin = unsupported;
  pin.unpin = [](auto...) {};
  peer.connect = [](auto...) { return 0U; };
  usage.free_memory = [](auto...) { return GANTRY_OK; };
  extension_names.clear();
  if (extension == nullptr) return GANTRY_OK;

  GANTRY_TRY(copy_extension<gantry_awaited_extension>(*this, GANTRY_EXTENSION_AWAITED, awaited));
  GANTRY_TRY(copy_extension<gantry_binaries_extension>(*this, GANTRY_EXTENSION_BINARIES, binaries));
  GANTRY_TRY(copy_extension<gantry_box_extension>(*this, GANTRY_EXTENSION_BOX, box));
  GANTRY_TRY(copy_extension<gantry_fill_extension>(*this, GANTRY_EXTENSION_FILL, fill));
  GANTRY_TRY(copy_extension<gantry_graphs_extension>(*this, GANTRY_EXTENSION_GRAPHS, graphs));
  GANTRY_TRY(copy_extension<gantry_marks_extension>(*this, GANTRY_EXTENSION_MARKS, marks));
  GANTRY_TRY(copy_extension<gantry_names_extension>(*this, GANTRY_EXTENSION_NAMES, names));
  GANTRY_TRY(copy_extension<gantry_native_extension>(*this, GANTRY_EXTENSION_NATIVE, native));
  GANTRY_TRY(
      copy_extension<gantry_occupancy_extension>(*this, GANTRY_EXTENSION_OCCUPANCY, occupancy));
  GANTRY_TRY(copy_extension<gantry_peer_extension>(*this, GANTRY_EXTENSION_PEER, peer));
  GANTRY_TRY(copy_extension<gantry_pin_extension>(*this, GANTRY_EXTENSION_PIN, pin));
  GANTRY_TRY(copy_extension<gantry_place_extension>(*this, GANTRY_EXTENSION_PLACE, place));
  GANTRY_TRY(copy_extension<gantry_prefetch_extension>(*this, GANTRY_EXTENSION_PREFETCH, prefetch));
  return copy_extension<gantry_usage_extension>(*this, GANTRY_EXTENSION_USAGE, usage);
}

Status Backend::discover_platforms() {
  if (!platforms.empty()) return GANTRY_OK;
  gantry_device_sink sink;
  // A plugin may fail without saying why.
  record_failure(GANTRY_OK, 0, "it failed to start");
  GANTRY_TRY(discover(&sink));
  GANTRY_TRY(sink.status);
  if (std::ranges::all_of(sink.platforms, [](const auto& each) { return each.devices.empty(); }))
    return fail(GANTRY_ERROR_NO_DEVICE, "{}",
                sink.skipped.empty() ? "its driver reports no device" : sink.skipped);
  skipped_devices = std::move(sink.skipped);
  platforms = std::move(sink.platforms);
  return GANTRY_OK;
}

} // namespace gantry::core
