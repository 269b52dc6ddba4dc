// Gantry. A suite's name with "++" after it goes through the C++ wrapper, and otherwise through C.
#include "cpu_suite.hpp"
#include "gpu_suite.hpp"
#include "tools_suite.hpp"
#ifndef _WIN32
#include "images_suite.hpp"
#endif

#include <gantry/gantry.hpp>

namespace {

using gantry::check;
using gantry::Graph;
using gantry::Kernel;
using gantry::Queue;

struct ThroughC {
  explicit ThroughC(const char* selector) : device(gantry::Device::find(selector)) {}

  [[nodiscard]] Queue queue() const { return Queue(device); }
  [[nodiscard]] Kernel kernel(const char* name) const { return program.kernel(name); }
  [[nodiscard]] gantry::Program load(std::string_view bytes) const { return {device, bytes}; }
  [[nodiscard]] Graph graph() const { return Graph(device); }

  [[nodiscard]] void* allocate(size_t size, gantry_memory_kind kind = GANTRY_MEMORY_DEVICE) const {
    void* pointer = nullptr;
    check(gantry_allocate(device.handle(), kind, size, 0, &pointer));
    return pointer;
  }
  [[nodiscard]] void* allocate_pinned(size_t size) const {
    return allocate(size, GANTRY_MEMORY_PINNED);
  }
  static void free(void* pointer) { gantry_free(pointer); }

  template <class... Arguments>
  static void launch(const Queue& on, Kernel which, uint32_t groups, uint32_t size,
                     Arguments... values) {
    const gantry_shape shape = GANTRY_SHAPE_1D(groups, size);
    const std::array<gantry_argument, sizeof...(values)> arguments = {
        {{&values, sizeof(Arguments)}...}};
    check(gantry_launch(on.handle(), which.handle(), &shape, arguments.data(), arguments.size()));
  }
  static void upload(const Queue& on, void* to, const void* from, size_t size) {
    check(gantry_copy(on.handle(), to, from, size));
  }
  static void download(const Queue& on, void* to, const void* from, size_t size) {
    upload(on, to, from, size);
  }
  static bool can_fill(size_t /*period*/) { return true; }
  static void fill(const Queue& on, void* to, size_t size, const void* pattern, size_t period) {
    check(gantry_fill(on.handle(), to, size, pattern, period));
  }
  static void increment_on_host(const Queue& on, uint64_t* counter) {
    const auto increment = [](void* data, gantry_status status) {
      ++*static_cast<uint64_t*>(data);
      return status;
    };
    check(gantry_queue_call(on.handle(), increment, counter));
  }
  static void wait(const Queue& on) { check(gantry_queue_wait(on.handle(), GANTRY_FOREVER)); }

  static void record(Graph& into, Kernel link, uint32_t* value, uint32_t salt) {
    into.launch(link, gantry::Shape({1}, {32}), value, salt);
  }
  static void update(Graph& which, uint32_t node, Kernel /*link*/, uint32_t* value, uint32_t salt) {
    which.update(node, value, salt);
  }
  static void replay(const Graph& which, const Queue& on) { which.replay(on); }

  const gantry::Runtime runtime;
  const gantry::Device device;
  const gantry::Program program{device, bench::kernel_file("bench.bin")};
};

struct ThroughCpp : ThroughC {
  using ThroughC::ThroughC;

  template <class... Arguments>
  static void launch(const Queue& on, Kernel which, uint32_t groups, uint32_t size,
                     Arguments... values) {
    on.launch(which, gantry::Shape({groups}, {size}), values...);
  }
  static void upload(const Queue& on, void* to, const void* from, size_t size) {
    on.copy(gantry::Span(static_cast<char*>(to), size),
            gantry::Span(static_cast<const char*>(from), size));
  }
  static void download(const Queue& on, void* to, const void* from, size_t size) {
    upload(on, to, from, size);
  }
  static void increment_on_host(const Queue& on, uint64_t* counter) {
    on.call([counter] { ++*counter; });
  }
  static void wait(const Queue& on) { on.wait(); }
};

template <class Side> void run_suite(const bench::Command& command) {
  const bool is_cpu = command.suite.starts_with("cpu");
  const bool is_opencl = command.suite.starts_with("opencl");
  const char* other = is_opencl ? "opencl" : "cuda";
  // Windows has no library path, but takes a DLL that is loaded already.
  if (command.suite.starts_with("null"))
    test::find_symbol(test::build_folder() / "drivers" / "null" / test::cuda_library, "cuInit");
  Side side(is_cpu ? "host" : other);
  if (is_cpu) run_cpu_suite(side, command);
  else if (is_opencl) run_opencl_suite(side, command);
  else if (command.suite.starts_with("null")) bench::run_null_suite(side);
  else run_gpu_suite(side, command);
}

void time_images([[maybe_unused]] bool on_host) {
#ifndef _WIN32
  ThroughC side(on_host ? "host" : "cuda");
  const Queue queue = side.queue(); // As the peers have.
  bench::time_bitcode(side, on_host ? "host" : "nvptx");
  bench::time_bundles(side, on_host ? "so" : GANTRY_BENCH_GPU ".cubin");
#endif
}

// The suite's name may start with "host-", and end with "-traced".
void time_tools(std::string_view suite) {
  const auto trace = std::filesystem::temp_directory_path() /
                     ("gantry-trace-" + std::to_string(bench::microseconds()));
  if (suite.ends_with("traced")) test::set_variable("GANTRY_TRACE", trace);
  {
    const ThroughC side(suite.starts_with("host") ? "host" : "cuda");
    if (suite.ends_with("services")) bench::run_services_suite(side);
    else bench::run_calls_suite(side);
  }
  std::filesystem::remove(trace);
}

void time_listing() {
  const double start = bench::microseconds();
  const gantry::Runtime runtime;
  size_t letters = 0;
  for (const auto device : gantry::Device::list("cuda")) letters += std::strlen(device.info().name);
  bench::report("list-devices", bench::microseconds() - start, 0);
  bench::expect(letters != 0, "no device");
}

} // namespace

int main(int argc, char** argv) {
  return bench::run_side(argc, argv, [](const bench::Command& command) {
    if (command.suite == "list") time_listing();
    else if (std::regex_search(command.suite, std::regex("services|calls")))
      time_tools(command.suite);
    else if (command.suite.ends_with("images")) time_images(command.suite == "host-images");
    else if (command.suite.ends_with("++")) run_suite<ThroughCpp>(command);
    else run_suite<ThroughC>(command);
  });
}
