#include "fixture.hpp"

#include <map>
#include <set>

namespace {

gantry_pointer_info describe(const void* pointer) {
  return gantry::detail::get<gantry_pointer_info>(gantry_pointer_describe, pointer);
}

} // namespace

CONFORMANCE_TEST("Memory of each kind, size and alignment is described and usable", "[memory]") {
  for (const auto kind : kinds_of(device)) {
    for (const size_t size : {size_t{1}, size_t{257}, size_t{70'001}, mib / 2, (3 * mib) + 1}) {
      for (const size_t alignment : {size_t{0}, size_t{8}, size_t{4096}, 4 * mib}) {
        CAPTURE(kind, size, alignment);
        void* pointer = nullptr;
        gantry::check(gantry_allocate(device.handle(), kind, size, alignment, &pointer));
        CHECK(reinterpret_cast<uintptr_t>(pointer) % std::max<size_t>(alignment, 256) == 0);
        const Span<uint8_t> bytes(static_cast<uint8_t*>(pointer), size);
        const auto info = describe(bytes.data() + size - 1);
        CHECK((info.base == pointer && info.size == size && info.kind == kind &&
               info.origin == GANTRY_ORIGIN_ALLOCATED && Device(info.device) == device));
        queue.fill(bytes, 0x5a);
        CHECK_SAME(read(bytes), Bytes(size, 0x5a));
        CHECK(gantry_free(pointer) == GANTRY_OK);
      }
    }
  }
}

CONFORMANCE_TEST("The host and kernels both use pinned and shared memory", "[memory]") {
  for (const gantry_memory_kind kind : {GANTRY_MEMORY_PINNED, GANTRY_MEMORY_SHARED}) {
    Words model = random_values<uint32_t>(5000);
    const Buffer<uint32_t> values(device, model.size(), kind);
    std::ranges::copy(model, values.data());
    queue.prefetch(values, GANTRY_PREFETCH_TO_DEVICE);
    stir_both(values, model, 3);
    queue.prefetch(values, GANTRY_PREFETCH_TO_HOST);
    queue.wait();
    CHECK_SAME(Words(values.data(), values.data() + values.size()), model);
  }
}

CONFORMANCE_TEST("Just the kinds of memory that a device denies are refused", "[memory]") {
  for (const gantry_memory_kind kind : {GANTRY_MEMORY_PINNED, GANTRY_MEMORY_SHARED}) {
    const bool is_offered = std::ranges::count(kinds_of(device), kind) != 0;
    CHECK_FAILS(Buffer<int>(device, 1, kind), is_offered ? GANTRY_OK : GANTRY_ERROR_UNSUPPORTED,
                is_offered ? "" : "has no");
  }
}

CONFORMANCE_TEST("Live allocations never overlap", "[memory]") {
  std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed)
  std::map<uint8_t*, Buffer<uint8_t>> live;
  for (int step = 0; step < 5000; ++step) {
    Buffer<uint8_t> buffer(device, 1 + (random() % (size_t{2} << (random() % 20))));
    const auto next = live.lower_bound(buffer.data());
    REQUIRE((next == live.end() || buffer.data() + buffer.size() <= next->first));
    REQUIRE((next == live.begin() ||
             std::prev(next)->first + std::prev(next)->second.size() <= buffer.data()));
    live.emplace(buffer.data(), std::move(buffer));
    if (live.size() > 500) live.erase(std::next(live.begin(), static_cast<int>(random() % 500)));
  }
}

CONFORMANCE_TEST("Freed memory is not reused while any queue may use it", "[memory]") {
  const Queue other(device);
  for (const size_t count : {size_t{100}, mib}) {
    for (const bool is_queue_ordered : {false, true}) {
      Words model = random_values<uint32_t>(count);
      Words result(count);
      void* pointer = nullptr;
      gantry::check(gantry_allocate(device.handle(), GANTRY_MEMORY_DEVICE, count * 4, 0, &pointer));
      const Span<uint32_t> values(static_cast<uint32_t*>(pointer), count);
      HostGate gate(queue);
      queue.copy(values, model);
      queue.copy(result, values);
      gantry::check(is_queue_ordered ? gantry_queue_free(other.handle(), pointer)
                                     : gantry_free(pointer));
      CHECK(device.memory().pending >= count * 4);

      const Buffer<uint32_t> plain(device, count);
      const Buffer<uint32_t> ordered(other, count);
      CHECK((plain.data() != pointer && ordered.data() != pointer));
      gate.open();
      queue.wait();
      CHECK_SAME(result, model);
      CHECK(device.memory().pending == 0);
    }
  }
}

CONFORMANCE_TEST("A queue reuses its own freed memory without waiting", "[memory]") {
  Words results(50);
  HostGate gate(queue);
  std::set<void*> addresses;
  for (uint32_t step = 0; step < results.size(); ++step) {
    const Buffer<uint32_t> scratch(queue, mib);
    addresses.insert(scratch.data());
    queue.fill(scratch, step);
    queue.copy(Span(&results[step], 1), scratch.subspan(mib - 1, 1));
  }
  gate.open();
  queue.wait();
  CHECK(addresses.size() == 1);
  for (uint32_t step = 0; step < results.size(); ++step) CHECK(results[step] == step);
}

CONFORMANCE_TEST("The cache is used, bounded, and emptied by a trim", "[memory]") {
  device.trim();
  const auto before = device.memory();
  CHECK((before.free <= before.total && before.cache_limit < before.total / 8));
  for (int step = 0; step < 100; ++step)
    for (const size_t size : {size_t{300}, 5 * mib}) const Buffer<uint8_t> buffer(device, size);
  CHECK(device.memory().driver_allocations <= before.driver_allocations + 2);
  CHECK(device.memory().cached >= 5 * mib);

  std::vector<Buffer<uint8_t>> large;
  large.reserve(5);
  for (size_t i = 0; i < 5; ++i) large.emplace_back(device, (before.cache_limit / 3) + (i * mib));
  large.clear();
  CHECK(device.memory().held - before.held <= before.cache_limit + (2 * mib));
  CHECK(device.memory().peak_held > before.cache_limit);
  device.trim();
  CHECK(device.memory().held == before.held);
}

CONFORMANCE_TEST("Much freed memory goes back to the driver without another wait", "[memory]") {
  device.trim();
  const auto before = device.memory();
  HostGate gate(queue);
  { const Buffer<uint8_t> large(device, before.cache_limit + mib); }
  CHECK(device.memory().pending > before.cache_limit);
  gate.open();
  CHECK(eventually([&] { return device.memory().held == before.held; }));
}

CONFORMANCE_TEST("Registered memory is copied in queue order until it is released", "[memory]") {
  Words model = random_values<uint32_t>(100'000);
  Words host(model.size() + 1000);
  const auto values = upload(model);
  {
    const auto loan = gantry::Loan::pin(device, std::span(host).first(model.size()));
    CHECK(describe(host.data() + 5).origin == GANTRY_ORIGIN_REGISTERED);
    CHECK_FAILS(gantry_memory_register(device.handle(), host.data() + 9, 4),
                GANTRY_ERROR_INVALID_POINTER, "overlap");
    CHECK_FAILS(gantry_free(host.data()), GANTRY_ERROR_INVALID_POINTER, "registered");
    stir_both(values, model, 1);
    queue.copy(std::span(host).first(model.size()), values);
    // This range is pinned only in part, and the copy before it has yet to write that part.
    const Buffer<uint32_t> tail(device, 2000);
    queue.copy(tail, std::span(host).last(2000));
    CHECK(read(tail)[999] == model.back());
    stir_both(values, model, 2);
    queue.copy(std::span(host).first(model.size()), values);
  }
  CHECK_SAME(Words(host.begin(), host.begin() + std::ssize(model)), model);
  CHECK_FAILS(describe(host.data()), GANTRY_ERROR_INVALID_POINTER, "not in memory");
}

CONFORMANCE_TEST("Memory can be had at a given address, while nothing else is there", "[memory]") {
  constexpr size_t size = GANTRY_PLACEMENT_UNIT;
  auto* const address = std::bit_cast<uint32_t*>(uintptr_t{0x5900'0200'0000});
  CHECK_FAILS(gantry_allocate_at(device.handle(), address, 4096), GANTRY_ERROR_INVALID_VALUE,
              "whole units");
  for (int round = 0; round < 2; ++round) {
    const gantry_status status = gantry_allocate_at(device.handle(), address, size);
    const std::string_view extensions = gantry::describe(device.info().plugin).extensions;
    REQUIRE(status == (extensions.find("place/") != std::string_view::npos
                           ? GANTRY_OK
                           : GANTRY_ERROR_UNSUPPORTED));
    if (status != GANTRY_OK) return;
    CHECK(gantry_allocate_at(device.handle(), address, size) == GANTRY_ERROR_INVALID_POINTER);
    const Span<uint32_t> values(address + (size / sizeof *address) - 1000, 1000);
    Words model = random_values<uint32_t>(values.size());
    queue.copy(values, model);
    queue.wait();
    stir_both(values, model, 5);
    CHECK_SAME(read(values), model);
    gantry::check(gantry_free(address));
  }
}

CONFORMANCE_TEST("A full device gives an error, and recovers", "[memory][driver-errors]") {
  CHECK_FAILS(Buffer<uint8_t>(device, SIZE_MAX), GANTRY_ERROR_OUT_OF_MEMORY, "at once");
  CHECK_FAILS(Buffer<double>(device, SIZE_MAX / 4), GANTRY_ERROR_OUT_OF_MEMORY, "at once");
  need(device.number(GANTRY_PROPERTY_SHARES_HOST_MEMORY) == 0, "memory that is not overcommitted");
  const size_t piece = device.memory().cache_limit / 2;
  std::vector<Buffer<uint8_t>> all;
  const auto fill_up = [&] {
    while (all.size() < 100) all.emplace_back(device, piece);
  };
  CHECK_FAILS(fill_up(), GANTRY_ERROR_OUT_OF_MEMORY, "no room");

  // One piece is cached and one still pending, and the request needs both.
  all.pop_back();
  queue.call([] { std::this_thread::sleep_for(20ms); });
  all.pop_back();
  const Buffer<uint8_t> larger(device, 2 * piece);
  queue.fill(larger.subspan(0, 4), 9);
  CHECK(read(larger.subspan(0, 4)) == Bytes(4, 9));

  // A host function must not wait for memory that work behind it holds back.
  const Queue behind(device);
  std::string refusal;
  HostGate gate(queue);
  queue.call([&] { refusal = outcome([&] { return Buffer<uint8_t>(device, 2 * piece); }, ""); });
  behind.after(queue.record());
  all.pop_back();
  gate.open();
  behind.wait();
  CHECK(refusal == "GANTRY_ERROR_OUT_OF_MEMORY");
}
