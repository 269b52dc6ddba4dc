#include "copies/fill.hpp"

#include "api.hpp"
#include "copies/copy.hpp"
#include "copies/transfer.hpp"
#include "queues/submission.hpp"
#include "tools/lane.hpp"

namespace gantry::core {
namespace {

// The pattern's shortest repeating part among the sizes that devices fill fastest.
uint64_t period(const std::byte* pattern, uint64_t size) {
  for (const uint64_t part : {1U, 2U, 4U})
    if (size % part == 0 && std::memcmp(pattern, pattern + part, size - part) == 0) return part;
  return size;
}

Status fill_natively(Stream& stream, const Fill& fill) {
  if (!fill.place.is_reached_by(stream.context())) return GANTRY_ERROR_UNSUPPORTED;
  return stream.backend().fill.fill(stream.next(), fill.to, fill.size, fill.pattern.data(),
                                    fill.pattern.size());
}

Copy first_copy(const Fill& fill) {
  return {Box::linear(fill.to, fill.pattern.data(), fill.pattern.size()), fill.place};
}

// Blocks while the host is needed.
Status run_fill(Stream& stream, const Fill& fill) {
  if (const Status status = fill_natively(stream, fill); status != GANTRY_ERROR_UNSUPPORTED)
    return status;

  const bool is_reached = fill.place.is_reached_by(stream.context());
  if (!is_reached && !fill.place.is_on_host()) {
    GANTRY_TRY(stream.drain());
    const std::lock_guard guard(fill.place.owner->side_stream_mutex);
    Stream* side = nullptr;
    GANTRY_TRY(fill.place.owner->side_stream(side));
    return side->drain_after(run_fill(*side, fill));
  }

  // The pattern goes when this returns, so a device must not be left to read it later.
  GANTRY_TRY(stream.drain_after(first_copy(fill).run(stream)));
  for (uint64_t done = fill.pattern.size(); done < fill.size; done *= 2) {
    const Box next = Box::linear(fill.to + done, fill.to, std::min(done, fill.size - done));
    if (is_reached) GANTRY_TRY(copy_directly(stream, next));
    else runtime().copy_team.copy(next);
  }
  return GANTRY_OK;
}

} // namespace

Status Fill::set(void* target, uint64_t bytes, const void* given_pattern, uint64_t pattern_size) {
  if (pattern_size == 0 || bytes % pattern_size != 0)
    return fail(GANTRY_ERROR_INVALID_VALUE, "a pattern of {} bytes does not divide the size of {}",
                pattern_size, bytes);
  to = static_cast<std::byte*>(target);
  size = bytes;
  GANTRY_TRY(check());
  Place source;
  GANTRY_TRY(locate(given_pattern, pattern_size, "pattern", source));
  if (!source.is_on_host() && source.kind != GANTRY_MEMORY_SHARED)
    return fail(GANTRY_ERROR_INVALID_POINTER, "`pattern` is device memory, not host memory");
  const auto* first = static_cast<const std::byte*>(given_pattern);
  pattern.assign(first, first + period(first, pattern_size));
  return GANTRY_OK;
}

Status Fill::submit(Submission& submission) const {
  Queue& queue = *submission.queue;
  if (!queue.has_backlog() && !queue.lane) {
    const Status status =
        queue.run_now([&](Stream& stream) { return fill_natively(stream, *this); });
    if (status != GANTRY_ERROR_UNSUPPORTED) return status;
  }
  Step step{[*this](Stream& stream) { return run_fill(stream, *this); },
            staged_span(first_copy(*this).box) + 1};
  return queue.lane ? queue.lane->submit(submission, {"fill", "Fill", size}, true, std::move(step))
                    : submission.defer(std::move(step));
}

Status api::fill(gantry_queue queue, void* to, uint64_t size, const void* pattern,
                 uint64_t pattern_size) {
  Submission submission;
  GANTRY_TRY(submission.begin(queue));
  if (size == 0) return GANTRY_OK;
  Fill checked;
  GANTRY_TRY(checked.set(to, size, pattern, pattern_size));
  return checked.submit(submission);
}

} // namespace gantry::core
