// A queue, locked for adding work.
#pragma once

#include "queues/queue.hpp"
#include "runtime.hpp"

namespace gantry::core {

struct Submission {
  // A failed queue takes no more work.
  GANTRY_INLINE Status begin(gantry_queue handle) {
    GANTRY_TRY(runtime().queues.lock(handle, queue, lock));
    if (queue->timeline.has_failed()) [[unlikely]]
      return queue->report(queue->timeline.outcome(UINT64_MAX - 1));
    return GANTRY_OK;
  }

  template <class Work> Status submit(Work work, uint64_t span = 1) {
    return queue->submit(lock, std::move(work), span);
  }
  Status defer(Step step) { return queue->defer(lock, std::move(step)); }

  Queue* queue = nullptr;
  Queue::Lock lock;
};

} // namespace gantry::core
