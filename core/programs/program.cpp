#include "programs/program.hpp"

#include "images/plugin_symbol.hpp"
#include "runtime.hpp"
#include "services/server.hpp"
#include "tools/profile.hpp"
#include "tools/recording.hpp"
#include "tools/trace.hpp"

namespace gantry::core {
namespace {

constexpr size_t names_in_message = 12;
// With this bound, three extents multiply without overflow.
constexpr uint32_t max_group_extent = 1U << 20;

std::shared_ptr<Kernel> make_kernel(Program& program, const gantry_symbol& symbol) {
  Context& context = program.context;
  auto kernel = std::make_shared<Kernel>();
  kernel->context = &context;
  kernel->native = symbol.kernel;
  kernel->parameters = {symbol.parameters, symbol.parameter_count};
  for (const gantry_parameter& parameter : kernel->parameters)
    kernel->block_size = std::max(
        kernel->block_size,
        parameter.offset + parameter.size +
            (parameter.kind == GANTRY_PARAMETER_UNSIZED ? uint32_t{sizeof parameter.size} : 0));
  kernel->max_group_size = symbol.max_group_size;
  kernel->max_dynamic_shared_size = symbol.max_dynamic_shared_size;
  kernel->static_shared_size = symbol.static_shared_size;
  std::ranges::copy(symbol.required_group_size, kernel->required_group_size.begin());
  if (!context.limits.limits_items && kernel->required_group_size[0] == 0)
    kernel->plain_groups = context.limits.max_groups;
  for (size_t i = 0; i < 3; ++i)
    kernel->max_group_extent[i] = std::min(context.limits.max_group_extent[i], max_group_extent);
  kernel->name = symbol.name;
  kernel->is_landmark = std::hash<std::string>()(kernel->name) % 16 == 0;
  kernel->program = program.handle;
  kernel->owner = &program;
  kernel->server = program.server.get();
  const Tools& tools = runtime().tools;
  kernel->is_attended = tools.are_on || program.server;
  if (tools.trace != nullptr)
    kernel->subject = &tools.trace->subject(context, "kernel", kernel->name);
  return kernel;
}

} // namespace

Program::~Program() {
  save_profile(*this);
  for (const void* base : regions_) runtime().addresses.erase(base);
  if (server) server->close([&] { native_.reset(); });
}

Status Program::prepare(std::string_view loaded) {
  if (symbols_.globals.contains(GANTRY_CHANNEL_SYMBOL)) GANTRY_TRY(start_server());
  if (runtime().tools.recorder) {
    image = loaded;
    GANTRY_TRY(Recording::note_globals(*this));
  }
  profile = plan_profile(symbols_);
  return GANTRY_OK;
}

Status Program::start_server() {
  const auto reject = [&](std::string_view why) {
    return fail(
        GANTRY_ERROR_UNSUPPORTED,
        "the program uses printf, assert, malloc or call_host, and {} lacks all of them: {}",
        context.name(), why);
  };
  if (!context.limits.serves_kernels)
    return reject(context.limits.pinned_memory
                      ? "its driver cannot find a program's globals"
                      : "its kernels cannot reach host memory while they run");
  std::span<std::byte> channel;
  const Status status = locate(GANTRY_CHANNEL_SYMBOL, channel);
  if (status == GANTRY_ERROR_UNSUPPORTED) return reject(failure_message());
  GANTRY_TRY(status);
  return Server::create(context, channel, server);
}

Status Program::reject_name(const char* kind, const std::string& name) const {
  std::string known;
  size_t count = 0;
  const auto list = [&](const auto& symbols) {
    for (const auto& [each, details] : symbols)
      if (!is_internal_symbol(each) && ++count <= names_in_message) append(known, ", ", each);
  };
  if (std::string_view(kind) == "kernel") list(symbols_.kernels);
  else list(symbols_.globals);
  if (count > names_in_message) known += text(" and {} more", count - names_in_message);
  return fail(GANTRY_ERROR_NOT_FOUND, "the program has no {} '{}'; it has {}", kind, name,
              count == 0 ? "none" : known);
}

Status Program::find_kernel(const std::string& name, gantry_kernel& kernel) {
  const std::lock_guard guard(mutex_);
  if (is_withdrawn_) return reject_handle(handle.bits, HandleKind::program);
  auto found = kernels_.find(name);
  if (found == kernels_.end()) {
    const auto listed = symbols_.kernels.find(name);
    if (listed == symbols_.kernels.end() && symbols_.kernels_are_known)
      return reject_name("kernel", name);
    const KernelSymbol unknown;
    PluginSymbol symbol(name, listed != symbols_.kernels.end() ? listed->second : unknown);
    GANTRY_TRY(context.backend.symbol_find(native_.get(), &symbol));
    found = kernels_.emplace(name, make_kernel(*this, symbol)).first;
  }
  if (found->second->handle.bits == 0)
    GANTRY_TRY(runtime().kernels.insert(found->second, found->second->handle));
  kernel = found->second->handle;
  return GANTRY_OK;
}

Status Program::list_kernels(std::vector<gantry_kernel>& kernels) {
  if (!symbols_.kernels_are_known)
    return fail(GANTRY_ERROR_UNSUPPORTED, "the kernels of this image format cannot be listed");
  for (const auto& [name, details] : symbols_.kernels)
    if (!is_internal_symbol(name)) GANTRY_TRY(find_kernel(name, kernels.emplace_back()));
  return GANTRY_OK;
}

Status Program::ask_plugin(const std::string& name, std::span<std::byte>& global) {
  const auto listed = symbols_.globals.find(name);
  if (listed == symbols_.globals.end() && symbols_.globals_are_known)
    return reject_name("global", name);
  PluginSymbol symbol(name, listed != symbols_.globals.end() ? listed->second : 0);
  GANTRY_TRY(context.backend.symbol_find(native_.get(), &symbol));
  global = {static_cast<std::byte*>(symbol.address), symbol.size};
  return GANTRY_OK;
}

Status Program::locate(const std::string& name, std::span<std::byte>& global) {
  const std::lock_guard guard(mutex_);
  return ask_plugin(name, global);
}

Status Program::find_global(const std::string& name, std::span<std::byte>& global) {
  const std::lock_guard guard(mutex_);
  if (const auto found = globals_.find(name); found != globals_.end()) {
    global = found->second;
    return GANTRY_OK;
  }
  GANTRY_TRY(ask_plugin(name, global));
  regions_.reserve(regions_.size() + 1);
  // An alias of another global is known already.
  if (!global.empty() && runtime().addresses.insert(std::make_unique<Region>(
                             context, GANTRY_MEMORY_DEVICE, GANTRY_ORIGIN_GLOBAL, global.data(),
                             global.size())) != nullptr)
    regions_.push_back(global.data());
  globals_.emplace(name, global);
  return GANTRY_OK;
}

Status Program::finish_work() {
  std::unique_lock lock(mutex_);
  const Context* users = globals_.empty() ? &context : nullptr;
  lock.unlock();
  return runtime().busy_queues.finish(users);
}

void Program::withdraw() {
  const std::lock_guard guard(mutex_);
  is_withdrawn_ = true;
  for (auto& [name, kernel] : kernels_)
    static_cast<void>(runtime().kernels.remove(kernel->handle, kernel));
}

Status KernelReference::find(gantry_kernel handle) {
  GANTRY_TRY(runtime().kernels.share(handle, kernel));
  return runtime().programs.share(kernel->program, program);
}

} // namespace gantry::core
