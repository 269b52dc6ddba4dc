// Answers the kernels of one program, while any may be running.
//
// The thread that answers never calls the driver, which may be waiting for the very kernel that is
// waiting for the answer. A second thread finds out when the queues are done, and stops it.
#pragma once

#include "queues/point.hpp"
#include "queues/timeline.hpp"
#include "services/responder.hpp"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace gantry::core {

class Stream;

// NOLINTNEXTLINE(misc-multiple-inheritance)
class Server final : public Listener, public std::enable_shared_from_this<Server> {
public:
  // `channel` is the program's global.
  static Status create(Context& context, std::span<std::byte> channel,
                       std::shared_ptr<Server>& server);
  Server(Context& context, std::byte* channel, gantry_mailbox& memory);

  // For the thread that submits, just before a launch on that stream.
  Status expect(Queue& queue, const Stream& stream);

  // Once the program's work is over. It answers the global destructors during `unload`.
  void close(llvm::function_ref<void()> unload);

  Status reached(const Timeline& timeline, uint64_t value, Deadline deadline) override;
  void explain(const Timeline& timeline, Failure& failure) override;

  Responder responder;

private:
  Status connect();
  [[nodiscard]] Failure joined_failures() const;
  void run();
  Status supervise();
  void serve_until_stopped();
  bool serve();
  void respond(const Message& message);
  bool read();
  bool catch_up(bool may_have_gaps, Deadline deadline);
  [[nodiscard]] bool is_used_by(const Timeline& timeline) const;
  [[nodiscard]] bool is_busy_besides(const Timeline& timeline) const;

  Context& context_;
  std::byte* const channel_;
  gantry_mailbox& memory_;

  // Any thread may read the mailbox and print, and leaves the other messages to the server's.
  SpinLock reading_lock_;
  Mailbox mailbox_;
  Message message_;
  std::string output_;
  std::deque<Message> unanswered_;
  std::atomic<bool> should_stop_{false};

  std::mutex launch_mutex_;
  std::mutex mutex_;
  std::vector<Point> launches_; // The last of each queue, until it is over.
  bool is_running_ = false;
  bool kernels_trap_ = true;
  bool has_faulted_ = false; // Work-items may have died with tickets in hand.
  // A few, each with its place in the source. Nothing tells which queue each is from.
  std::vector<std::pair<std::string, Failure>> failures_;
  bool is_explained_ = false;
};

} // namespace gantry::core
