#include "language_fixture.hpp"
#include "output.hpp"

#include <set>
#include <sstream>

namespace {

// From each compiler, starting with clang.
std::vector<Program> load_all(Device device, std::string_view needed) {
  need(device.text(GANTRY_PROPERTY_SERVICES).find(needed) != std::string::npos,
       std::string(needed));
  std::vector<Program> programs;
  for (const std::string& build : builds_of("service", device))
    programs.emplace_back(device, image(build));
  return programs;
}

Program load_services(Device device, std::string_view needed = "printf") {
  return std::move(load_all(device, needed).front());
}

std::multiset<std::string> lines_of(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

std::string count_off(uint32_t items, uint32_t salt) {
  std::string text;
  std::array<char, 100> line{};
  for (uint32_t item = 0; item < items; ++item) {
    std::ignore = std::snprintf(line.data(), line.size(), "item %u says %s%08x\n", item,
                                item % 2 == 0 ? "" : "a rather longer word, 0x", STIR(item, salt));
    text += line.data();
  }
  return text;
}

void serve_mix(const Program& program) {
  program.serve("mix", [](uint8_t factor, Mixed given) {
    return Mixed{0, given.wide * factor, {0, 0, static_cast<uint16_t>(given.tail[2] * 2)}};
  });
}

} // namespace

CONFORMANCE_TEST("A device without services says which it lacks", "[services]") {
  if (device.text(GANTRY_PROPERTY_SERVICES) != "none") return;
  CHECK_FAILS(
      Program(device, image("service.bin")),
      device.property(GANTRY_PROPERTY_IMAGE_FORMAT "spirv") ? GANTRY_ERROR_UNSUPPORTED
                                                            : GANTRY_ERROR_INCOMPATIBLE_IMAGE,
      device.property(GANTRY_PROPERTY_IMAGE_FORMAT "spirv") ? "printf, assert, malloc or call_host"
                                                            : "");
}

CONFORMANCE_TEST("printf formats as C's does, and survives a wrong format", "[services]") {
  const auto unended = upload(std::vector<char>(3, 'z'));
  for (const Program& own : load_all(device, "printf"))
    CHECK(output_of([&] {
            queue.launch(own.kernel("print_forms"), single, unended);
            queue.wait();
          }) == "plain 100%\n"
                "-1 7 4294967295 ff 010 q 44 4464\n"
                "-1099511627776 18446744073709551615 4 +0042|7   |\n"
                "1.500000 2.26 1.000000e+100 0.0001     -3.242\n"
                "   1|2  |0.3\n"
                "größe 内核 zzz zz     ab|(null)\n"
                "2 3.000000 (not a string) %n %d %\n");
}

CONFORMANCE_TEST("Every line of many work-items is out when the wait returns", "[services]") {
  const Program own = load_services(device);
  // More than the mailbox holds, and enough to fill the device.
  const auto items = static_cast<uint32_t>(
      1024 * std::clamp<uint64_t>(device.number(GANTRY_PROPERTY_COMPUTE_UNITS), 12, 160));
  const Queue second(device);
  const std::string text = output_of([&] {
    queue.launch(own.kernel("count_off"), Shape::covering(items), 1U);
    second.launch(own.kernel("count_off"), Shape::covering(items), 2U);
    queue.after(second.record());
    queue.wait();
  });
  CHECK((lines_of(text) == lines_of(count_off(items, 1) + count_off(items, 2))));
}

CONFORMANCE_TEST("Batched launches and graphs print in order, also after a pause", "[services]") {
  const Program own = load_services(device);
  const auto kernel = own.kernel("count_off");
  gantry::Graph graph(device);
  std::string expected;
  for (uint32_t salt = 0; salt < 20; ++salt) {
    graph.launch(kernel, single, salt);
    expected += count_off(1, salt);
  }
  for (int round = 0; round < 12; ++round) {
    if (round % 4 == 3) std::this_thread::sleep_for(20ms);
    const std::string text = output_of([&] {
      if (round >= 7) graph.replay(queue);
      else
        for (uint32_t salt = 0; salt < 20; ++salt) queue.launch(kernel, single, salt);
      queue.record().wait();
    });
    CHECK(text == expected);
  }
}

CONFORMANCE_TEST("Kernels call the application's functions, and nobody has to wait for that",
                 "[services]") {
  const auto ticks = std::make_shared<std::atomic<uint32_t>>(0);
  Program own = load_services(device, "call_host");
  serve_mix(own);
  std::atomic<gantry_status> reentry = GANTRY_OK;
  own.serve("tick", [&, ticks] {
    reentry = gantry_queue_wait(queue.handle(), GANTRY_FOREVER);
    ++*ticks;
  });
  CHECK_FAILS(own.serve("tick", [] {}), GANTRY_ERROR_INVALID_VALUE, "already");
  CHECK_FAILS(program.serve("tick", [] {}), GANTRY_ERROR_NOT_FOUND, "no kernel");

  const Buffer<double> answers(device, 2048);
  queue.launch(own.kernel("ask"), Shape::covering(answers.size()), answers);
  CHECK(eventually([&] { return *ticks > 0; }));
  std::vector<double> expected(answers.size());
  for (size_t item = 0; item < expected.size(); ++item)
    expected[item] = 1.5 + (2 * static_cast<double>(item));
  CHECK_SAME(read(answers), expected);
  CHECK(*ticks == answers.size());
  CHECK(reentry == GANTRY_ERROR_WOULD_DEADLOCK);
  own = {};
  CHECK(ticks.use_count() == 1);
}

CONFORMANCE_TEST("A wait for earlier work does not wait for later kernels' calls", "[services]") {
  const Program own = load_services(device, "call_host");
  std::atomic<bool> has_begun = false;
  std::atomic<bool> may_return = false;
  serve_mix(own);
  own.serve("tick", [&] {
    has_begun = true;
    eventually([&] { return may_return.load(); });
  });
  const Buffer<double> answers(device, 64);
  queue.launch(own.kernel("insist"), single, 9U);
  const gantry::Event earlier = queue.record();
  queue.launch(own.kernel("ask"), Shape({2}, {32}), answers);
  CHECK(eventually([&] { return has_begun.load(); }));
  CHECK(earlier.wait_for(5s));
  may_return = true;
  queue.wait();
}

CONFORMANCE_TEST("What kernels allocate lasts from one launch to another", "[services]") {
  const std::vector<Program> builds = load_all(device, "malloc");
  constexpr uint32_t items = 1024;
  const Buffer<Link*> heads(device, items);
  const Buffer<uint64_t> sums(device, items);
  std::vector<uint64_t> expected(items);
  for (uint64_t item = 0; item < items; ++item) expected[item] = (3 * item) + 3;
  for (size_t round = 0; round < 2 * builds.size(); ++round) {
    const Program& own = builds[round / 2];
    queue.launch(own.kernel("make_lists"), Shape::covering(items), heads, 3U);
    Link* first = read(heads)[7];
    CHECK(read(Span(first, 1))[0].value == 9);
    CHECK_FAILS(gantry_free(first), GANTRY_ERROR_INVALID_POINTER, "not the start");
    std::this_thread::sleep_for(10ms);
    queue.launch(own.kernel("eat_lists"), Shape::covering(items), heads, sums);
    CHECK_SAME(read(sums), expected);
    std::this_thread::sleep_for(10ms);
  }
  for (const uint64_t size : {uint64_t{0}, uint64_t{40} * mib, uint64_t{1} << 60, ~uint64_t{0}}) {
    queue.launch(builds[0].kernel("take"), single, heads, size);
    const auto address = reinterpret_cast<uintptr_t>(read(heads)[0]);
    CHECK((address != 0) == (size < uint64_t{1} << 60));
    CHECK(address % 16 == 0);
  }
}
