// The launch path. It takes one lock, the queue's, which also keeps the kernel alive: a program
// ends only after it has taken and released the lock of every queue.
#include "api.hpp"
#include "programs/attended_launch.hpp"
#include "queues/submission.hpp"

namespace gantry::core {
namespace {

GANTRY_NOINLINE Status defer_launch(Submission& submission, const Kernel& kernel,
                                    const gantry_shape& shape, const gantry_argument* arguments) {
  std::vector<std::byte> packed(kernel.block_size);
  kernel.pack(arguments, packed.data());
  return submission.defer({[&kernel, shape, block = std::move(packed)](Stream& stream) {
    return stream.launch(kernel, shape, [&](std::byte* to) { std::ranges::copy(block, to); });
  }});
}

GANTRY_NOINLINE Status launch_attended(Submission& submission, const Kernel& kernel,
                                       const gantry_shape* shape, const gantry_argument* arguments,
                                       uint32_t count) {
  GANTRY_TRY(kernel.check(submission.queue->context, shape, arguments, count));
  std::vector<std::byte> packed(kernel.block_size);
  kernel.pack(arguments, packed.data());
  return submit_attended(submission, kernel, *shape, std::move(packed));
}

} // namespace

Status api::launch(gantry_queue queue, gantry_kernel kernel, const gantry_shape* shape,
                   const gantry_argument* arguments, uint32_t argument_count) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  Queue& target = *submission.queue;
  Kernel* found = nullptr;
  GANTRY_TRY(runtime().kernels.peek(kernel, found));
  GANTRY_TRY(check_input(shape, "shape"));
  if (found->is_attended) [[unlikely]]
    return launch_attended(submission, *found, shape, arguments, argument_count);
  const auto pack = [&](std::byte* block) { found->pack(arguments, block); };

  if (!target.has_backlog() && target.expects(*found, *shape)) {
    GANTRY_TRY(found->check_arguments(arguments, argument_count));
    return target.run_now([&](Stream& stream) {
      stream.batcher().hold(*found, pack);
      return GANTRY_OK;
    });
  }
  GANTRY_TRY(found->check(target.context, shape, arguments, argument_count));
  if (target.has_backlog()) [[unlikely]]
    return defer_launch(submission, *found, *shape, arguments);
  return target.run_now([&](Stream& stream) { return stream.launch(*found, *shape, pack); });
}

} // namespace gantry::core
