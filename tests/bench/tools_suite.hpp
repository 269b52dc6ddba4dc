// Kernels that call the host, and what a trace costs.
#pragma once

#include "harness.hpp"
#include "output.hpp"

namespace bench {

// `print(count)` launches that many work-items, which each print a line, and waits. The text goes
// to a file.
template <class Print> void time_printing(const Print& print) {
  for (const uint32_t count : {1U, 1000U, 100'000U, 1'000'000U}) {
    std::vector<double> times(count < 1'000'000 ? 11 : 3);
    for (double& time : times) {
      const std::string text = test::output_of([&] {
        time = -microseconds();
        print(count);
        std::ignore = std::fflush(stdout);
        time += microseconds();
      });
      expect(std::ranges::count(text, '\n') == count, "lines are missing");
    }
    std::ranges::sort(times);
    report("printf/" + std::to_string(count), times[times.size() / 2], 0);
  }
}

template <class Side> void run_services_suite(const Side& side) {
  const gantry::Program program(side.device, kernel_file("bench_services.bin"));
  const auto queue = side.queue();
  const auto run = [&](const char* kernel, uint32_t items, uint32_t argument) {
    queue.launch(program.kernel(kernel), gantry::Shape::covering(items, std::min(items, 256U)),
                 argument);
    queue.wait();
  };
  time_printing([&](uint32_t count) { run("print", count, count); });
  uint64_t calls = 0;
  program.serve("next", [&](uint32_t value) { return ++calls, value + 1; });
  measure("host-call/round trip", 1000, [&] { run("ask", 1, 1000); });
  measure("host-call/each of 65536 at once", 65536, [&] { run("ask", 65536, 1); });
  measure("malloc-free/round trip", 1000, [&] { run("churn", 1, 1000); });
  expect(calls > 65536, "the function was not called");
}

// In runs long enough for the trace's writer to hold a caller up, if it is the slower.
template <class Side> void run_calls_suite(const Side& side) {
  constexpr int count = 100'000;
  const auto queue = side.queue();
  auto* word = static_cast<uint32_t*>(side.allocate(4));
  gantry_pointer_info info{};
  info.struct_size = sizeof info;
  measure("call/describe", count, [&] {
    for (int i = 0; i < count; ++i) gantry_pointer_describe(word, &info);
  });
  measure("call/allocate or free", count, [&] {
    for (int i = 0; i < count / 2; ++i) side.free(side.allocate(1000));
  });
  measure("call/wait for an idle queue", count, [&] {
    for (int i = 0; i < count; ++i) side.wait(queue);
  });
  const auto link = side.kernel("link0");
  measure("call/launch, back to back", 1000, [&] {
    for (uint32_t i = 0; i < 1000; ++i) side.launch(queue, link, 1, 1 + (i * i % 31), word, i);
    side.wait(queue);
  });
  side.free(word);
}

} // namespace bench
