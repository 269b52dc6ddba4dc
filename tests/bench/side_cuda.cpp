// Plain CUDA, through the driver API. The suite "gpu-pool" allocates from the driver's pool.
#include "cuda_driver.hpp"
#include "gpu_suite.hpp"
#include "images_suite.hpp"
#include "tools_suite.hpp"

namespace {

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(result));
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

struct Graph {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  std::vector<CUgraphNode> nodes;
};

struct Link {
  Link(CUfunction function, uint32_t* target, uint32_t number) : value(target), salt(number) {
    node.func = function;
    node.gridDimX = node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
    node.blockDimX = 32;
    node.kernelParams = arguments.data();
  }

  uint32_t* value;
  uint32_t salt;
  std::array<void*, 2> arguments = {static_cast<void*>(&value), &salt};
  CUDA_KERNEL_NODE_PARAMS node{};
};

struct Cuda {
  explicit Cuda(bool from_pool) : uses_pool(from_pool) {
    check(CUDA(cuInit)(0));
    check(CUDA(cuDevicePrimaryCtxRetain)(&context, 0));
    enter_thread();
    check(CUDA(cuModuleLoadData)(&module, bench::kernel_file("bench.bin.ptx").c_str()));
    CUmemoryPool pool = nullptr;
    cuuint64_t keep_all = UINT64_MAX;
    check(CUDA(cuDeviceGetDefaultMemPool)(&pool, 0));
    check(CUDA(cuMemPoolSetAttribute)(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all));
    queue();
  }

  void enter_thread() const { check(CUDA(cuCtxSetCurrent)(context)); }

  static auto load(std::string_view bytes) {
    CUmodule loaded = nullptr;
    check(CUDA(cuModuleLoadData)(&loaded, bytes.data()));
    const auto unload = [](CUmodule each) { CUDA(cuModuleUnload)(each); };
    return std::unique_ptr<CUmod_st, decltype(unload)>(loaded, unload);
  }

  CUstream queue() {
    check(CUDA(cuStreamCreate)(&latest, CU_STREAM_NON_BLOCKING));
    return latest;
  }
  [[nodiscard]] CUfunction kernel(const char* name) const {
    CUfunction function = nullptr;
    check(CUDA(cuModuleGetFunction)(&function, module, name));
    return function;
  }

  [[nodiscard]] void* allocate(size_t size) const {
    CUdeviceptr block = 0;
    check(uses_pool ? CUDA(cuMemAllocAsync)(&block, size, latest) : CUDA(cuMemAlloc)(&block, size));
    return std::bit_cast<void*>(block);
  }
  static void* allocate_pinned(size_t size) {
    void* block = nullptr;
    check(CUDA(cuMemHostAlloc)(&block, size, 0));
    return block;
  }
  void free(void* pointer) const {
    if (uses_pool) CUDA(cuMemFreeAsync)(address(pointer), latest);
    else CUDA(cuMemFree)(address(pointer));
  }

  template <class... Arguments>
  static void launch(CUstream on, CUfunction which, uint32_t groups, uint32_t size,
                     Arguments... values) {
    std::array<void*, sizeof...(values)> arguments = {static_cast<void*>(&values)...};
    check(CUDA(cuLaunchKernel)(which, groups, 1, 1, size, 1, 1, 0, on, arguments.data(), nullptr));
  }
  static void upload(CUstream on, void* to, const void* from, size_t size) {
    check(CUDA(cuMemcpyHtoDAsync)(address(to), from, size, on));
  }
  static void download(CUstream on, void* to, const void* from, size_t size) {
    check(CUDA(cuMemcpyDtoHAsync)(to, address(from), size, on));
  }
  static bool can_fill(size_t period) { return period == 4; }
  static void fill(CUstream on, void* to, size_t size, const void* pattern, size_t /*period*/) {
    uint32_t word = 0;
    std::memcpy(&word, pattern, sizeof word);
    check(CUDA(cuMemsetD32Async)(address(to), word, size / sizeof word, on));
  }
  static void increment_on_host(CUstream on, uint64_t* counter) {
    check(CUDA(cuLaunchHostFunc)(on, [](void* data) { ++*static_cast<uint64_t*>(data); }, counter));
  }
  static void wait(CUstream on) { check(CUDA(cuStreamSynchronize)(on)); }

  static Graph graph() {
    Graph made;
    check(CUDA(cuGraphCreate)(&made.graph, 0));
    return made;
  }
  static void record(Graph& into, CUfunction function, uint32_t* value, uint32_t salt) {
    const Link link(function, value, salt);
    CUgraphNode added = nullptr;
    const bool is_first = into.nodes.empty();
    check(CUDA(cuGraphAddKernelNode)(&added, into.graph, is_first ? nullptr : &into.nodes.back(),
                                     is_first ? 0 : 1, &link.node));
    into.nodes.push_back(added);
  }
  static void update(Graph& which, uint32_t node, CUfunction function, uint32_t* value,
                     uint32_t salt) {
    const Link link(function, value, salt);
    check(CUDA(cuGraphExecKernelNodeSetParams)(which.executable, which.nodes[node], &link.node));
  }
  static void replay(Graph& which, CUstream on) {
    if (which.executable == nullptr)
      check(CUDA(cuGraphInstantiateWithFlags)(&which.executable, which.graph, 0));
    check(CUDA(cuGraphLaunch)(which.executable, on));
  }

  const bool uses_pool;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUstream latest = nullptr;
};

// With its default of 1 MiB, the driver would lose most of the lines.
void time_printing(Cuda& side) {
  check(CUDA(cuCtxSetLimit)(CU_LIMIT_PRINTF_FIFO_SIZE, 256 * bench::mib));
  check(CUDA(cuModuleLoadData)(&side.module, bench::kernel_file("cuda_printf.bin.ptx").c_str()));
  CUfunction print = side.kernel("print");
  bench::time_printing([&](uint32_t count) {
    Cuda::launch(side.latest, print, (count + 255) / 256, std::min(count, 256U), count);
    Cuda::wait(side.latest);
  });
}

} // namespace

int main(int argc, char** argv) {
  return bench::run_side(argc, argv, [](const bench::Command& command) {
    if (command.suite == "list") {
      const double start = bench::microseconds();
      check(CUDA(cuInit)(0));
      bench::report("list-devices", bench::microseconds() - start, 0);
      return;
    }
    Cuda side(command.suite == "gpu-pool");
    if (command.suite == "services") time_printing(side);
    else if (command.suite != "images") run_gpu_suite(side, command);
    else bench::time_load(side, "load", bench::kernel_file("fifty.bin." GANTRY_BENCH_GPU ".cubin"));
  });
}
