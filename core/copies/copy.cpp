#include "copies/copy.hpp"

#include "api.hpp"
#include "copies/transfer.hpp"
#include "queues/submission.hpp"
#include "support/structs.hpp"
#include "tools/lane.hpp"

namespace gantry::core {
namespace {

// Up to here, staging in the caller's thread takes less time than handing it over.
constexpr uint64_t max_small_upload = 256 * kib;

// Runs the copy on the devices that own its sides, and waits for it.
Status copy_elsewhere(const Copy& copy) {
  for (Context* owner : {copy.to.owner, copy.from.owner}) {
    if (owner == nullptr || route(*owner, copy.to, copy.from) == Route::elsewhere) continue;
    const std::lock_guard guard(owner->side_stream_mutex);
    Stream* stream = nullptr;
    GANTRY_TRY(owner->side_stream(stream));
    return stream->drain_after(copy.run(*stream));
  }
  const std::scoped_lock guard(copy.to.owner->side_stream_mutex,
                               copy.from.owner->side_stream_mutex);
  Stream* target = nullptr;
  Stream* source = nullptr;
  GANTRY_TRY(copy.to.owner->side_stream(target));
  GANTRY_TRY(copy.from.owner->side_stream(source));
  return target->drain_after(source->drain_after(relay(*source, *target, copy.box)));
}

// Earlier work that writes ordinary host memory runs on the host, and is over by the time that a
// later step starts. Such memory can therefore be read while the device still works, except here.
bool must_wait_to_read(const Timeline& timeline, const Place& from) {
  return timeline.is_shared || from.is_partly_pinned;
}

Lane::Label label_of(const Copy& copy) {
  const auto is_on_device = [](const Place& place) {
    return place.owner != nullptr && place.kind != GANTRY_MEMORY_PINNED;
  };
  const char* name = is_on_device(copy.to) ? "Copy to device" : "Copy on host";
  if (is_on_device(copy.from)) name = is_on_device(copy.to) ? "Copy on device" : "Copy to host";
  if (is_on_device(copy.to) && is_on_device(copy.from) && copy.to.owner != copy.from.owner)
    name = "Copy between devices";
  return {"copy", name, copy.box.bytes()};
}

GANTRY_COLD Status submit_traced(Submission& submission, const Copy& copy, Route way) {
  return submission.queue->lane->submit(
      submission, label_of(copy), way != Route::direct,
      {[copy](Stream& stream) { return copy.run(stream); }, staged_span(copy.box)});
}

Status submit_box(Submission& submission, const Box& box) {
  if (box.width == 0) return GANTRY_OK;
  Copy copy{box};
  GANTRY_TRY(copy.check());
  return copy.submit(submission);
}

} // namespace

Status Copy::check() {
  GANTRY_TRY(locate(box.to.start, box.extent(box.to), "to", to));
  GANTRY_TRY(locate(box.from.start, box.extent(box.from), "from", from));
  if (box.overlaps_itself())
    return fail(GANTRY_ERROR_INVALID_VALUE, "the bytes read at {} overlap those written at {}",
                static_cast<void*>(box.from.start), static_cast<void*>(box.to.start));
  return GANTRY_OK;
}

Status Copy::run(Stream& stream) const {
  switch (route(stream.context(), to, from)) {
  case Route::direct: return copy_directly(stream, box);
  case Route::download: return download(stream, box);
  case Route::upload:
    if (must_wait_to_read(stream.timeline(), from)) GANTRY_TRY(stream.drain());
    return upload(stream, box);
  case Route::host:
    GANTRY_TRY(stream.drain());
    runtime().copy_team.copy(box);
    return GANTRY_OK;
  case Route::elsewhere: break;
  }
  GANTRY_TRY(stream.drain());
  return copy_elsewhere(*this);
}

Status Copy::submit(Submission& submission) const {
  Queue& queue = *submission.queue;
  const Route way = route(queue.context, to, from);
  if (queue.lane) [[unlikely]]
    return submit_traced(submission, *this, way);
  if (way == Route::direct)
    return submission.submit(
        [whole = box](Stream& stream) { return copy_directly(stream, whole); });
  if (way == Route::upload && box.bytes() <= max_small_upload && !queue.has_backlog() &&
      !must_wait_to_read(queue.timeline, from)) {
    const Status status =
        queue.run_now([&](Stream& stream) { return try_small_upload(stream, box); }, 2);
    if (status != GANTRY_TIMEOUT) return status;
  }
  return submission.defer({[*this](Stream& stream) { return run(stream); }, staged_span(box)});
}

Status api::copy(gantry_queue queue, void* to, const void* from, uint64_t size) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  return submit_box(submission, Box::linear(to, from, size));
}

Status api::copy_box(gantry_queue queue, const gantry_box* box) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  GANTRY_TRY(check_input(box, "box"));
  Box checked;
  GANTRY_TRY(Box::from_api(*box, checked));
  return submit_box(submission, checked);
}

Status api::prefetch(gantry_queue queue, const void* pointer, uint64_t size,
                     gantry_prefetch_target target) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  if (target != GANTRY_PREFETCH_TO_DEVICE && target != GANTRY_PREFETCH_TO_HOST)
    return fail(GANTRY_ERROR_INVALID_VALUE, "{} is not a prefetch target", target);
  if (size == 0) return GANTRY_OK;
  Context& context = submission.queue->context;
  Place place;
  GANTRY_TRY(locate(pointer, size, "pointer", place));
  if (place.kind != GANTRY_MEMORY_SHARED || !place.is_reached_by(context)) return GANTRY_OK;
  return submission.submit([=](Stream& stream) {
    const Status status = stream.backend().prefetch.prefetch(stream.next(), pointer, size, target);
    return status == GANTRY_ERROR_UNSUPPORTED ? GANTRY_OK : status;
  });
}

} // namespace gantry::core
