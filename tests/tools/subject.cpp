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

  void end_at_once_after_a_trap() const {
    const Program own(device, kernels("service.bin"));
    queue.launch(own.kernel("last_words"), single, 500U);
    std::_Exit(gantry_queue_wait(queue.handle(), GANTRY_FOREVER) == GANTRY_OK ? 0 : 1);
  }

  void walk_the_heap() const {
    const Program own(device, kernels("service.bin"));
    const Buffer<Link*> head(device, 1);
    std::array<Link*, 1> first{};
    queue.launch(own.kernel("make_lists"), single, head, 4U);
    queue.copy(first, head);
    queue.wait();
    queue.launch(program.kernel("walk"), single, first[0], head);
    queue.wait();
  }

  // The first buffer ends where the second starts.
  void measure() const {
    const Buffer<char> first(device, 1024);
    const Buffer<int64_t> second(device, 128);
    queue.launch(program.kernel("measure"), single, first, first.data() + first.size(), second);
  }

  void overrun_many() const {
    const Buffer<void*> holder(device, 1);
    for (int32_t round = 1; round <= 300; ++round) {
      const int32_t count = 1 + (round * 7919 % 200'000);
      const Buffer<uint32_t> words(device, static_cast<size_t>(count));
      queue.fill(holder, words.data());
      queue.launch(program.kernel("poke_through"), single, holder, count);
      queue.wait();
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

// Another thread goes on calling, and a later handler takes its time.
[[noreturn]] void exit_while_busy() {
  std::thread([] {
    for (uint32_t count = 0;;) gantry_plugin_list(nullptr, 0, &count);
  }).detach();
  std::exit(0);
}

void run(const std::string& scenario, const std::string& argument) {
  if (scenario == "twice") run("work", {});
  if (argument == "busy")
    std::ignore = std::atexit([] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); });
  const Subject subject;
  const auto number = static_cast<int32_t>(std::strtol(argument.c_str(), nullptr, 10));
  const auto count = static_cast<size_t>(number);
  const auto launch = [&](Kernel kernel, auto... more) {
    subject.queue.launch(kernel, subject.single, Buffer<void*>(subject.device, 1), more...);
  };
  const auto load = [&](const std::string& image) { return Program(subject.device, image); };
  const std::map<std::string, std::function<void()>> scenarios = {
      {"work", [&] { subject.work(); }},
      {"twice", [&] { subject.work(); }},
      {"many", [&] { subject.many(count); }},
      {"scale", [&] { subject.scale(subject.program, count); }},
      {"walk", [&] { subject.walk(count); }},
      {"heap", [&] { subject.walk_the_heap(); }},
      {"measure", [&] { subject.measure(); }},
      {"overruns", [&] { subject.overrun_many(); }},
      {"trap", [&] { subject.trap(); }},
      {"last-words", [&] { subject.end_at_once_after_a_trap(); }},
      {"service", [&] { subject.fail_service(argument); }},
      {"usage", [&] { subject.print_usage(); }},
      {"global-pointer", [&] { launch(subject.program.kernel("point_at_global")); }},
      {"launch",
       [&] {
         launch(load(read_image(std::u8string(argument.begin(), argument.end()))).kernels().at(0),
                0);
       }},
      {"profile", [&] {
         const Program profiled = load(kernels("profiled.bin"));
         subject.scale(profiled, 1000);
         if (argument == "exit") std::exit(0);
       }}};
  if (const auto found = scenarios.find(scenario); found != scenarios.end()) found->second();
  else subject.misuse(scenario, number);

  if (argument == "exit") std::exit(0);
  if (argument == "busy") exit_while_busy();
  if (argument != "stay") return;
  std::puts("waiting");
  std::ignore = std::fflush(stdout);
  std::this_thread::sleep_for(std::chrono::minutes(1));
}

} // namespace

int main(int argc, char** argv) try {
  run(argc > 1 ? argv[1] : "work", argc > 2 ? argv[2] : "");
  return 0;
} catch (const Error& error) {
  std::printf("%s: %s\n", gantry_status_name(error.status()), error.what());
  return 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
