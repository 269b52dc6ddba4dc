// kernel.h for the host, compiled by clang. A kernel's body is inlined into a loop over its group,
// once for each instruction set. Without a barrier, nothing leaves that loop and it vectorises.
#ifndef GANTRY_KERNEL_CPU_H
#define GANTRY_KERNEL_CPU_H

#include "builtins.h"
#include "host_switch.h"
#ifdef _WIN32
#include "dll.h"
#else
#include "libmvec.h"
#endif

// NOLINTBEGIN(misc-use-anonymous-namespace): the macro cannot close one after the body.
#define GANTRY_KERNEL(name, ...)                                                                   \
  [[gnu::always_inline]] static inline void gantry_body_##name(__VA_ARGS__);                       \
  extern "C" GANTRY_EXPORT const auto gantry_kernel_##name =                                       \
      ::gantry::detail::Kernel<gantry_body_##name>::describe();                                    \
  [[gnu::always_inline]] static inline void gantry_body_##name(__VA_ARGS__)
// NOLINTEND(misc-use-anonymous-namespace)

// A thread runs one group at a time.
#define GANTRY_SHARED(type, name) static thread_local ::gantry::detail::Same<type> name
#define GANTRY_DYNAMIC_SHARED(type, name)                                                          \
  auto* const name =                                                                               \
      static_cast<::gantry::detail::Same<type>*>(::gantry::detail::item.work->dynamic_shared)

