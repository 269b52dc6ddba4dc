#include "services/server.hpp"

#include "memory/allocation.hpp"
#include "queues/queue.hpp"
#include "runtime.hpp"
#include "services/printing.hpp"

#include <cstdio>

namespace gantry::core {
namespace {

using namespace std::chrono_literals;

constexpr auto look_interval = 2ms;
// Work-items that wait for room get it in steps of this.
constexpr size_t messages_per_turn = 1024;
// A gap that lasts this long was left by a kernel that has been killed.
constexpr auto longest_gap = 5s;
constexpr size_t failures_kept = 4;

std::span<std::byte> bytes_of(gantry_channel& channel) {
  return std::as_writable_bytes(std::span(&channel, 1));
}

} // namespace

Status Server::create(Context& context, std::span<std::byte> channel,
                      std::shared_ptr<Server>& server) {
  if (channel.size() != sizeof(gantry_channel))
    return fail(GANTRY_ERROR_INCOMPATIBLE_IMAGE, "it calls the host in another version's way");
  void* memory = nullptr;
  GANTRY_TRY(
      context.pool(GANTRY_MEMORY_PINNED).allocate(sizeof(gantry_mailbox), 0, nullptr, memory));
  llvm::scope_exit undo([&] { free_own(memory); });
  auto made =
      std::make_shared<Server>(context, channel.data(), *static_cast<gantry_mailbox*>(memory));
  GANTRY_TRY(made->connect());
  undo.release();
  server = std::move(made);
  return GANTRY_OK;
}

Server::Server(Context& context, std::byte* channel, gantry_mailbox& memory)
    : responder(context), context_(context), channel_(channel), memory_(memory), mailbox_(memory) {}

// While none of the program's kernels runs.
Status Server::connect() {
  gantry_channel channel{};
  GANTRY_TRY(context_.access().read(bytes_of(channel), channel_, GANTRY_MEMORY_DEVICE));
  if (channel.version != GANTRY_CHANNEL_VERSION)
    return fail(GANTRY_ERROR_INCOMPATIBLE_IMAGE, "it calls the host in version {}'s way, not {}'s",
                channel.version, GANTRY_CHANNEL_VERSION);
  channel.mailbox = reinterpret_cast<uint64_t>(&memory_);
  {
    const std::lock_guard guard(reading_lock_);
    unanswered_.clear();
    channel.known_limit = mailbox_.restart_at(channel.next_ticket);
  }
  GANTRY_TRY(context_.access().write(channel_, bytes_of(channel), GANTRY_MEMORY_DEVICE));
  const std::lock_guard guard(mutex_);
  kernels_trap_ = channel.traps != 0;
  return GANTRY_OK;
}

Status Server::expect(Queue& queue, const Stream& stream) {
  const std::lock_guard turn(launch_mutex_);
  std::unique_lock lock(mutex_);
  const auto is_over = [](const Point& each) {
    return each.queue->timeline.is_settled(each.position);
  };
  if (has_faulted_ && std::ranges::all_of(launches_, is_over)) {
    lock.unlock();
    GANTRY_TRY(connect());
    lock.lock();
    has_faulted_ = false;
  }
  if (std::exchange(is_explained_, false)) failures_.clear();
  if (!is_running_)
    is_running_ = runtime().threads.post([self = shared_from_this()] { self->run(); });
  if (!is_running_)
    return fail(GANTRY_ERROR_OUT_OF_HOST_MEMORY, "there is no thread to answer the kernel");
  auto own =
      std::ranges::find(launches_, &queue, [](const Point& each) { return each.queue.get(); });
  if (own == launches_.end()) {
    queue.timeline.listen(shared_from_this());
    queue.timeline.calls_host = true;
    own = launches_.insert(own, {queue.shared_from_this()});
  }
  own->position = stream.position + 1;
  return GANTRY_OK;
}

void Server::run() {
  std::unique_lock lock(mutex_);
  while (!launches_.empty()) {
    lock.unlock();
    should_stop_ = false;
    const auto supervisor = [self = shared_from_this()] {
      static_cast<void>(
          poll([&] { return catching([&] { return self->supervise(); }) == GANTRY_OK; }));
      self->should_stop_ = true;
    };
    poll([&] {
      serve();
      return runtime().threads.post(supervisor);
    });
    serve_until_stopped();
    lock.lock();
    if (launches_.empty()) responder.heap.rest();
  }
  is_running_ = false;
}

Status Server::supervise() {
  std::vector<Point> earlier;
  while (true) {
    os::sleep(look_interval);
    std::unique_lock lock(mutex_);
    // Asking needs a signal, which a queue that is still launching is better off without.
    std::erase_if(earlier, [&](const Point& each) { return !llvm::is_contained(launches_, each); });
    lock.unlock();
    std::erase_if(earlier, [](const Point& each) { return !each.is_settled_by(Deadline::now()); });
    lock.lock();
    std::erase_if(launches_, [&](const Point& each) { return llvm::is_contained(earlier, each); });
    if (launches_.empty()) return GANTRY_OK;
    earlier = launches_;
  }
}

void Server::serve_until_stopped() {
  while (!should_stop_) poll([&] { return serve() || should_stop_; });
  while (serve()) {}
}

// Hold reading_lock_.
bool Server::read() {
  size_t count = 0;
  static_cast<void>(catching([&] {
    for (; count < messages_per_turn && mailbox_.receive(message_); ++count) {
      if (message_.kind == GANTRY_MESSAGE_PRINT) append_printed(output_, message_);
      else unanswered_.push_back(message_);
    }
    return GANTRY_OK;
  }));
  if (!output_.empty()) {
    static_cast<void>(std::fwrite(output_.data(), 1, output_.size(), stdout));
    static_cast<void>(std::fflush(stdout));
    output_.clear();
  }
  mailbox_.settle();
  return count != 0;
}

bool Server::serve() {
  std::unique_lock lock(reading_lock_);
  const bool has_read = read();
  if (unanswered_.empty()) return has_read;
  while (!unanswered_.empty()) {
    const Message message = std::move(unanswered_.front());
    unanswered_.pop_front();
    lock.unlock();
    respond(message);
    lock.lock();
  }
  return true;
}

void Server::respond(const Message& message) {
  std::string result;
  const Status status = catching([&] { return responder.respond(message, result); });
  if (status != GANTRY_OK)
    static_cast<void>(catching([&] {
      const std::string place = message.kind == GANTRY_MESSAGE_FREE
                                    ? ""
                                    : text("{}{}", message[0].bytes, message[1].bytes);
      const std::lock_guard guard(mutex_);
      if (std::exchange(is_explained_, false)) failures_.clear();
      if (failures_.size() < failures_kept &&
          !llvm::is_contained(llvm::make_first_range(failures_), place))
        failures_.emplace_back(place, Failure::latest(status));
      return GANTRY_OK;
    }));
  Mailbox::answer(message,
                  status == GANTRY_OK ? std::optional<std::string_view>(result) : std::nullopt);
}

// Prints what kernels that have ended left behind. Only one that still runs leaves gaps before
// that.
bool Server::catch_up(bool may_have_gaps, Deadline deadline) {
  std::unique_lock lock(reading_lock_);
  const uint64_t goal =
      may_have_gaps ? mailbox_.end_ticket() : mailbox_.next_ticket() + GANTRY_MAILBOX_CELLS;
  lock.unlock();
  const Deadline patience = may_have_gaps ? Deadline::after(longest_gap) : Deadline::now();
  return poll(
      [&] {
        const std::lock_guard guard(reading_lock_);
        while (mailbox_.next_ticket() < goal && read()) {}
        return mailbox_.next_ticket() >= goal || patience.remaining_ns() == 0;
      },
      deadline);
}

bool Server::is_used_by(const Timeline& timeline) const {
  return std::ranges::any_of(launches_,
                             [&](const Point& each) { return &each.queue->timeline == &timeline; });
}

bool Server::is_busy_besides(const Timeline& timeline) const {
  return std::ranges::any_of(launches_, [&](const Point& each) {
    return &each.queue->timeline != &timeline && !each.queue->timeline.is_settled(each.position);
  });
}

Failure Server::joined_failures() const {
  Failure all = failures_.front().second;
  for (const auto& [place, other] : llvm::drop_begin(failures_))
    all.message += "; and on this or another queue, " + other.message;
  return all;
}

Status Server::reached(const Timeline& timeline, uint64_t /*value*/, Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (!is_used_by(timeline)) return GANTRY_OK;
  const bool may_have_gaps = is_busy_besides(timeline);
  lock.unlock();
  if (!catch_up(may_have_gaps, deadline)) return GANTRY_TIMEOUT;
  lock.lock();
  if (kernels_trap_ || failures_.empty()) return GANTRY_OK;
  const Failure failure = joined_failures();
  failures_.clear();
  return failure.raise();
}

void Server::explain(const Timeline& timeline, Failure& failure) {
  std::unique_lock lock(mutex_);
  if (!is_used_by(timeline)) return;
  has_faulted_ = is_explained_ = true;
  if (!failures_.empty()) {
    const Failure cause = joined_failures();
    failure = {cause.status, cause.vendor_code != 0 ? cause.vendor_code : failure.vendor_code,
               text("{}; {}", cause.message, failure.message)};
  }
  const bool may_be_running = !kernels_trap_ || is_busy_besides(timeline);
  lock.unlock();
  if (may_be_running) {
    catch_up(true, Deadline::after(100ms));
    return;
  }
  const std::lock_guard guard(reading_lock_);
  while (read() || mailbox_.skip_gap()) {}
  unanswered_.clear();
}

void Server::close(llvm::function_ref<void()> unload) {
  poll([&] {
    const std::lock_guard guard(mutex_);
    launches_.clear();
    return !is_running_;
  });
  should_stop_ = false;
  std::thread thread;
  std::atomic<bool> has_begun = false;
  static_cast<void>(catching([&] {
    thread = std::thread([&] {
      has_begun = true;
      serve_until_stopped();
    });
    return GANTRY_OK;
  }));
  // On Windows, no thread can start while a library's destructors run.
  poll([&] { return has_begun || !thread.joinable(); });
  unload();
  should_stop_ = true;
  if (thread.joinable()) thread.join();
  responder.release_services();
  responder.heap.clear();
  free_own(&memory_);
}

} // namespace gantry::core
