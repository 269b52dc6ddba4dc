// An image loaded on a device, with the symbols that have been asked for.
#pragma once

#include "devices/context.hpp"
#include "images/image.hpp"
#include "programs/kernel.hpp"
#include "tools/snapshot.hpp"

namespace gantry::core {

class Program {
public:
  Program(Context& owner, Owned<gantry_backend_program> loaded, Symbols image_symbols)
      : context(owner), symbols_(std::move(image_symbols)), native_(std::move(loaded)) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // Readies what its kernels and the tools need. `loaded` is what the application gave.
  Status prepare(std::string_view loaded);

  Status find_kernel(const std::string& name, gantry_kernel& kernel);
  Status list_kernels(std::vector<gantry_kernel>& kernels);
  Status find_global(const std::string& name, std::span<std::byte>& global);

  // For core's own use, which the application's copies know nothing of.
  Status locate(const std::string& name, std::span<std::byte>& global);
  [[nodiscard]] const Symbols& symbols() const { return symbols_; }

  // Waits for the work that may use it, which for its globals is that of any device.
  Status finish_work();

  // Ends its kernels' handles, and lets no new ones be made.
  void withdraw();
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }

  Context& context;
  gantry_program handle{};
  std::shared_ptr<Server> server; // If its kernels call the host.
  std::filesystem::path profile;  // If it is instrumented.
  // While launches are recorded.
  std::string image;
  std::vector<Snapshot> loaded_globals;

private:
  Status start_server();
  Status ask_plugin(const std::string& name, std::span<std::byte>& global);
  Status reject_name(const char* kind, const std::string& name) const;

  const Symbols symbols_;
  Owned<gantry_backend_program> native_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_;
  std::map<std::string, std::span<std::byte>> globals_;
  std::vector<const void*> regions_;
  std::atomic<bool> is_withdrawn_{false};
};

// A kernel together with the program that keeps it usable.
struct KernelReference {
  Status find(gantry_kernel handle);

  std::shared_ptr<Kernel> kernel;
  std::shared_ptr<Program> program;
};

} // namespace gantry::core
