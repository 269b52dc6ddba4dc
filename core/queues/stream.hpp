// A plugin's queue as seen by the one thread that may submit to it at a time.
//
// Work is numbered by position. A piece of work owns a span of positions: the last stands for all
// of it, and it may use the others as checkpoints along the way.
#pragma once

#include "queues/batcher.hpp"
#include "queues/timeline.hpp"

#include <utility>

namespace gantry::core {

class Stream {
public:
  // `may_hold` says whether held launches will be released in time. Without it nothing is batched.
  Stream(std::shared_ptr<Timeline> timeline, std::function<bool()> may_hold)
      : timeline_(std::move(timeline)), batcher_(*timeline_, std::move(may_hold)) {}

  // Makes one for core's own work, unless `stream` holds one that has not failed.
  static Status renew(Context& context, std::unique_ptr<Stream>& stream) {
    if (stream && !stream->timeline().has_failed()) return GANTRY_OK;
    std::shared_ptr<Timeline> timeline;
    GANTRY_TRY(Timeline::create(context, timeline));
    stream = std::make_unique<Stream>(std::move(timeline), nullptr);
    return GANTRY_OK;
  }

  [[nodiscard]] Timeline& timeline() const { return *timeline_; }
  [[nodiscard]] const std::shared_ptr<Timeline>& shared_timeline() const { return timeline_; }
  [[nodiscard]] Context& context() const { return timeline_->context; }
  [[nodiscard]] const Backend& backend() const { return context().backend; }
  Batcher& batcher() { return batcher_; }

  // The plugin's queue, for work that comes after everything so far.
  gantry_backend_queue* next() {
    batcher_.end_segment();
    batcher_.follows_signal = false;
    has_new_work_ = true;
    ++submission_count;
    return timeline_->native();
  }

  // `pack` writes the argument block to the address that it is given.
  template <class Pack>
  GANTRY_INLINE Status launch(const Kernel& kernel, const gantry_shape& shape, const Pack& pack) {
    has_new_work_ = true;
    return batcher_.launch(kernel, shape, pack);
  }

  // Lets others wait for the present position. It is awaited if the caller goes on to wait for it
  // without a time-out.
  void signal(bool is_awaited = false) {
    batcher_.end_segment();
    batcher_.follows_signal = true;
    timeline_->signal(position, std::exchange(has_new_work_, false), is_awaited);
  }

  // Each of these uses one position.
  uint64_t checkpoint(bool is_awaited = false) {
    ++position;
    signal(is_awaited);
    return position;
  }
  Status drain() { return timeline_->wait(checkpoint(true), Deadline::never()); }

  // Drains even if submitting failed half-way, and returns the first failure.
  Status drain_after(Status submitted) {
    if (submitted != GANTRY_OK) timeline_->fail(submitted);
    return drain();
  }

  uint64_t position = 0;
  uint64_t submission_count = 0; // Of calls to next().

private:
  std::shared_ptr<Timeline> timeline_;
  bool has_new_work_ = false;
  Batcher batcher_;
};

// Work that waits its turn.
struct Step {
  std::function<Status(Stream&)> work;
  uint64_t span = 1;
  bool runs_after_failure = false;
};

} // namespace gantry::core
