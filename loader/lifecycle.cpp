#include "lifecycle.hpp"

#include "api.hpp"
#include "discovery.hpp"
#include "opened_plugins.hpp"
#include "runtime.hpp"
#include "services/responder.hpp"
#include "support/log.hpp"
#include "tools/checker.hpp"
#include "tools/trace.hpp"

#include <cstdlib>

namespace gantry::loader {
namespace {

using core::Status;

// Never destroyed, so that Gantry works from static destructors and does nothing at exit.
struct Process {
  std::mutex mutex;
  uint64_t starts = 0;
  OpenedPlugins plugins;
  std::unique_ptr<core::Trace> trace;
};

std::atomic<Process*> current_process{nullptr};
bool is_unstarted_child = false;

// The parent's threads are gone, perhaps with locks held, so the child leaves its state alone.
void abandon_after_fork() {
  is_unstarted_child = core::current_runtime.exchange(nullptr) != nullptr || is_unstarted_child;
  core::detours = 1;
  current_process = nullptr;
  core::disown_handles_after_fork();
}

Process& process() {
  if (current_process == nullptr) {
    static std::atomic<bool> watches_forks{false};
    if (!watches_forks.exchange(true)) core::os::call_in_forked_child(abandon_after_fork);
    auto fresh = std::make_unique<Process>();
    Process* none = nullptr;
    if (current_process.compare_exchange_strong(none, fresh.get())) std::ignore = fresh.release();
  }
  return *current_process;
}

Status reject_call() noexcept {
  if (core::os::is_process_ending())
    return core::record_failure(GANTRY_ERROR_NOT_STARTED, 0,
                                "the process is ending, and Windows has stopped Gantry's threads");
  if (is_unstarted_child)
    return core::record_failure(GANTRY_ERROR_FORKED, 0,
                                "this process is a fork, and inherits nothing of Gantry; call "
                                "gantry_start and create new objects");
  if (core::Responder::is_in_service())
    return core::record_failure(GANTRY_ERROR_WOULD_DEADLOCK, 0,
                                "a function that a kernel waits for cannot call Gantry");
  return core::record_failure(GANTRY_ERROR_NOT_STARTED, 0,
                              "Gantry is not started; call gantry_start first");
}

void finish_trace() {
  if (const Process* state = current_process; state != nullptr && state->trace)
    static_cast<void>(core::catching([&] {
      state->trace->finish_at_exit();
      return GANTRY_OK;
    }));
}

Status create_runtime() {
  core::set_log_level(core::os::environment("GANTRY_LOG"));
  // Whatever the log's level, since that is one of them.
  std::string ignored;
  for (const std::string& setting : core::os::ignored_settings())
    core::append(ignored, ", ", setting);
  if (!ignored.empty())
    core::write_log(GANTRY_LOG_WARNING, "this process is elevated, so it ignores " + ignored);
  core::PluginSearch search;
  if (search.filter.parse(core::os::environment("GANTRY_DEVICES")) != GANTRY_OK)
    return core::fail(GANTRY_ERROR_INVALID_VALUE, "GANTRY_DEVICES: {}", core::failure_message());
  search.files = find_plugins();
  search.open = [](const std::filesystem::path& path, core::Backend*& backend) {
    return process().plugins.open(path, backend);
  };
  auto runtime = std::make_unique<core::Runtime>(std::move(search));
  GANTRY_TRY(runtime->cache.configure());
  runtime->jit_helper = core::os::own_folder() / GANTRY_JIT_HELPER;
  GANTRY_TRY(runtime->plugin_set.list_files(*runtime));
  GANTRY_TRY(runtime->tools.configure(process().trace));
  static std::atomic<bool> watches_exit{false};
  if (process().trace && !watches_exit.exchange(true)) std::ignore = std::atexit(finish_trace);
  const bool has_tools = runtime->tools.are_on;
  core::current_runtime = runtime.release();
  core::detours = has_tools ? 1 : 0;
  is_unstarted_child = false;
  return GANTRY_OK;
}

Status start() {
  if (core::os::is_process_ending()) return reject_call();
  core::os::stay_loaded();
  Process& state = process();
  const std::lock_guard guard(state.mutex);
  if (state.starts == 0) GANTRY_TRY(create_runtime());
  ++state.starts;
  return GANTRY_OK;
}

Status shutdown() {
  if (core::os::is_process_ending()) return GANTRY_OK;
  if (core::Responder::is_in_service()) return reject_call();
  Process& state = process();
  std::unique_lock lock(state.mutex);
  if (state.starts == 0) return reject_call();
  if (state.starts == 1) {
    // Host functions may start Gantry themselves, so they run without the lock.
    lock.unlock();
    GANTRY_TRY(core::runtime().finish_all_work());
    lock.lock();
    if (state.starts == 0) return reject_call();
  }
  if (state.starts == 1) {
    core::runtime().close();
    core::detours = 1;
    delete core::current_runtime.exchange(nullptr);
  }
  --state.starts;
  return GANTRY_OK;
}

Status note_failure(const char* function, Status status) noexcept {
  if (status != GANTRY_OK && status != GANTRY_TIMEOUT)
    core::log(GANTRY_LOG_ERROR, "gantry_{}: {}: {}", function, core::api::status_name(status),
              core::failure_message());
  if (status == GANTRY_TIMEOUT) core::record_failure(status, 0, "the work is not done yet");
  return status;
}

} // namespace

int64_t begin_detour() noexcept {
  const core::Runtime* runtime = core::current_runtime.load(std::memory_order_acquire);
  if (runtime == nullptr || core::os::is_process_ending() || core::Responder::is_in_service())
    return 0;
  return runtime->tools.trace != nullptr ? core::Trace::begin_call() : 1;
}

Status refuse_call(const char* function) noexcept { return note_failure(function, reject_call()); }

Status end_call(const char* function, int64_t detour, Status status) noexcept {
  const core::Tools& tools = core::runtime().tools;
  if (tools.trace != nullptr) tools.trace->end_call(function, detour, status);
  if (status == GANTRY_OK) return status;
  note_failure(function, status);
  if (tools.checker)
    static_cast<void>(core::catching([&] {
      tools.checker->explain(function, status);
      return GANTRY_OK;
    }));
  return status;
}

} // namespace gantry::loader

namespace gantry::core {

uint32_t api::version() noexcept { return GANTRY_API_VERSION; }
Status api::start() noexcept { return loader::note_failure("start", catching(loader::start)); }
Status api::shutdown() noexcept {
  return loader::note_failure("shutdown", catching(loader::shutdown));
}

} // namespace gantry::core
