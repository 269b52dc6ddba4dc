#include "backend.hpp"

namespace gantry::level_zero {
namespace {

uint64_t floating_point_bits(ze_device_fp_flags_t flags) {
  constexpr std::pair<uint32_t, uint64_t> bits[] = {
      {ZE_DEVICE_FP_FLAG_DENORM, GANTRY_FP_DENORMALS},
      {ZE_DEVICE_FP_FLAG_INF_NAN, GANTRY_FP_INFINITY_AND_NAN},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST, GANTRY_FP_ROUND_TO_NEAREST},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO, GANTRY_FP_ROUND_TO_ZERO},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_INF, GANTRY_FP_ROUND_TO_INFINITY},
      {ZE_DEVICE_FP_FLAG_FMA, GANTRY_FP_FUSED_MULTIPLY_ADD},
      {ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT, GANTRY_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
      {ZE_DEVICE_FP_FLAG_SOFT_FLOAT, GANTRY_FP_SOFTWARE}};
  uint64_t result = 0;
  for (const auto& [theirs, ours] : bits)
    if ((flags & theirs) != 0) result |= ours;
  return result;
}

const char* type_text(ze_device_type_t type) {
  if (type == ZE_DEVICE_TYPE_GPU) return "gpu";
  return type == ZE_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

void describe_identity(const gantry_backend_device& device, const kit::PropertyWriter& add) {
  const ze_device_properties_t& properties = device.properties;
  const std::string architecture =
      device.ip_version.empty() ? "0x" + kit::hex(properties.deviceId, 4) : device.ip_version;
  add.text(GANTRY_PROPERTY_NAME, device.is_part()
                                     ? kit::join(properties.name, ", part ", properties.subdeviceId)
                                     : properties.name);
  add.text(GANTRY_PROPERTY_PRODUCT_NAME, properties.name);
  add.text(GANTRY_PROPERTY_TYPE, type_text(properties.type));
  add.text(GANTRY_PROPERTY_VENDOR, vendor_text(device));
  add.text(GANTRY_PROPERTY_DRIVER_VERSION, driver_version_text(device));
  add.text(GANTRY_PROPERTY_ARCHITECTURE, architecture);
  add.uuid(properties.uuid.id);
  add.number(GANTRY_PROPERTY_VENDOR_ID, properties.vendorId);
  add.number("level_zero.device_id", properties.deviceId);
  add.text("level_zero.api_version", kit::version_text(device.platform.api_version));
  add.number("level_zero.integrated", device.is_integrated() ? 1 : 0);
  if (device.is_part()) add.number("level_zero.sub_device", properties.subdeviceId);

  add.spirv(device.module.spirvVersionSupported);
  if (properties.vendorId == intel_pci_id)
    add.text(GANTRY_PROPERTY_IMAGE_FORMAT "zebin", architecture);
}

void describe_compute(const gantry_backend_device& device, const kit::PropertyWriter& add) {
  const ze_device_properties_t& properties = device.properties;
  const ze_device_compute_properties_t& compute = device.compute;
  add.number(GANTRY_PROPERTY_COMPUTE_UNITS, uint64_t{properties.numSlices} *
                                                properties.numSubslicesPerSlice *
                                                properties.numEUsPerSubslice);
  add.number(GANTRY_PROPERTY_CLOCK_MHZ, properties.coreClockRate);
  add.number(GANTRY_PROPERTY_SUB_GROUP_SIZE,
             std::max(std::ranges::max(compute.subGroupSizes), uint32_t{1}));
  add.number(GANTRY_PROPERTY_MAX_GROUP_SIZE, compute.maxTotalGroupSize);
  add.number(GANTRY_PROPERTY_MAX_GROUP_SIZE_X, compute.maxGroupSizeX);
  add.number(GANTRY_PROPERTY_MAX_GROUP_SIZE_Y, compute.maxGroupSizeY);
  add.number(GANTRY_PROPERTY_MAX_GROUP_SIZE_Z, compute.maxGroupSizeZ);
  add.number(GANTRY_PROPERTY_MAX_GROUPS_X, compute.maxGroupCountX);
  add.number(GANTRY_PROPERTY_MAX_GROUPS_Y, compute.maxGroupCountY);
  add.number(GANTRY_PROPERTY_MAX_GROUPS_Z, compute.maxGroupCountZ);
  // The driver hands a kernel its global size in 32 bits.
  for (const char* name :
       {GANTRY_PROPERTY_MAX_ITEMS_X, GANTRY_PROPERTY_MAX_ITEMS_Y, GANTRY_PROPERTY_MAX_ITEMS_Z})
    add.number(name, UINT32_MAX);
  add.number(GANTRY_PROPERTY_MAX_SHARED_SIZE, compute.maxSharedLocalMemory);
  constexpr uint32_t cooperates = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
  add.number(GANTRY_PROPERTY_COOPERATIVE_LAUNCH,
             (device.compute_group.flags & cooperates) != 0 ? 1 : 0);
  add.number("level_zero.copy_engine", device.copy_ordinal ? 1 : 0);

  const ze_device_module_properties_t& module = device.module;
  const auto if_present = [&](uint32_t type, ze_device_fp_flags_t flags) {
    return (module.flags & type) != 0 ? floating_point_bits(flags) : 0;
  };
  add.number(GANTRY_PROPERTY_HALF_FP, if_present(ZE_DEVICE_MODULE_FLAG_FP16, module.fp16flags));
  add.number(GANTRY_PROPERTY_SINGLE_FP, floating_point_bits(module.fp32flags));
  add.number(GANTRY_PROPERTY_DOUBLE_FP, if_present(ZE_DEVICE_MODULE_FLAG_FP64, module.fp64flags));
  add.vector_widths(0);
}

void describe_memory(const gantry_backend_device& device, const kit::PropertyWriter& add) {
  const ze_memory_access_cap_flags_t shared = device.access.sharedSingleDeviceAllocCapabilities;
  add.number(GANTRY_PROPERTY_ADDRESS_BITS, 64);
  // Memory that is allocated after a launch is not resident for it.
  add.text(GANTRY_PROPERTY_SERVICES, "printf assert call_host");
  add.number(GANTRY_PROPERTY_MEMORY_CLOCK_MHZ, device.memory_clock_mhz);
  add.number(GANTRY_PROPERTY_MEMORY_SIZE, device.memory_size);
  add.number(GANTRY_PROPERTY_MAX_ALLOCATION_SIZE, device.takes_large_allocations()
                                                      ? device.memory_size
                                                      : device.properties.maxMemAllocSize);
  add.number(GANTRY_PROPERTY_SHARES_HOST_MEMORY, 0);
  add.number(GANTRY_PROPERTY_SHARED_MEMORY, shared != 0 ? 1 : 0);
  // There, the host's touching one part of a block would undo a kernel's writes to another.
  const bool moves_whole =
      !device.is_integrated() && (shared & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT) == 0;
  add.number(GANTRY_PROPERTY_SHARED_MEMORY_MOVES_WHOLE, moves_whole ? 1 : 0);
}

} // namespace

gantry_status describe(gantry_backend_device* device, gantry_property_sink* sink) {
  const kit::PropertyWriter add(sink);
  describe_identity(*device, add);
  // Not every device is on a PCI bus, and not every system tells.
  auto pci = blank<ze_pci_ext_properties_t>(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
  if (device->platform.tells_pci_address &&
      driver.zeDevicePciGetPropertiesExt(device->root, &pci) == ZE_RESULT_SUCCESS)
    add.pci_address(pci.address.domain, pci.address.bus, pci.address.device, pci.address.function);
  describe_compute(*device, add);
  describe_memory(*device, add);
  return GANTRY_OK;
}

} // namespace gantry::level_zero
