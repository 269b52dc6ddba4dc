// Memory at a given address, by way of the driver's virtual memory.
#include "backend.hpp"

namespace gantry::cuda {
namespace {

gantry_status map(gantry_backend_context* context, CUdeviceptr start, uint64_t size) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = context->device.handle;
  CUmemGenericAllocationHandle memory = 0;
  GANTRY_CUDA(mem_create(&memory, size, &properties, 0));
  const CUresult mapped = driver.mem_map(start, size, 0, memory, 0);
  driver.mem_release(memory); // The mapping keeps it.
  GANTRY_TRY(check(mapped, "mem_map"));
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const CUresult allowed = driver.mem_set_access(start, size, &access, 1);
  if (allowed != CUDA_SUCCESS) driver.mem_unmap(start, size);
  return check(allowed, "mem_set_access");
}

gantry_status allocate(gantry_backend_context* context, void* wanted, uint64_t size) {
  if (!driver.can_place)
    return kit::fail(GANTRY_ERROR_UNSUPPORTED, "this CUDA driver cannot allocate at an address");
  const BlockingScope scope(context->handle);
  CUdeviceptr start = 0;
  GANTRY_CUDA(mem_address_reserve(&start, size, 0, address(wanted), 0));
  const gantry_status status = start == address(wanted)
                                   ? kit::guarded<map>(context, start, size)
                                   : kit::host->fail(GANTRY_ERROR_INVALID_POINTER, 0,
                                                     "the driver offers only other addresses");
  if (status != GANTRY_OK) driver.mem_address_free(start, size);
  return status;
}

void release(gantry_backend_context* context, void* start, uint64_t size) {
  const BlockingScope scope(context->handle);
  driver.mem_unmap(address(start), size);
  driver.mem_address_free(address(start), size);
}

} // namespace

const gantry_place_extension place_extension = {kit::guarded<allocate>, release};

} // namespace gantry::cuda
