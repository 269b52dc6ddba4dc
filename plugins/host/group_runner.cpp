#include "group_runner.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <thread>

namespace gantry::host {
namespace {

using os::page_size;

// As much private memory as a GPU gives a work-item.
constexpr size_t stack_size = (512 + 64) * size_t{1024};
constexpr size_t stack_stride = stack_size + page_size;

class Runner;

struct alignas(64) Fiber : gantry_host_fiber {
  Fiber* previous = nullptr;
  Runner* runner = nullptr;
  std::array<uint32_t, 3> item{};
};

using FiberMain = void (*)(Fiber* from, Fiber* self);

class Stacks {
public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks() { release(); }

  // One for each fiber. Stacks that were there before are lost.
  bool reserve(std::span<Fiber> fibers) {
    if (fibers.size() <= count_) return true;
    release();
    base_ = static_cast<std::byte*>(os::map_stacks(fibers.size(), stack_stride));
    count_ = base_ != nullptr ? fibers.size() : 0;
    for (size_t index = 0; index < count_; ++index)
      os::set_bounds(fibers[index], base_ + (index * stack_stride), stack_stride);
    return base_ != nullptr;
  }

  // As a function finds it on entry. The tops are staggered to fall in different cache sets.
  [[nodiscard]] void* top(size_t index) const {
    return base_ + ((index + 1) * stack_stride) - (index * 192 % page_size) - os::caller_frame_size;
  }

private:
  void release() {
    if (count_ != 0) os::unmap(base_, count_ * stack_stride);
    count_ = 0;
  }

  std::byte* base_ = nullptr;
  size_t count_ = 0;
};

class Runner : gantry_host_work {
public:
  Runner() : gantry_host_work{} {
    dynamic_shared = shared_.data();
    split = [](gantry_host_work* work, uint32_t group_x, uint32_t item) {
      work->group_id[0] = group_x;
      static_cast<Runner*>(work)->form_ring(item);
    };
    relax = [](gantry_host_work* work) { static_cast<Runner*>(work)->give_way(); };
    pause = [] { std::this_thread::yield(); };
    trap = [](gantry_host_work* work) { static_cast<Runner*>(work)->abandon(Ending::trapped); };
  }

  // The groups run on a fiber too, so that a trap can simply leave.
  void run(Grid& grid, uint64_t from_group, uint64_t to_group) {
    if (!lead_stack_.reserve({&lead_, 1})) {
      grid.ending = Ending::no_stacks;
      return;
    }
    grid_ = &grid;
    first_group_ = from_group;
    end_group_ = to_group;
    prepare(lead_, lead_stack_.top(0), [](Fiber*, Fiber* self) { self->runner->lead(); });
    os::switch_fiber(grid_->kernel, &home_, &lead_);
  }

private:
  void prepare(Fiber& fiber, void* stack, FiberMain main) {
    fiber.stack_pointer = stack;
    fiber.resume = reinterpret_cast<void (*)()>(main);
    fiber.runner = this;
  }

  void lead() {
    const gantry_shape& shape = grid_->shape;
    std::copy_n(shape.groups, 3, group_count);
    std::copy_n(shape.group_size, 3, group_size);
    for (uint64_t group = first_group_; group < end_group_ && !is_stopped();) {
      const auto x = static_cast<uint32_t>(group % group_count[0]);
      group_id[0] = x;
      group_id[1] = static_cast<uint32_t>(group / group_count[0] % group_count[1]);
      group_id[2] = static_cast<uint32_t>(group / group_count[0] / group_count[1]);
      end_group =
          static_cast<uint32_t>(std::min<uint64_t>(x + (end_group_ - group), group_count[0]));
      std::fill_n(first, 3, 0);
      std::copy_n(group_size, 3, end);
      current = nullptr;
      grid_->entry(grid_->arguments, this);
      if (current != nullptr && lead_.next != &lead_) leave_ring();
      group += end_group - x;
    }
    os::switch_fiber(grid_->kernel, &lead_, &home_);
  }

  void follow(Fiber& self) {
    for (size_t dimension = 0; dimension < 3; ++dimension) {
      first[dimension] = self.item[dimension];
      end[dimension] = self.item[dimension] + 1;
    }
    grid_->entry(grid_->arguments, this);
    leave_ring();
  }

  // The last work-item to end hands control back to the lead, which has left already.
  GANTRY_ALWAYS_INLINE void leave_ring() {
    auto* self = static_cast<Fiber*>(current);
    self->previous->next = self->next;
    static_cast<Fiber*>(self->next)->previous = self->previous;
    current = self->next != self ? self->next : &lead_;
    os::switch_fiber(grid_->kernel, self, current);
  }

  void form_ring(uint32_t lead_item) {
    const uint32_t size = group_size[0] * group_size[1] * group_size[2];
    if (!stacks_.reserve({fibers_.data(), size})) abandon(Ending::no_stacks);
    uint32_t x = lead_item % group_size[0];
    uint32_t y = lead_item / group_size[0] % group_size[1];
    uint32_t z = lead_item / group_size[0] / group_size[1];
    end_group = group_id[0] + 1;
    Fiber* last = &lead_;
    current = last;
    for (uint32_t index = lead_item + 1; index < size; ++index) {
      Fiber& fiber = fibers_[index];
      prepare(fiber, stacks_.top(index), [](Fiber*, Fiber* self) { self->runner->follow(*self); });
      if (++x == group_size[0]) {
        x = 0;
        if (++y == group_size[1]) {
          y = 0;
          ++z;
        }
      }
      fiber.item = {x, y, z};
      fiber.previous = last;
      last->next = &fiber;
      last = &fiber;
    }
    last->next = &lead_;
    lead_.previous = last;
  }

  [[nodiscard]] bool is_stopped() const {
    return grid_->ending.load(std::memory_order_relaxed) != Ending::completed;
  }

  // The group that this one waits for may have trapped.
  void give_way() {
    if (is_stopped()) abandon(grid_->ending);
    std::this_thread::yield();
  }

  void abandon(Ending ending) {
    grid_->ending = ending;
    os::switch_fiber(grid_->kernel, current != nullptr ? current : &lead_, &home_);
  }

  Grid* grid_ = nullptr;
  uint64_t first_group_ = 0, end_group_ = 0;
  Fiber home_{}, lead_{};
  Stacks lead_stack_, stacks_;
  std::array<Fiber, max_group_size> fibers_{};
  alignas(64) std::array<std::byte, max_shared_size> shared_;
};

} // namespace

void run_groups(Grid& grid, uint64_t first, uint64_t end) {
  thread_local std::unique_ptr<Runner> runner;
  if (!runner) runner.reset(new (std::nothrow) Runner);
  if (runner) runner->run(grid, first, end);
  else grid.ending = Ending::no_stacks;
}

} // namespace gantry::host
