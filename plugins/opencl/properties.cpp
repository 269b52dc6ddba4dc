// A device's properties. What its driver cannot tell is left out.
#include "backend.hpp"

#include <algorithm>

namespace gantry::opencl {
namespace {

using Names = std::initializer_list<std::pair<const char*, cl_device_info>>;

class Describer {
public:
  Describer(const gantry_backend_device& device, gantry_property_sink* sink)
      : add(sink), device_(device) {}

  template <class Value> bool ask(cl_device_info name, Value& value) {
    const cl_int result = device_.ask(name, value);
    if (failure == CL_SUCCESS) failure = unless_refused(result);
    return result == CL_SUCCESS;
  }

  template <class Number> void numbers(Names names) {
    for (const auto& [property, name] : names)
      if (Number value{}; ask(name, value)) add.number(property, value);
  }

  void texts(Names names) {
    for (const auto& [property, name] : names)
      if (std::string value; ask(name, value) && !value.empty()) add.text(property, value);
  }

  void floating_point(const char* property, cl_device_info name) {
    constexpr std::pair<cl_device_fp_config, uint64_t> bits[] = {
        {CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, GANTRY_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
        {CL_FP_ROUND_TO_NEAREST, GANTRY_FP_ROUND_TO_NEAREST},
        {CL_FP_ROUND_TO_ZERO, GANTRY_FP_ROUND_TO_ZERO},
        {CL_FP_ROUND_TO_INF, GANTRY_FP_ROUND_TO_INFINITY},
        {CL_FP_INF_NAN, GANTRY_FP_INFINITY_AND_NAN},
        {CL_FP_DENORM, GANTRY_FP_DENORMALS},
        {CL_FP_FMA, GANTRY_FP_FUSED_MULTIPLY_ADD},
        {CL_FP_SOFT_FLOAT, GANTRY_FP_SOFTWARE}};
    cl_device_fp_config config = 0;
    ask(name, config);
    uint64_t value = 0;
    for (const auto& [theirs, ours] : bits) value |= (config & theirs) != 0 ? ours : 0;
    add.number(property, value);
  }

  const kit::PropertyWriter add;
  cl_int failure = CL_SUCCESS;

private:
  const gantry_backend_device& device_;
};

// It has no PCI domain, so it tells nothing where two devices differ only in that.
void add_amd_address(const gantry_backend_device& device, Describer& describer) {
  using Topology = std::array<uint8_t, 24>;
  Topology own{};
  if (!describer.ask(CL_DEVICE_TOPOLOGY_AMD, own) || own[0] != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
    return;
  const auto has_same_address = [&](cl_device_id other) {
    Topology topology{};
    query(topology, driver.clGetDeviceInfo, other, cl_device_info{CL_DEVICE_TOPOLOGY_AMD});
    return std::ranges::equal(std::span(topology).last(3), std::span(own).last(3));
  };
  cl_int result = CL_SUCCESS;
  if (std::ranges::count_if(devices_of(device.platform, result), has_same_address) == 1)
    describer.add.pci_address(0, own[21], own[22], own[23]);
}

void add_identity(const gantry_backend_device& device, Describer& describer) {
  const kit::PropertyWriter& add = describer.add;
  describer.texts({{GANTRY_PROPERTY_NAME, CL_DEVICE_NAME},
                   {GANTRY_PROPERTY_PRODUCT_NAME, CL_DEVICE_NAME},
                   {GANTRY_PROPERTY_VENDOR, CL_DEVICE_VENDOR},
                   {GANTRY_PROPERTY_DRIVER_VERSION, CL_DRIVER_VERSION}});
  const char* other_type = (device.type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu" : "accelerator";
  add.text(GANTRY_PROPERTY_TYPE, (device.type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : other_type);

  if (std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{}; device.has_extension("cl_khr_device_uuid") &&
                                                    describer.ask(CL_DEVICE_UUID_KHR, uuid) &&
                                                    uuid != decltype(uuid){})
    add.uuid(uuid.data());
  if (device.has_extension("cl_amd_device_attribute_query")) {
    add_amd_address(device, describer);
    describer.texts({{GANTRY_PROPERTY_ARCHITECTURE, CL_DEVICE_NAME},
                     {GANTRY_PROPERTY_PRODUCT_NAME, CL_DEVICE_BOARD_NAME_AMD}});
    describer.numbers<cl_uint>({{GANTRY_PROPERTY_SUB_GROUP_SIZE, CL_DEVICE_WAVEFRONT_WIDTH_AMD}});
  }
  if (cl_device_pci_bus_info_khr pci{};
      device.has_extension("cl_khr_pci_bus_info") && describer.ask(CL_DEVICE_PCI_BUS_INFO_KHR, pci))
    add.pci_address(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
  if (device.has_extension("cl_nv_device_attribute_query")) {
    cl_uint major = 0;
    cl_uint minor = 0;
    if (describer.ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) &&
        describer.ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor))
      add.text(GANTRY_PROPERTY_ARCHITECTURE, kit::join("sm_", major, minor));
    describer.numbers<cl_uint>({{GANTRY_PROPERTY_SUB_GROUP_SIZE, CL_DEVICE_WARP_SIZE_NV}});
  }
}

void add_limits(const gantry_backend_device& device, Describer& describer) {
  const kit::PropertyWriter& add = describer.add;
  describer.numbers<cl_uint>({{GANTRY_PROPERTY_VENDOR_ID, CL_DEVICE_VENDOR_ID},
                              {GANTRY_PROPERTY_COMPUTE_UNITS, CL_DEVICE_MAX_COMPUTE_UNITS},
                              {GANTRY_PROPERTY_ADDRESS_BITS, CL_DEVICE_ADDRESS_BITS}});
  if (cl_uint clock = 0; describer.ask(CL_DEVICE_MAX_CLOCK_FREQUENCY, clock) && clock != 0)
    add.number(GANTRY_PROPERTY_CLOCK_MHZ, clock);
  describer.numbers<cl_ulong>({{GANTRY_PROPERTY_MEMORY_SIZE, CL_DEVICE_GLOBAL_MEM_SIZE},
                               {GANTRY_PROPERTY_MAX_ALLOCATION_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE},
                               {GANTRY_PROPERTY_MAX_SHARED_SIZE, CL_DEVICE_LOCAL_MEM_SIZE}});
  describer.numbers<size_t>({{GANTRY_PROPERTY_MAX_GROUP_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE}});
  std::vector<size_t> extents;
  describer.ask(CL_DEVICE_MAX_WORK_ITEM_SIZES, extents);
  extents.resize(3, 1);
  for (size_t dimension = 0; dimension < 3; ++dimension) {
    const std::string axis(1, "xyz"[dimension]);
    add.number(("max_group_size_" + axis).c_str(), extents[dimension]);
    add.number(("max_groups_" + axis).c_str(), INT32_MAX); // OpenCL states no limit.
  }
  add.number(GANTRY_PROPERTY_COOPERATIVE_LAUNCH, 0);
  add.number(GANTRY_PROPERTY_SHARES_HOST_MEMORY, device.shares_host_memory ? 1 : 0);
  // A running kernel need not reach memory that is allocated after its launch.
  const bool is_served =
      device.has_pinned_memory && device.clGetDeviceGlobalVariablePointerINTEL != nullptr;
  add.text(GANTRY_PROPERTY_SERVICES, is_served ? "printf assert call_host" : "none");
  add.number(GANTRY_PROPERTY_PINNED_MEMORY, device.has_pinned_memory ? 1 : 0);
  add.number(GANTRY_PROPERTY_SHARED_MEMORY, device.has_shared_memory ? 1 : 0);
}

void add_languages(const gantry_backend_device& device, Describer& describer) {
  const kit::PropertyWriter& add = describer.add;
  describer.floating_point(GANTRY_PROPERTY_HALF_FP, CL_DEVICE_HALF_FP_CONFIG);
  describer.floating_point(GANTRY_PROPERTY_SINGLE_FP, CL_DEVICE_SINGLE_FP_CONFIG);
  describer.floating_point(GANTRY_PROPERTY_DOUBLE_FP, CL_DEVICE_DOUBLE_FP_CONFIG);
  describer.numbers<cl_uint>(
      {{GANTRY_PROPERTY_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR},
       {GANTRY_PROPERTY_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT},
       {GANTRY_PROPERTY_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT},
       {GANTRY_PROPERTY_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG},
       {GANTRY_PROPERTY_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF},
       {GANTRY_PROPERTY_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT},
       {GANTRY_PROPERTY_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE}});
  add.spirv(device.spirv_version);
  if (const char* format = own_format(device))
    describer.texts({{kit::join(GANTRY_PROPERTY_IMAGE_FORMAT, format).c_str(), CL_DRIVER_VERSION}});
  if (device.language_version != 0)
    add.text(GANTRY_PROPERTY_IMAGE_FORMAT "opencl-c", kit::version_text(device.language_version));
  describer.texts({{GANTRY_PROPERTY_IMAGE_FORMAT "opencl-binary", CL_DRIVER_VERSION},
                   {GANTRY_PROPERTY_BUILT_IN_KERNELS, CL_DEVICE_BUILT_IN_KERNELS},
                   {"opencl.version", CL_DEVICE_VERSION},
                   {"opencl.c_version", CL_DEVICE_OPENCL_C_VERSION},
                   {"opencl.il_versions", CL_DEVICE_IL_VERSION},
                   {"opencl.spir_versions", CL_DEVICE_SPIR_VERSIONS},
                   {"opencl.extensions", CL_DEVICE_EXTENSIONS}});
  const char* svm = device.fine_grain_flags != 0 ? "fine-grained SVM" : "coarse-grained SVM";
  add.text("opencl.pointers", device.uses_usm ? "USM" : svm);
}

} // namespace

gantry_status describe(gantry_backend_device* device, gantry_property_sink* sink) {
  Describer describer(*device, sink);
  add_identity(*device, describer);
  add_limits(*device, describer);
  add_languages(*device, describer);
  return check(describer.failure, "clGetDeviceInfo");
}

} // namespace gantry::opencl
