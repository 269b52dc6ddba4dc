#include "graphs/plan.hpp"

#include "programs/attended_launch.hpp"
#include "queues/submission.hpp"
#include "services/server.hpp"

namespace gantry::core {
namespace {

Status check_unchanged(const Place& recorded, const Place& now, const void* pointer) {
  if (recorded.owner == now.owner && recorded.kind == now.kind && recorded.serial == now.serial)
    return GANTRY_OK;
  return fail(GANTRY_ERROR_INVALID_POINTER,
              "the memory at {} has been freed or registered since the graph recorded it", pointer);
}

} // namespace

bool Plan::add_to(NativeGraph::Builder& builder, const GraphNode& node) const {
  if (runtime().tools.are_on) return false; // They have to see each node.
  if (const auto* launch = std::get_if<RecordedLaunch>(&node)) {
    if (launch->shape.flags != 0) return false;
    builder.add_launch(*launch->target.kernel, launch->shape);
  } else if (const auto* copy = std::get_if<Copy>(&node)) {
    if (route(context_, copy->to, copy->from) != Route::direct) return false;
    builder.add_transfer(copy->box.to.start, copy->box.from.start, copy->box.width, 0);
  } else {
    const Fill& fill = std::get<Fill>(node);
    const size_t size = fill.pattern.size();
    if (fill.place.owner != &context_ || (size != 1 && size != 2 && size != 4) ||
        reinterpret_cast<uintptr_t>(fill.to) % size != 0)
      return false;
    builder.add_transfer(fill.to, fill.pattern.data(), fill.size, size);
  }
  return true;
}

Status Plan::build(const std::byte* arguments) {
  for (const GraphNode& node : nodes_)
    if (!std::holds_alternative<RecordedLaunch>(node)) transfers_.push_back(&node);
  GANTRY_TRY(check_memory());

  for (auto first = nodes_.begin(); first != nodes_.end();) {
    NativeGraph::Builder builder;
    auto end = first;
    while (end != nodes_.end() && add_to(builder, *end)) ++end;
    if (end == first) {
      parts_.emplace_back().node = &*first++;
      continue;
    }
    Part& part = parts_.emplace_back();
    const auto launch = std::find_if(first, end, [](const GraphNode& node) {
      return std::holds_alternative<RecordedLaunch>(node);
    });
    for (const GraphNode& node : std::span(launch, end))
      if (const auto* each = std::get_if<RecordedLaunch>(&node);
          each != nullptr && each->target.program->server)
        part.servers.insert(each->target.program->server.get());
    if (launch != end) part.offset = std::get<RecordedLaunch>(*launch).offset;
    const Status status = part.graph.create(context_, builder, arguments + part.offset);
    if (status == GANTRY_ERROR_UNSUPPORTED) {
      parts_.pop_back();
      for (; first != end; ++first) parts_.emplace_back().node = &*first;
    } else {
      GANTRY_TRY(status);
    }
    first = end;
  }
  return GANTRY_OK;
}

Status Plan::check_memory() const {
  for (const GraphNode* node : transfers_) {
    if (const auto* recorded = std::get_if<Copy>(node)) {
      Copy now = *recorded;
      GANTRY_TRY(now.check());
      GANTRY_TRY(check_unchanged(recorded->to, now.to, now.box.to.start));
      GANTRY_TRY(check_unchanged(recorded->from, now.from, now.box.from.start));
    } else {
      const Fill& fill = std::get<Fill>(*node);
      Place now;
      GANTRY_TRY(locate(fill.to, fill.size, "to", now));
      GANTRY_TRY(check_unchanged(fill.place, now, fill.to));
    }
  }
  return GANTRY_OK;
}

Status Plan::submit(Submission& submission, Part& part, const GraphArguments& arguments) {
  if (const auto* copy = std::get_if<Copy>(part.node)) return copy->submit(submission);
  if (const auto* fill = std::get_if<Fill>(part.node)) return fill->submit(submission);
  if (const auto* launch = std::get_if<RecordedLaunch>(part.node);
      launch != nullptr && launch->target.kernel->is_attended) {
    const Kernel& kernel = *launch->target.kernel;
    const std::byte* block = arguments->data() + launch->offset;
    return submit_attended(submission, kernel, launch->shape, {block, block + kernel.block_size},
                           &launch->target);
  }
  return submission.submit(
      [plan = shared_from_this(), &part, arguments, &queue = *submission.queue](Stream& stream) {
        // Past the batcher, which must not learn of kernels that only this graph keeps alive.
        if (const auto* launch = std::get_if<RecordedLaunch>(part.node))
          return stream.backend().queue_launch(stream.next(), launch->target.kernel->native,
                                               &launch->shape, arguments->data() + launch->offset);
        for (Server* server : part.servers) GANTRY_TRY(server->expect(queue, stream));
        gantry_backend_queue* native = stream.next();
        const std::lock_guard guard(part.mutex);
        return part.graph.replay(native, arguments->data() + part.offset);
      });
}

Status Plan::replay(gantry_queue queue, const GraphArguments& arguments) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  if (&submission.queue->context != &context_)
    return fail(GANTRY_ERROR_WRONG_DEVICE, "the graph is for {}, and the queue is on {}",
                context_.name(), submission.queue->context.name());
  GANTRY_TRY(check_memory());
  for (Part& part : parts_) {
    if (!submission.lock) GANTRY_TRY(submission.begin(queue));
    GANTRY_TRY(submit(submission, part, arguments));
  }
  return GANTRY_OK;
}

} // namespace gantry::core
