// A device in use: the plugin's context, and what core keeps in it.
#pragma once

#include "copies/staging.hpp"
#include "devices/device.hpp"
#include "memory/access.hpp"
#include "memory/pool.hpp"

#include <map>

namespace gantry::core {

class Stream;

// One of a plugin's objects, with the plugin's function that ends it.
template <class Object> using Owned = std::unique_ptr<Object, void(GANTRY_CALL*)(Object*)>;

class Context {
public:
  using Native = Owned<gantry_backend_context>;

  Context(Device& owner, const Limits& device_limits, Native created);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] gantry_backend_context* native() const { return native_.get(); }
  [[nodiscard]] std::string_view name() const { return device.selector; }
  Pool& pool(gantry_memory_kind kind) { return pools_[kind - 1]; }
  Staging& staging() { return staging_; }
  MemoryAccess& access() { return access_; }

  // Whether this device's copies reach that kind of memory of another device.
  bool reaches(Context& owner, gantry_memory_kind kind);

  // A stream for work that another device's queue needs done here. Hold side_stream_mutex.
  Status side_stream(Stream*& stream);
  std::mutex side_stream_mutex;

  void trim();

  Device& device;
  const Backend& backend;
  const Limits limits;
  std::atomic<uint32_t> queue_count{0};
  std::atomic<const void*> last_signaller{nullptr};

private:
  Native native_; // Before everything that is made in it.
  std::array<Pool, 3> pools_;
  Staging staging_;
  MemoryAccess access_;
  std::unique_ptr<Stream> side_stream_;
  std::mutex peers_mutex_;
  std::map<std::pair<Context*, gantry_memory_kind>, bool> peers_;
};

} // namespace gantry::core
