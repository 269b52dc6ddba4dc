// An event is a point in a queue, and the plugin's own mark where one is of use.
#include "api.hpp"
#include "queues/submission.hpp"

namespace gantry::core {

class Event {
public:
  Event(Point place, bool timed) : point(std::move(place)), is_timed(timed) {}
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    if (const auto& marks = context().backend.marks; marks && mark != nullptr) marks->destroy(mark);
  }

  [[nodiscard]] Context& context() const { return point.queue->context; }
  [[nodiscard]] Status wait(Deadline deadline) const {
    return point.queue->wait(point.position, deadline);
  }

  static constexpr uint64_t span = 2;

  const Point point;
  const bool is_timed;
  std::atomic<gantry_backend_mark*> mark{nullptr};
  Clock::time_point host_time; // Without marks.
};

namespace {

Status place_event(Stream& stream, Event& event) {
  const auto& marks = stream.backend().marks;
  // With one queue on the device, nothing could wait for a mark.
  if (marks && (event.is_timed || stream.context().queue_count > 1)) {
    gantry_backend_mark* mark = nullptr;
    GANTRY_TRY(marks->record(stream.next(), event.is_timed ? 1 : 0, &mark));
    event.mark = mark;
  } else if (event.is_timed) {
    GANTRY_TRY(stream.drain());
    event.host_time = Clock::now();
  }
  stream.position = event.point.position;
  stream.signal();
  return GANTRY_OK;
}

// GANTRY_ERROR_UNSUPPORTED if the host has to do the waiting.
Status wait_on_device(Stream& stream, const Event& event) {
  const auto& marks = stream.backend().marks;
  if (!marks || &event.context() != &stream.context() || event.mark == nullptr ||
      event.point.queue->timeline.has_failed())
    return GANTRY_ERROR_UNSUPPORTED;
  // What its kernels have printed is not out until the host has waited.
  if (event.point.queue->timeline.calls_host) return GANTRY_ERROR_UNSUPPORTED;
  // The application's own work there may write host memory, which this stream would read early.
  if (event.point.queue->timeline.is_shared && !stream.timeline().is_shared)
    return GANTRY_ERROR_UNSUPPORTED;
  return marks->wait(stream.next(), event.mark);
}

Status wait_anywhere(Stream& stream, const Event& event) {
  if (const Status status = wait_on_device(stream, event); status != GANTRY_ERROR_UNSUPPORTED)
    return status;
  stream.signal(); // Earlier work must not be kept back meanwhile.
  return event.wait(Deadline::never());
}

} // namespace

Status api::event_record(gantry_queue queue, gantry_event_flags flags, gantry_event* event) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  GANTRY_TRY(require(event, "event"));
  if ((flags & ~uint32_t{GANTRY_EVENT_TIMED}) != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "{:#x} has unknown event flags", flags);
  Queue& target = *submission.queue;
  const auto made = std::make_shared<Event>(
      Point{target.shared_from_this(), target.issued() + Event::span}, flags != 0);
  const auto place = [made](Stream& stream) { return place_event(stream, *made); };
  const bool needs_host = made->is_timed && !target.context.backend.marks;
  GANTRY_TRY(needs_host ? submission.defer({place, Event::span})
                        : submission.submit(place, Event::span));
  return runtime().events.insert(made, *event);
}

Status api::event_destroy(gantry_event event) {
  std::shared_ptr<Event> found;
  return runtime().events.remove(event, found);
}

Status api::event_wait(gantry_event event, uint64_t timeout_ns) {
  std::shared_ptr<Event> found;
  GANTRY_TRY(runtime().events.share(event, found));
  return found->point.queue->report(found->wait(Deadline(timeout_ns)));
}

Status api::event_elapsed(gantry_event start, gantry_event end, int64_t* nanoseconds) {
  std::shared_ptr<Event> first;
  std::shared_ptr<Event> second;
  GANTRY_TRY(runtime().events.share(start, first));
  GANTRY_TRY(runtime().events.share(end, second));
  GANTRY_TRY(require(nanoseconds, "nanoseconds"));
  if (!first->is_timed || !second->is_timed)
    return fail(GANTRY_ERROR_INVALID_VALUE, "`{}` was recorded without GANTRY_EVENT_TIMED",
                first->is_timed ? "end" : "start");
  if (&first->context() != &second->context())
    return fail(GANTRY_ERROR_WRONG_DEVICE, "the events are from {} and {}, whose clocks differ",
                first->context().name(), second->context().name());
  GANTRY_TRY(first->wait(Deadline::never()));
  GANTRY_TRY(second->wait(Deadline::never()));
  if (const auto& marks = first->context().backend.marks)
    return marks->elapsed(first->mark, second->mark, nanoseconds);
  *nanoseconds = std::chrono::nanoseconds(second->host_time - first->host_time).count();
  return GANTRY_OK;
}

Status api::queue_after(gantry_queue queue, gantry_event event) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  std::shared_ptr<Event> found;
  GANTRY_TRY(runtime().events.share(event, found));
  const auto& [source, position] = found->point;
  if (source.get() == submission.queue ||
      (source->timeline.is_settled(position) && !source->timeline.has_failed()))
    return GANTRY_OK;
  if (!submission.queue->has_backlog()) {
    const Status status =
        submission.queue->run_now([&](Stream& stream) { return wait_on_device(stream, *found); });
    if (status != GANTRY_ERROR_UNSUPPORTED) return status;
  }
  return submission.defer({[found](Stream& stream) { return wait_anywhere(stream, *found); }});
}

} // namespace gantry::core
