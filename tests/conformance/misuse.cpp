// Bad input gets a specific error, and the runtime goes on working.
#include "fixture.hpp"

namespace {

template <class Handle> Handle as(uint64_t bits) { return {bits}; }

} // namespace

CONFORMANCE_TEST("Null, stale, wrong-kind and invented handles are refused", "[misuse]") {
  const auto wait_on = [](uint64_t bits) { return gantry_queue_wait(as<gantry_queue>(bits), 0); };
  const uint64_t stale = Queue(device).handle().bits;
  const Queue in_the_same_slot(device);
  CHECK_FAILS(wait_on(0), GANTRY_ERROR_INVALID_HANDLE, "null");
  CHECK_FAILS(wait_on(stale), GANTRY_ERROR_INVALID_HANDLE, "destroyed");
  CHECK_FAILS(wait_on(program.handle().bits), GANTRY_ERROR_INVALID_HANDLE, "kind program");
  CHECK_FAILS(wait_on(UINT64_MAX), GANTRY_ERROR_INVALID_HANDLE, "not from Gantry");
  CHECK_FAILS(gantry_queue_destroy(as<gantry_queue>(stale)), GANTRY_ERROR_INVALID_HANDLE,
              "destroyed");
  CHECK_FAILS(gantry_launch(as<gantry_queue>(stale), stir.handle(), &single, nullptr, 0),
              GANTRY_ERROR_INVALID_HANDLE, "destroyed");
  CHECK_FAILS(queue.launch(gantry::Kernel(), single), GANTRY_ERROR_INVALID_HANDLE,
              "kernel handle is null");
  const gantry_event gone = queue.record().handle();
  CHECK_FAILS(gantry_queue_after(queue.handle(), gone), GANTRY_ERROR_INVALID_HANDLE, "destroyed");
  CHECK(wait_on(in_the_same_slot.handle().bits) == GANTRY_OK);
}

CONFORMANCE_TEST("Wrong frees are refused", "[misuse]") {
  for (const size_t size : {size_t{1000}, 3 * mib, device.memory().cache_limit + 1}) {
    void* pointer = nullptr;
    gantry::check(gantry_allocate(device.handle(), GANTRY_MEMORY_DEVICE, size, 0, &pointer));
    CHECK_FAILS(gantry_free(static_cast<char*>(pointer) + 1), GANTRY_ERROR_INVALID_POINTER,
                "not the start");
    CHECK(gantry_free(pointer) == GANTRY_OK);
    CHECK_FAILS(gantry_free(pointer), GANTRY_ERROR_INVALID_POINTER, "freed already");
    CHECK_FAILS(gantry_queue_free(queue.handle(), pointer), GANTRY_ERROR_INVALID_POINTER,
                "freed already");
    // A block that a driver has put back on the heap may be anybody's by now.
    if (size > device.memory().cache_limit && is_readable(pointer)) continue;
    CHECK_FAILS(queue.fill(Span(static_cast<char*>(pointer), 1), 0), GANTRY_ERROR_INVALID_POINTER,
                "freed");
  }
  int local = 0;
  CHECK_FAILS(gantry_free(&local), GANTRY_ERROR_INVALID_POINTER, "not allocated by Gantry");
  CHECK_FAILS(gantry_memory_release(&local), GANTRY_ERROR_INVALID_POINTER, "registered or adopted");
  CHECK(gantry_free(nullptr) == GANTRY_OK);
}

CONFORMANCE_TEST("The bytes just before an aligned allocation are not its own", "[misuse]") {
  std::array<char, 8> bytes{};
  std::array<void*, 3> all{};
  // These come from blocks of 1,280 bytes, so all but the first have padding in front.
  for (void*& each : all)
    gantry::check(gantry_allocate(device.handle(), GANTRY_MEMORY_DEVICE, 300, 1024, &each));
  CHECK_FAILS(gantry_copy(queue.handle(), static_cast<char*>(all[2]) - 8, bytes.data(), 8),
              GANTRY_ERROR_OUT_OF_RANGE, "just outside");
  for (void* each : all) gantry_free(each);
}