namespace gantry {
namespace detail {

// Types of their own tell the optimiser that a kernel's stores cannot change these values, so it
// keeps them in registers.
enum class Index : uint64_t {};
enum class Flag : uint32_t { clear, set };
enum class Variant : uint32_t { baseline, avx2, avx512 };

struct Item {
  Index local_id[3], group_id[3], group_size[3], group_count[3];
  gantry_host_work* work;
  Flag met_barrier;
  Variant variant;
};

// Not thread_local, whose accessor would let the address escape.
static __thread Item item;

GANTRY_DEVICE uint32_t narrow(Index index) {
  __builtin_assume(static_cast<uint64_t>(index) <= UINT32_MAX);
  return static_cast<uint32_t>(index);
}

template <uint32_t Count> struct Descriptor {
  gantry_host_kernel kernel;
  gantry_parameter parameters[Count + 1];
};

template <auto Body> struct Kernel;

template <class... Parameters, void (*Body)(Parameters...)> struct Kernel<Body> {
  static_assert((__is_trivially_copyable(Parameters) && ...), "arguments are copied as bytes");
  static constexpr uint32_t count = sizeof...(Parameters);

  static constexpr Descriptor<count> layout = [] {
    constexpr uint32_t sizes[] = {sizeof(Parameters)..., 0};
    constexpr uint32_t alignments[] = {alignof(Parameters)..., 1};
    constexpr bool is_pointer[] = {__is_pointer(Parameters)..., false};
    Descriptor<count> result{};
    uint32_t end = 0;
    for (uint32_t i = 0; i != count; ++i) {
      result.parameters[i] = {__builtin_align_up(end, alignments[i]), sizes[i],
                              static_cast<gantry_parameter_kind>(is_pointer[i]
                                                                     ? GANTRY_PARAMETER_POINTER
                                                                     : GANTRY_PARAMETER_VALUE)};
      end = result.parameters[i].offset + sizes[i];
    }
    return result;
  }();

  [[gnu::always_inline]] static void loop(Variant variant, gantry_host_work* work,
                                          Parameters... arguments) {
    // Word by word, as the plugin has just written them: a wider load would stall.
    const volatile gantry_host_work& given = *work;
    uint64_t first[3];
    uint64_t end[3];
    for (int d = 0; d < 3; ++d) {
      first[d] = given.first[d];
      end[d] = given.end[d];
      item.group_id[d] = Index{given.group_id[d]};
      item.group_size[d] = Index{given.group_size[d]};
      item.group_count[d] = Index{given.group_count[d]};
    }
    item.work = work;
    for (uint64_t group = given.group_id[0], end_group = given.end_group; group < end_group;
         ++group) {
      for (uint64_t z = first[2]; z < end[2]; ++z) {
        for (uint64_t y = first[1]; y < end[1]; ++y) {
          item.group_id[0] = Index{group};
          item.local_id[2] = Index{z};
          item.local_id[1] = Index{y};
          for (uint64_t x = first[0]; x < end[0]; ++x) {
            item.local_id[0] = Index{x};
            item.met_barrier = Flag::clear;
            item.variant = variant;
            Body(arguments...);
            if (item.met_barrier == Flag::set) return;
          }
        }
      }
    }
  }

  template <class... Read>
  [[gnu::always_inline]] static void unpack(Variant variant, const void* block,
                                            gantry_host_work* work, Read... read) {
    if constexpr (sizeof...(Read) == count) {
      loop(variant, work, read...);
    } else {
      using Next = __type_pack_element<sizeof...(Read), Parameters...>;
      // Not by way of an integer, which would hide that a pointer cannot lead to `item`.
      union Copy {
        char unused = 0;
        Next value;
      } next{};
      const uint32_t offset = layout.parameters[sizeof...(Read)].offset;
      __builtin_memcpy(static_cast<void*>(&next), static_cast<const char*>(block) + offset,
                       sizeof(Next));
      unpack<Read..., Next>(variant, block, work, read..., next.value);
    }
  }

  static void baseline(const void* block, gantry_host_work* work) {
    unpack(Variant::baseline, block, work);
  }

  [[gnu::target("arch=x86-64-v3")]] static void avx2(const void* block, gantry_host_work* work) {
    unpack(Variant::avx2, block, work);
  }

  [[gnu::target("arch=x86-64-v4"), clang::min_vector_width(512)]] static void
  avx512(const void* block, gantry_host_work* work) {
    // LLVM 22 keeps values in these registers across __tls_get_addr, whose malloc may change them.
    // This brings the function's one such call ahead of their use.
    static __thread char anchor;
    __asm__ volatile("" : : "r"(&anchor) : GANTRY_AVX512_REGISTERS);
    unpack(Variant::avx512, block, work);
  }

  static constexpr Descriptor<count> describe() noexcept {
    Descriptor<count> whole = layout;
    whole.kernel = {GANTRY_HOST_IMAGE_VERSION, count, {baseline, avx2, avx512}, gantry_host_switch};
    return whole;
  }
};

// A sub-group is one work-item.
GANTRY_DEVICE uint32_t lane_count() { return 1; }
GANTRY_DEVICE uint32_t lane() { return 0; }
GANTRY_DEVICE uint32_t shuffle(uint32_t word, uint32_t, uint32_t) { return word; }
GANTRY_DEVICE uint64_t ballot(bool vote, uint32_t) { return vote ? 1 : 0; }
GANTRY_DEVICE void wait_for_lanes(uint32_t) {}

// True only where the optimiser sees that variant's loop store it, and so only in code for that
// instruction set. A function that is not inlined has the baseline's way of passing vectors.
[[gnu::always_inline]] GANTRY_DEVICE bool is_compiled_for(Variant variant) {
  return __builtin_constant_p(item.variant) != 0 && item.variant == variant;
}

} // namespace detail

GANTRY_DEVICE uint32_t local_id(int dimension) {
  return detail::narrow(detail::item.local_id[dimension]);
}
GANTRY_DEVICE uint32_t group_id(int dimension) {
  return detail::narrow(detail::item.group_id[dimension]);
}
GANTRY_DEVICE uint32_t group_size(int dimension) {
  return detail::narrow(detail::item.group_size[dimension]);
}
GANTRY_DEVICE uint32_t group_count(int dimension) {
  return detail::narrow(detail::item.group_count[dimension]);
}

[[gnu::always_inline]] GANTRY_DEVICE void barrier() {
  using detail::item;
  const uint32_t x = local_id(0);
  const uint32_t y = local_id(1);
  const uint32_t z = local_id(2);
  const detail::Variant variant = item.variant;
  gantry_host_work* work = item.work;
  if (work->current == nullptr) [[unlikely]]
    work->split(work, group_id(0), (((z * group_size(1)) + y) * group_size(0)) + x);
  gantry_host_fiber* self = work->current;
  gantry_host_switch(self, work->current = self->next);
  // The group's other work-items have run on this thread in the meantime.
  item.local_id[0] = detail::Index{x};
  item.local_id[1] = detail::Index{y};
  item.local_id[2] = detail::Index{z};
  item.met_barrier = detail::Flag::set;
  item.variant = variant; // Unchanged, which the optimiser cannot know.
}

GANTRY_DEVICE void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
GANTRY_DEVICE void relax() { detail::item.work->relax(detail::item.work); }

[[noreturn]] GANTRY_DEVICE void trap() {
  detail::item.work->trap(detail::item.work);
  __builtin_unreachable();
}

namespace detail {

// Global constructors and destructors run outside any launch.
constexpr bool can_halt = true;
GANTRY_DEVICE void halt() {
  if (item.work == nullptr) __builtin_trap();
  trap();
}
GANTRY_DEVICE void pause() {
  if (item.work != nullptr) item.work->pause();
}
GANTRY_DEVICE bool any_lane(bool vote) { return vote; }
GANTRY_DEVICE void host_fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

} // namespace detail

} // namespace gantry

#endif
