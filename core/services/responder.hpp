// What each message from a kernel means.
#pragma once

#include "services/heap.hpp"
#include "services/mailbox.hpp"
#include "support/status.hpp"

#include <gantry/api/services.h>

#include <mutex>

namespace gantry::core {

class Responder {
public:
  explicit Responder(Context& context) : heap(context), context_(context) {}

  // For any thread.
  Status add(const std::string& name, const gantry_service& service);
  void release_services();

  // A failure ends the kernel.
  Status respond(const Message& message, std::string& result);

  // Whether this thread is in a function of the application's that a kernel waits for.
  static bool is_in_service();

  Heap heap;

private:
  struct Service : gantry_service {
    std::vector<uint32_t> sizes;
  };

  Status call(const Message& message, std::string& result);

  const Context& context_;
  std::mutex mutex_;
  std::map<std::string, Service, std::less<>> services_;
};

} // namespace gantry::core
