#include "programs/attended_launch.hpp"

#include "queues/submission.hpp"
#include "services/server.hpp"
#include "support/log.hpp"
#include "tools/checker.hpp"
#include "tools/lane.hpp"
#include "tools/recorder.hpp"
#include "tools/recording.hpp"

namespace gantry::core {
namespace {

struct Launch {
  static constexpr uint64_t span = Lane::span + 3;

  Status submit(Stream& stream) const {
    if (kernel.server != nullptr) GANTRY_TRY(kernel.server->expect(queue, stream));
    if (owner.kernel || runtime().tools.are_on)
      return stream.backend().queue_launch(stream.next(), kernel.native, &shape, arguments.data());
    return stream.launch(kernel, shape, [&](std::byte* to) { std::ranges::copy(arguments, to); });
  }

  Status submit_and_trace(Stream& stream) const {
    if (!queue.lane) return submit(stream);
    const auto product = [](const uint32_t (&extents)[3]) {
      return static_cast<uint32_t>(
          std::min<uint64_t>(uint64_t{extents[0]} * extents[1] * extents[2], UINT32_MAX));
    };
    return queue.lane->measure(
        stream, {kernel.subject, 0, {product(shape.groups), product(shape.group_size)}},
        [&] { return submit(stream); });
  }

  [[nodiscard]] bool is_watched() const { return recording || queue.history; }

  Status operator()(Stream& stream) const {
    if (!is_watched()) return submit_and_trace(stream);
    if (recording) {
      GANTRY_TRY(stream.drain());
      recording->save_start(shape, arguments.data());
    }
    if (queue.history) queue.history->add(kernel, shape, stack);
    const Status status = stream.drain_after(submit_and_trace(stream));
    const Failure outcome = status != GANTRY_OK ? Failure::latest(status) : Failure();
    if (recording) recording->save_end(outcome);
    if (status != GANTRY_OK) return outcome.raise();
    for (const Ledger::Entry& entry : reached) {
      Checker& checker = *runtime().tools.checker;
      GANTRY_TRY(checker.check_zones(entry, [&] {
        return text(" by the end of {}{}", printable(kernel.name),
                    checker.describe("It was launched at", stack));
      }));
    }
    return GANTRY_OK;
  }

  Queue& queue;
  const Kernel& kernel;
  gantry_shape shape;
  std::vector<std::byte> arguments;
  KernelReference owner{};
  std::shared_ptr<Recording> recording{};
  os::Stack stack{};
  std::vector<Ledger::Entry> reached{};
};

} // namespace

Status submit_attended(Submission& submission, const Kernel& kernel, const gantry_shape& shape,
                       std::vector<std::byte> arguments, const KernelReference* owner) {
  const Tools& tools = runtime().tools;
  Queue& queue = *submission.queue;
  Launch launch{queue, kernel, shape, std::move(arguments)};
  if (owner != nullptr) launch.owner = *owner;
  if (tools.checker) {
    GANTRY_TRY(tools.checker->check_arguments(kernel, launch.arguments.data(), launch.reached));
    launch.stack = os::capture_stack();
  }
  if (auto path = tools.recorder ? tools.recorder->choose(kernel) : ""; !path.empty())
    launch.recording = std::make_shared<Recording>(std::move(path), kernel);
  if (launch.is_watched() || (queue.lane && queue.lane->needs_host()))
    return submission.defer({std::move(launch), Launch::span});
  return submission.submit(std::move(launch), Launch::span);
}

} // namespace gantry::core