CONFORMANCE_TEST("Wrong allocations are refused", "[misuse]") {
  void* pointer = &pointer;
  CHECK(gantry_allocate(device.handle(), GANTRY_MEMORY_DEVICE, 0, 0, &pointer) == GANTRY_OK);
  CHECK(pointer == nullptr);
  CHECK_FAILS(gantry_allocate(device.handle(), 9, 1, 0, &pointer), GANTRY_ERROR_INVALID_VALUE,
              "kind");
  CHECK_FAILS(gantry_allocate(device.handle(), 1, 1, 24, &pointer), GANTRY_ERROR_INVALID_VALUE,
              "power of two");
  CHECK_FAILS(gantry_allocate(device.handle(), 1, 1, uint64_t{1} << 63, &pointer),
              GANTRY_ERROR_OUT_OF_MEMORY, "aligned to");
  CHECK_FAILS(gantry_allocate(device.handle(), 1, 1, 0, nullptr), GANTRY_ERROR_INVALID_VALUE,
              "`pointer`");
}

CONFORMANCE_TEST("Copies and fills outside an allocation are refused, and change nothing",
                 "[misuse]") {
  const Bytes data = random_values<uint8_t>(1000);
  const auto buffer = upload(data);
  Bytes host(2000);
  uint8_t* start = buffer.data();
  const gantry_queue on = queue.handle();
  CHECK_FAILS(gantry_copy(on, start, host.data(), 1001), GANTRY_ERROR_OUT_OF_RANGE,
              "`to` needs 1001");
  CHECK_FAILS(gantry_copy(on, host.data(), start + 999, 2), GANTRY_ERROR_OUT_OF_RANGE,
              "`from` needs 2");
  CHECK_FAILS(gantry_copy(on, start + 1000, host.data(), 1), GANTRY_ERROR_OUT_OF_RANGE, "outside");
  CHECK_FAILS(gantry_copy(on, start + 1, host.data(), UINT64_MAX), GANTRY_ERROR_OUT_OF_RANGE,
              "`to`");
  CHECK_FAILS(gantry_copy(on, host.data(), start, UINT64_MAX), GANTRY_ERROR_OUT_OF_RANGE, "`to`");
  CHECK_FAILS(gantry_copy(on, start, start + 5, 6), GANTRY_ERROR_INVALID_VALUE, "overlap");
  CHECK_FAILS(gantry_copy(on, start, nullptr, 1), GANTRY_ERROR_INVALID_VALUE, "`from` is null");
  CHECK(gantry_copy(on, nullptr, nullptr, 0) == GANTRY_OK);
  CHECK_FAILS(queue.copy(buffer, host), GANTRY_ERROR_OUT_OF_RANGE, "2000 elements");
  CHECK_FAILS(gantry_fill(on, start, 1004, host.data(), 4), GANTRY_ERROR_OUT_OF_RANGE, "1004");
  CHECK_FAILS(gantry_fill(on, start, 10, host.data(), 4), GANTRY_ERROR_INVALID_VALUE,
              "does not divide");
  CHECK_FAILS(gantry_fill(on, start, 10, host.data(), 0), GANTRY_ERROR_INVALID_VALUE,
              "does not divide");
  CHECK_FAILS(queue.copy({0, 0, start, host.data(), 10, 11, 1, 100, 0, 0, 0}),
              GANTRY_ERROR_OUT_OF_RANGE, "1010");
  CHECK_FAILS(queue.copy({0, 0, start, host.data(), 10, 2, 1, 9, 0, 0, 0}),
              GANTRY_ERROR_INVALID_VALUE, "row_pitch");
  CHECK_FAILS(
      queue.copy({0, 0, start, host.data(), 1, uint64_t{1} << 32, uint64_t{1} << 32, 0, 0, 0, 0}),
      GANTRY_ERROR_OUT_OF_RANGE, "larger than");
  CHECK_FAILS(queue.prefetch(buffer, 0), GANTRY_ERROR_INVALID_VALUE, "target");
  CHECK_SAME(read(buffer), data);
}

