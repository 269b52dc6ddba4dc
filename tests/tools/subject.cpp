// A program for the tools to watch: subject SCENARIO [ARGUMENT]. Tests find lines by their
// comments.
#include "shared.hpp"
#include "system.hpp"

#include <gantry/gantry.hpp>

#include <cstdio>
#include <map>
#include <numeric>
#include <thread>

using namespace gantry;

namespace {

std::string kernels(const char* name) {
  return read_image(test::build_folder() / "kernels" / name);
}

struct Subject {
  void scale(const Program& from, size_t count) const {
    std::vector<float> host(count);
    std::iota(host.begin(), host.end(), 1.0F);
    const Buffer<float> values(device, count);
    queue.copy(values, host);
    queue.launch(from.kernel("scale"), Shape::covering(count, 64), values,
                 static_cast<uint32_t>(count));
    queue.copy(host, values);
    queue.wait();
  }

  void work() const {
    queue.fill(program.global<uint32_t>("offset"), 5);
    for (int round = 0; round < 3; ++round) scale(program, 100'000);
    const Buffer<uint32_t> words(device, 1000);
    Graph graph(device);
    graph.fill(words, 1U);
    graph.launch(poke, single, words, 3);
    std::thread([&] { graph.replay(queue); }).join();
    queue.call([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
    queue.wait();
    gantry_event_destroy({});
  }

  void many(size_t count) const {
    const Buffer<uint32_t> word(device, 1);
    for (size_t i = 0; i < count; ++i) {
      const Buffer<char> other(device, 1000);
      if (i % 100 == 0) queue.launch(poke, single, word, 0);
    }
    queue.wait();
  }

  // Its links are freed before the launch has run.
  void walk(size_t length) const {
    const Buffer<Link*> last(device, 1);
    const Buffer<char> unrelated(device, 64 << 20);
    std::vector<Buffer<Link>> links;
    for (size_t i = 0; i < length; ++i) {
      const std::array link = {Link{links.empty() ? nullptr : links.back().data(), i}};
      queue.copy(links.emplace_back(device, 1 + (i % 2 * 300'000)).subspan(0, 1), link);
      queue.wait();
    }
    queue.call([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
    queue.launch(program.kernel("walk"), single, links.back(), last);
    links.clear();
    queue.wait();
  }

  void misuse(const std::string& how, int32_t index) const {
    void* block = nullptr;
    check(gantry_allocate(device.handle(), GANTRY_MEMORY_DEVICE, 400, 0, &block)); // allocation
    const Buffer<void*> holder(device, 1);
    queue.fill(holder, block);
    queue.wait();
    if (how.ends_with("freed")) check(gantry_free(block)); // free
    const Buffer<char> successor(device, 400);
    std::array<char, 404> host{};
    if (how == "free-freed") check(gantry_free(block)); // second free
    if (how.starts_with("copy"))
      check(gantry_copy(queue.handle(), host.data(), block, host.size()));
    if (how.starts_with("poke")) queue.launch(poke, single, block, index); // poke
    if (how.starts_with("through"))
      queue.launch(program.kernel("poke_through"), single, holder, index);
    queue.wait();
    if (how != "leak" && !how.ends_with("freed")) check(gantry_free(block));
  }

  void trap() const {
    const Buffer<uint32_t> words(device, 2);
    queue.fill(words, 0U);
    queue.launch(poke, single, words, 1);                   // earlier launch
    queue.launch(program.kernel("give_up"), single, words); // trap
    queue.wait();
  }

  // Each of these ends a kernel, which a GPU's context does not survive.
  void fail_service(const std::string& how) const {
    const Program own(device, kernels("service.bin"));
    const Buffer<double> memory(device, 4096);
    std::vector<double> host(memory.size());
    if (how == "mismatch") own.serve("mix", [](int, Mixed given) { return given; });
    if (how == "throw") own.serve("mix", [](uint8_t, Mixed) -> Mixed { throw std::exception(); });
    queue.fill(memory, 1.1);
    const Queue doomed(device);
    doomed.after(queue.record());
    if (how == "assert") doomed.launch(own.kernel("insist"), Shape({4}, {32}), 70U);
    else if (how == "long") doomed.launch(own.kernel("print_text"), single, memory);
    else if (how == "free") doomed.launch(own.kernel("give"), single, memory);
    else doomed.launch(own.kernel("ask"), Shape({8}, {64}), memory);
    try {
      doomed.copy(host, memory);
      doomed.wait();
    } catch (const Error&) {
      if (std::string_view(device.info().selector).starts_with("cuda")) throw;
      queue.launch(own.kernel("count_off"), single, 0U);
      queue.wait();
      throw;
    }
  }

  void print_usage() const {
    for (int round = 0; round < 10; ++round) const Buffer<char> each(device, 100);
    std::printf("%d\n", static_cast<int>(device.memory(GANTRY_MEMORY_DEVICE).driver_allocations));
    const Buffer<uint32_t> word(device, 1);
    for (int round = 0; round < 400; ++round) queue.launch(poke, single, word, 0);
    queue.wait();
    std::printf("%d\n", static_cast<int>(queue.info().batched_launches));
  }

  const Runtime runtime;
  const Device device = Device::find();
  const Program program{device, kernels("subject.bin")};
  const Kernel poke = program.kernel("poke");
  const Queue queue{device};
  const Shape single{{1}, {1}};
};

void run(const std::string& scenario, const std::string& argument) {
  if (scenario == "twice") run("work", {});
  const Subject subject;
  const auto& [runtime, device, program, poke, queue, single] = subject;
  const int number =
      std::atoi(argument.c_str()); // NOLINT(bugprone-unchecked-string-to-number-conversion)
  if (scenario == "work" || scenario == "twice" || scenario == "exit" || scenario == "stay") {
    subject.work();
    if (scenario == "exit") std::exit(0);
    if (scenario != "stay") return;
    std::puts("waiting");
    std::ignore = std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::minutes(1));
  } else if (scenario == "many") {
    subject.many(static_cast<size_t>(number));
  } else if (scenario == "scale") {
    subject.scale(program, static_cast<size_t>(number));
  } else if (scenario == "walk") {
    subject.walk(static_cast<size_t>(number));
  } else if (scenario == "trap") {
    subject.trap();
  } else if (scenario == "service") {
    subject.fail_service(argument);
  } else if (scenario == "usage") {
    subject.print_usage();
  } else if (scenario == "global-pointer") {
    queue.launch(program.kernel("point_at_global"), single, Buffer<void*>(device, 1));
  } else if (scenario == "profile") {
    const Program profiled(device, kernels("profiled.bin"));
    subject.scale(profiled, 1000);
    if (argument == "exit") std::exit(0);
  } else if (scenario == "launch") {
    const Program other(device, read_image(std::u8string(argument.begin(), argument.end())));
    queue.launch(other.kernels().at(0), single, Buffer<uint32_t>(device, 1), 0);
  } else {
    subject.misuse(scenario, number);
  }
}

} // namespace

int main(int argc, char** argv) try {
  run(argc > 1 ? argv[1] : "work", argc > 2 ? argv[2] : "");
  return 0;
} catch (const Error& error) {
  std::printf("%s: %s\n", gantry_status_name(error.status()), error.what());
  return 1;
}
