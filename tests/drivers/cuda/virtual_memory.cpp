// Only whole reservations are mapped, each to memory of its own.
#include "driver.hpp"
#include "os.hpp"

using namespace stand_in;
using namespace stand_in::cuda;

namespace {

// The real driver ignores a hint in smaller units.
constexpr size_t granularity = size_t{32} << 20;

struct Physical : Resource {
  size_t size = 0;
};

} // namespace

CUresult cuMemAddressReserve(CUdeviceptr* start, size_t size, size_t /*alignment*/,
                             CUdeviceptr hint, unsigned long long /*flags*/) {
  STAND_IN_CALL;
  insist(size % granularity == 0 && hint % granularity == 0, "a reservation is not aligned");
  void* probe = gantry::host::os::map_memory_at(bytes_at(hint), size);
  if (probe != nullptr) gantry::host::os::unmap(probe, size);
  *start = probe != nullptr ? hint : CUdeviceptr{1} << 60;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t /*size*/) {
  count_call(__func__);
  insist(!memory_at(bytes_at(start)), "a reservation is freed while it is mapped");
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties, unsigned long long /*flags*/) {
  STAND_IN_CALL;
  insist(properties->location.id == current_context().device, "memory of another device");
  const auto memory = std::make_shared<Physical>();
  memory->size = size;
  *handle = reinterpret_cast<CUmemGenericAllocationHandle>(add_handle(memory));
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  count_call(__func__);
  find_own<Physical>(bytes_at(handle), true);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  STAND_IN_CALL;
  insist(find_own<Physical>(bytes_at(handle))->size == size, "a mapping of a part");
  const void* base = allocate(Memory::Kind::device, current_context().device, size,
                              device_memory_size, bytes_at(start));
  return base != nullptr ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc* /*access*/,
                        size_t /*count*/) {
  STAND_IN_CALL;
  memory_holding(bytes_at(start), size);
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr start, size_t /*size*/) {
  count_call(__func__);
  release(bytes_at(start), {Memory::Kind::device});
  return CUDA_SUCCESS;
}