CONFORMANCE_TEST("Wrong arguments and impossible shapes are refused", "[misuse]") {
  Words model{1};
  const auto value = upload(model);
  const auto info = stir.info();
  const auto in_shape = [&](const gantry_shape& shape) {
    queue.launch(stir, shape, value, uint64_t{1}, 0U);
  };
  CHECK_FAILS(queue.launch(stir, single, value, uint64_t{1}), GANTRY_ERROR_KERNEL_ARGUMENTS,
              "stir takes 3");
  CHECK_FAILS(queue.launch(stir, single, value, 1U, 0U), GANTRY_ERROR_KERNEL_ARGUMENTS,
              "argument 1 of stir has 8 bytes, not 4");
  const std::array<gantry_argument, 3> hollow = {{{nullptr, 8}, {nullptr, 8}, {nullptr, 4}}};
  CHECK_FAILS(gantry_launch(queue.handle(), stir.handle(), &single, hollow.data(), 3),
              GANTRY_ERROR_KERNEL_ARGUMENTS, "null `value`");
  CHECK_FAILS(gantry_launch(queue.handle(), stir.handle(), &single, nullptr, 3),
              GANTRY_ERROR_INVALID_VALUE, "`arguments`");
  CHECK_FAILS(gantry_launch(queue.handle(), stir.handle(), nullptr, nullptr, 0),
              GANTRY_ERROR_INVALID_VALUE, "`shape`");
  CHECK_FAILS(in_shape(Shape({1, 0}, {1})), GANTRY_ERROR_LAUNCH_SHAPE, "`groups[1]` is 0");
  CHECK_FAILS(in_shape(Shape({1}, {1, 1, 0})), GANTRY_ERROR_LAUNCH_SHAPE, "`group_size[2]` is 0");
  CHECK_FAILS(in_shape(Shape({1}, {info.max_group_size, 2})), GANTRY_ERROR_LAUNCH_SHAPE,
              "too large");
  CHECK_FAILS(in_shape(Shape({1}, {1U << 22, 1U << 22, 1U << 20})), GANTRY_ERROR_LAUNCH_SHAPE,
              "too large");
  CHECK_FAILS(in_shape(Shape({1}, {1}, info.max_dynamic_shared_size + 1)),
              GANTRY_ERROR_LAUNCH_SHAPE, "shared");
  if (const uint64_t most = device.number(GANTRY_PROPERTY_MAX_GROUPS_Y); most < UINT32_MAX)
    CHECK_FAILS(in_shape(Shape({1, static_cast<uint32_t>(most + 1)}, {1})),
                GANTRY_ERROR_LAUNCH_SHAPE, "`groups[1]`");
  if (const uint64_t most = device.number(GANTRY_PROPERTY_MAX_ITEMS_X); most / 2 < UINT32_MAX)
    CHECK_FAILS(in_shape(Shape({static_cast<uint32_t>((most / 2) + 1)}, {2})),
                GANTRY_ERROR_LAUNCH_SHAPE, "takes");
  Shape odd = single;
  odd.flags = 0x80;
  CHECK_FAILS(in_shape(odd), GANTRY_ERROR_INVALID_VALUE, "flags");
  odd.struct_size = 0;
  CHECK_FAILS(in_shape(odd), GANTRY_ERROR_INVALID_VALUE, "struct_size");
  for (const Device other : Device::list())
    if (other != device)
      CHECK_FAILS(Queue(other).launch(stir, single, value, uint64_t{1}, 0U),
                  GANTRY_ERROR_WRONG_DEVICE, "was loaded on");
  stir_both(value, model, 1);
  CHECK(read(value) == model);
}

CONFORMANCE_TEST("Images that are broken, or for another device, are refused", "[misuse]") {
  const std::string whole = image("conformance.bin");
  CHECK_FAILS(Program(device, std::string()), GANTRY_ERROR_INVALID_IMAGE, "empty");
  CHECK_FAILS(Program(device, std::string("not an image")), GANTRY_ERROR_INVALID_IMAGE,
              "unknown format");
  CHECK_FAILS(Program::built_in(device, "nonesuch"), GANTRY_ERROR_NOT_FOUND, "no built-in kernel");
  CHECK_FAILS(Program(device, whole.substr(0, 500)), GANTRY_ERROR_INVALID_IMAGE, "truncated");
  const bool takes_ptx = device.property(GANTRY_PROPERTY_IMAGE_FORMAT "ptx").has_value();
  CHECK_FAILS(Program(device, image(takes_ptx ? "conformance.bin.spv" : "conformance.bin.ptx")),
              GANTRY_ERROR_INCOMPATIBLE_IMAGE, takes_ptx ? "spirv for kernel64" : "ptx for sm_60");
}
