#include "tools/lane.hpp"

#include "queues/submission.hpp"

namespace gantry::core {
namespace {

// A queue that nobody waits for is asked how far it has come after this much work.
constexpr uint32_t work_per_signal = 128;
// Work that follows other work this closely starts at its end, which spares a mark.
constexpr int64_t longest_shared_gap = 1000;

} // namespace

// A mark on the idle queue ties the device's clock to the host's. A new queue is then idle again.
void Lane::add_to(Queue& queue, Trace& trace) {
  Lane& lane = *(queue.lane = std::make_shared<Lane>(trace, queue.context));
  queue.timeline.listen(queue.lane);
  if (lane.needs_host()) return;
  static_cast<void>(queue.run_now([&](Stream& stream) {
    lane.stamp(stream, {});
    std::ignore = stream.timeline().wait(stream.checkpoint(),
                                         Deadline::after(std::chrono::milliseconds(100)));
    return GANTRY_OK;
  }));
}

Lane::Lane(Trace& trace, Context& context)
    : trace_(trace), context_(context), track_(trace.add_queue(context)) {}

Lane::~Lane() {
  destroy(last_read_);
  for (const Stamp& each : unread_) destroy(each);
}

void Lane::destroy(const Stamp& stamp) const {
  if (const auto& marks = context_.backend.marks; marks && stamp.mark != nullptr)
    marks->destroy(stamp.mark);
}

// A trace never makes work fail.
bool Lane::stamp(Stream& stream, const Work& ends) {
  const auto& marks = context_.backend.marks;
  if (!marks && stream.drain() != GANTRY_OK) return false;
  Stamp made{nullptr, marks && ends.subject != nullptr ? 0 : Trace::now(), stream.position + 1,
             ends};
  if (marks && marks->record(stream.next(), 1, &made.mark) != GANTRY_OK) return false;
  if (ends.subject != nullptr) last_end_ = Trace::now();
  const std::lock_guard guard(mutex_);
  unread_.push_back(made);
  return true;
}

Status Lane::measure(Stream& stream, const Work& work, llvm::function_ref<Status()> run) {
  const bool follows_closely =
      stream.submission_count == last_submission_ && Trace::now() - last_end_ < longest_shared_gap;
  const bool has_start = follows_closely || stamp(stream, {});
  GANTRY_TRY(run());
  if (!has_start || !stamp(stream, work)) return GANTRY_OK;
  if (needs_host()) return reached(stream.timeline(), UINT64_MAX, Deadline::now());
  last_submission_ = stream.submission_count;
  if (++since_signal_ < work_per_signal) return GANTRY_OK;
  since_signal_ = 0;
  signals_.push_back(stream.checkpoint());
  while (!signals_.empty() &&
         stream.timeline().wait(signals_.front(), Deadline::now()) != GANTRY_TIMEOUT)
    signals_.pop_front();
  return GANTRY_OK;
}

Status Lane::submit(Submission& submission, const Label& label, bool is_host_work, Step step) {
  Subject*& subject = subjects_[label.name];
  if (subject == nullptr) subject = &trace_.subject(context_, label.category, label.name);
  step.span += span;
  step.work = [this, work = Work{subject, label.bytes}, run = std::move(step.work)](
                  Stream& stream) { return measure(stream, work, [&] { return run(stream); }); };
  if (is_host_work || needs_host()) return submission.defer(std::move(step));
  return submission.submit(std::move(step.work), step.span);
}

Status Lane::reached(const Timeline& /*timeline*/, uint64_t value, Deadline /*deadline*/) {
  const auto& marks = context_.backend.marks;
  const int64_t now = Trace::now();
  const std::lock_guard guard(mutex_);
  for (; !unread_.empty() && unread_.front().position <= value; unread_.pop_front()) {
    Stamp& next = unread_.front();
    int64_t elapsed = next.time - last_read_.time;
    if (marks && last_read_.mark != nullptr) marks->elapsed(last_read_.mark, next.mark, &elapsed);
    // A mark is reached after it is submitted and before it is read, which bounds the clocks'
    // drift.
    const int64_t time =
        std::max({next.time, std::min(last_read_.time + elapsed, now), last_read_.time});
    if (next.ends.subject != nullptr)
      trace_.add({nullptr, next.ends.subject, last_read_.time, time,
                  static_cast<int64_t>(next.ends.bytes), track_, GANTRY_OK, next.ends.launch});
    next.time = time;
    destroy(std::exchange(last_read_, next));
  }
  return GANTRY_OK;
}

} // namespace gantry::core
