// A kernel of a loaded program, and the checks of a launch.
#pragma once

#include "support/status.hpp"
#include "support/structs.hpp"

#include <gantry/plugin/objects.h>

#include <array>
#include <cstring>
#include <span>
#include <string>

namespace gantry::core {

class Context;
class Program;
class Server;
struct Subject;

struct Kernel {
  GANTRY_INLINE Status check(const Context& device, const gantry_shape* shape,
                             const gantry_argument* arguments, uint32_t count) const {
    if (&device != context) [[unlikely]]
      return reject_device(device);
    if (shape == nullptr || !is_plain(*shape)) [[unlikely]]
      GANTRY_TRY(check_shape(shape));
    return check_arguments(arguments, count);
  }

  GANTRY_INLINE Status check_arguments(const gantry_argument* arguments, uint32_t count) const {
    if (count != parameters.size() || (arguments == nullptr && count != 0)) [[unlikely]]
      return reject_arguments(arguments, count);
    for (uint32_t i = 0; i < count; ++i)
      if (arguments[i].size != parameters[i].size || arguments[i].value == nullptr) [[unlikely]]
        GANTRY_TRY(check_argument(arguments[i], i));
    return GANTRY_OK;
  }

  GANTRY_INLINE void pack(const gantry_argument* arguments, std::byte* block) const {
    for (const gantry_parameter& parameter : parameters) {
      const gantry_argument& argument = *arguments++;
      std::byte* place = block + parameter.offset;
      // Constant sizes become single moves.
      if (parameter.size == 8) std::memcpy(place, argument.value, 8);
      else if (parameter.size == 4) std::memcpy(place, argument.value, 4);
      else pack_other(parameter, argument, place);
    }
  }

  static std::span<const std::byte> argument_in(const std::byte* block,
                                                const gantry_parameter& parameter);

  Status occupancy(uint32_t group_size, uint32_t dynamic_shared_size,
                   gantry_occupancy& result) const;

  Context* context = nullptr;
  gantry_backend_kernel* native = nullptr;
  std::span<const gantry_parameter> parameters;
  bool is_attended = false; // By its program's server, or by a tool.
  uint32_t block_size = 0;
  uint32_t max_group_size = 0;
  uint32_t max_dynamic_shared_size = 0;
  uint32_t static_shared_size = 0;
  std::array<uint32_t, 3> plain_groups{}; // The limits, or zeros if every shape needs a full check.
  std::array<uint32_t, 3> max_group_extent{}, required_group_size{};
  // One kernel in sixteen, by its name. Long runs of launches are cut before these, so that the
  // cuts fall in the same places each time round.
  bool is_landmark = false;

  gantry_kernel handle{};
  gantry_program program{};
  std::string name;
  Program* owner = nullptr;
  Server* server = nullptr;
  Subject* subject = nullptr; // In a trace.

private:
  [[nodiscard]] GANTRY_INLINE bool is_plain(const gantry_shape& shape) const {
    // Subtracting one turns a zero into the largest number.
    const auto fits = [&](size_t i) {
      return shape.groups[i] - 1 < plain_groups[i] && shape.group_size[i] - 1 < max_group_extent[i];
    };
    return shape.struct_size == sizeof shape && (shape.flags | shape.reserved) == 0 && fits(0) &&
           fits(1) && fits(2) && shape.dynamic_shared_size <= max_dynamic_shared_size &&
           uint64_t{shape.group_size[0]} * shape.group_size[1] * shape.group_size[2] <=
               max_group_size;
  }

  static void pack_other(const gantry_parameter& parameter, const gantry_argument& argument,
                         std::byte* place);
  [[nodiscard]] Status check_extents(const gantry_shape& shape) const;
  Status check_shape(const gantry_shape* shape) const;
  [[nodiscard]] Status check_group(uint64_t group_size, uint32_t dynamic_shared_size) const;
  [[nodiscard]] Status reject_device(const Context& device) const;
  Status reject_arguments(const gantry_argument* arguments, uint32_t count) const;
  [[nodiscard]] Status check_argument(const gantry_argument& argument, uint32_t index) const;
};

} // namespace gantry::core
