#include "programs/kernel.hpp"

#include "devices/context.hpp"

#include <llvm/Support/MathExtras.h>

namespace gantry::core {
namespace {

constexpr uint32_t usual_group_size = 256;

uint64_t product(std::span<const uint32_t, 3> sizes) {
  return llvm::SaturatingMultiply<uint64_t>(uint64_t{sizes[0]} * sizes[1], sizes[2]);
}

} // namespace

Status Kernel::check_group(uint64_t group_size, uint32_t dynamic_shared_size) const {
  if (group_size > max_group_size)
    return fail(GANTRY_ERROR_LAUNCH_SHAPE,
                "a group of {} work-items is too large: {} runs at most {} on {}", group_size, name,
                max_group_size, context->name());
  if (dynamic_shared_size > max_dynamic_shared_size)
    return fail(GANTRY_ERROR_LAUNCH_SHAPE,
                "{} bytes of dynamic shared memory are too many: {} has room for {} on {}",
                dynamic_shared_size, name, max_dynamic_shared_size, context->name());
  return GANTRY_OK;
}

Status Kernel::check_extents(const gantry_shape& shape) const {
  const Limits& limits = context->limits;
  for (size_t i = 0; i < 3; ++i) {
    if (shape.groups[i] == 0 || shape.groups[i] > limits.max_groups[i])
      return fail(GANTRY_ERROR_LAUNCH_SHAPE, "`groups[{}]` is {}, and {} takes 1 to {}", i,
                  shape.groups[i], context->name(), limits.max_groups[i]);
    if (shape.group_size[i] == 0 || shape.group_size[i] > max_group_extent[i])
      return fail(GANTRY_ERROR_LAUNCH_SHAPE, "`group_size[{}]` is {}, and {} takes 1 to {}", i,
                  shape.group_size[i], context->name(), max_group_extent[i]);
    if (required_group_size[0] != 0 && shape.group_size[i] != required_group_size[i])
      return fail(GANTRY_ERROR_LAUNCH_SHAPE, "`group_size[{}]` is {}, and {} requires {}", i,
                  shape.group_size[i], name, required_group_size[i]);
    if (const uint64_t items = uint64_t{shape.groups[i]} * shape.group_size[i];
        items > limits.max_items_along[i])
      return fail(GANTRY_ERROR_LAUNCH_SHAPE, "dimension {} has {} work-items, and {} takes {}", i,
                  items, context->name(), limits.max_items_along[i]);
  }
  const uint64_t items = llvm::SaturatingMultiply(product(shape.groups), product(shape.group_size));
  if (items > limits.max_items)
    return fail(GANTRY_ERROR_LAUNCH_SHAPE, "the launch has {} work-items, and {} takes {}", items,
                context->name(), limits.max_items);
  return GANTRY_OK;
}

Status Kernel::check_shape(const gantry_shape* shape) const {
  GANTRY_TRY(check_input(shape, "shape"));
  if ((shape->flags & ~uint32_t{GANTRY_LAUNCH_COOPERATIVE}) != 0 || shape->reserved != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "`shape` has unknown flags or a reserved field set");
  GANTRY_TRY(check_group(product(shape->group_size), shape->dynamic_shared_size));
  GANTRY_TRY(check_extents(*shape));
  if (shape->flags == 0) return GANTRY_OK;

  if (!context->limits.cooperative_launch)
    return fail(GANTRY_ERROR_UNSUPPORTED, "{} has no cooperative launch", context->name());
  gantry_occupancy room{};
  GANTRY_TRY(occupancy(static_cast<uint32_t>(product(shape->group_size)),
                       shape->dynamic_shared_size, room));
  if (product(shape->groups) > room.resident_groups)
    return fail(GANTRY_ERROR_LAUNCH_SHAPE,
                "a cooperative launch of {} groups is too large: {} holds {} groups of {} at once",
                product(shape->groups), context->name(), room.resident_groups, name);
  return GANTRY_OK;
}

Status Kernel::occupancy(uint32_t group_size, uint32_t dynamic_shared_size,
                         gantry_occupancy& result) const {
  if (group_size == 0) group_size = static_cast<uint32_t>(product(required_group_size));
  GANTRY_TRY(check_group(group_size, dynamic_shared_size));
  result = {sizeof result, group_size, context->limits.compute_units, 0};
  if (const auto& extension = context->backend.occupancy)
    return extension->occupancy(native, dynamic_shared_size, &result);
  if (group_size == 0) result.group_size = std::min(usual_group_size, max_group_size);
  return GANTRY_OK;
}

Status Kernel::reject_device(const Context& device) const {
  return fail(GANTRY_ERROR_WRONG_DEVICE, "{} was loaded on {}, not on {}", name, context->name(),
              device.name());
}

Status Kernel::reject_arguments(const gantry_argument* arguments, uint32_t count) const {
  if (count == parameters.size()) return require(arguments, "arguments");
  return fail(GANTRY_ERROR_KERNEL_ARGUMENTS, "{} takes {} argument(s), not {}", name,
              parameters.size(), count);
}

Status Kernel::check_argument(const gantry_argument& argument, uint32_t index) const {
  if (argument.value == nullptr)
    return fail(GANTRY_ERROR_KERNEL_ARGUMENTS,
                "argument {} of {} has a null `value`; it must point to the argument", index, name);
  const bool is_unsized = parameters[index].kind == GANTRY_PARAMETER_UNSIZED;
  if (is_unsized && argument.size != 0 && argument.size <= parameters[index].size) return GANTRY_OK;
  return fail(GANTRY_ERROR_KERNEL_ARGUMENTS, "argument {} of {} has {}{} bytes, not {}", index,
              name, is_unsized ? "1 to " : "", parameters[index].size, argument.size);
}

std::span<const std::byte> Kernel::argument_in(const std::byte* block,
                                               const gantry_parameter& parameter) {
  uint32_t size = parameter.size;
  if (parameter.kind == GANTRY_PARAMETER_UNSIZED)
    std::memcpy(&size, block + parameter.offset + parameter.size, sizeof size);
  return {block + parameter.offset, size};
}

void Kernel::pack_other(const gantry_parameter& parameter, const gantry_argument& argument,
                        std::byte* place) {
  std::memcpy(place, argument.value, argument.size);
  const auto size = static_cast<uint32_t>(argument.size);
  if (parameter.kind == GANTRY_PARAMETER_UNSIZED)
    std::memcpy(place + parameter.size, &size, sizeof size);
}

} // namespace gantry::core
