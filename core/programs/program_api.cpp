// The API for programs, kernels and globals.
#include "api.hpp"
#include "images/bundle.hpp"
#include "programs/loading.hpp"
#include "programs/program.hpp"
#include "queues/queue.hpp"
#include "runtime.hpp"
#include "services/server.hpp"

namespace gantry::core {

namespace {

Status add_program(Context& context, std::span<Image> images, std::string_view bytes,
                   gantry_program* program) {
  Owned<gantry_backend_program> loaded(nullptr, context.backend.program_unload);
  Symbols symbols;
  GANTRY_TRY(load_program(context, images, loaded, symbols));
  const auto made = std::make_shared<Program>(context, std::move(loaded), std::move(symbols));
  GANTRY_TRY(made->prepare(bytes));
  GANTRY_TRY(runtime().programs.insert(made, made->handle));
  *program = made->handle;
  return GANTRY_OK;
}

} // namespace

Status api::program_load(gantry_device device, const void* image, uint64_t size,
                         gantry_program* program) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(require(program, "program"));
  if (size != 0) GANTRY_TRY(require(image, "image"));
  Bundle bundle;
  const std::string_view bytes(static_cast<const char*>(image), size);
  GANTRY_TRY(bundle.open(bytes));
  return add_program(*context, bundle.images, bytes, program);
}

Status api::program_built_in(gantry_device device, const char* names, gantry_program* program) {
  Context* context = nullptr;
  GANTRY_TRY(open_device(device, context));
  GANTRY_TRY(require(program, "program"));
  GANTRY_TRY(require(names, "names"));
  const Property* property = context->device.properties().find(GANTRY_PROPERTY_BUILT_IN_KERNELS);
  const std::string offered = property != nullptr ? property->text : "";
  std::string wanted;
  for (const std::string_view name : split(names, ';')) {
    if (std::ranges::count(split(offered, ';'), name) == 0)
      return fail(GANTRY_ERROR_NOT_FOUND, "{} has no built-in kernel '{}'; it has {}",
                  context->name(), name, offered.empty() ? "none" : offered);
    append(wanted, ";", name);
  }
  if (wanted.empty()) return fail(GANTRY_ERROR_INVALID_VALUE, "`names` names no kernel");
  Image image;
  image.bytes = wanted;
  image.format = Format::built_in;
  return add_program(*context, {&image, 1}, {}, program);
}

Status api::program_destroy(gantry_program program) {
  std::shared_ptr<Program> found;
  GANTRY_TRY(runtime().programs.share(program, found));
  // Host functions that are already queued may still launch its kernels.
  GANTRY_TRY(found->finish_work());
  GANTRY_TRY(runtime().programs.remove(program, found));
  found->withdraw();
  for (const auto& queue : runtime().queues.all()) queue->forget_kernels_of(found->context);
  return found->finish_work();
}

Status api::program_serve(gantry_program program, const char* name, const gantry_service* service) {
  std::shared_ptr<Program> found;
  GANTRY_TRY(runtime().programs.share(program, found));
  GANTRY_TRY(require(name, "name"));
  GANTRY_TRY(check_input(service, "service"));
  if (!found->server)
    return fail(GANTRY_ERROR_NOT_FOUND, "no kernel of the program calls the host");
  return found->server->responder.add(name, *service);
}

Status api::kernel_list(gantry_program program, gantry_kernel* kernels, uint32_t capacity,
                        uint32_t* count) {
  std::shared_ptr<Program> found;
  GANTRY_TRY(runtime().programs.share(program, found));
  std::vector<gantry_kernel> all;
  GANTRY_TRY(found->list_kernels(all));
  return write_list(all, kernels, capacity, count);
}

Status api::kernel_find(gantry_program program, const char* name, gantry_kernel* kernel) {
  std::shared_ptr<Program> found;
  GANTRY_TRY(runtime().programs.share(program, found));
  GANTRY_TRY(require(name, "name"));
  GANTRY_TRY(require(kernel, "kernel"));
  return found->find_kernel(name, *kernel);
}

Status api::kernel_describe(gantry_kernel kernel, gantry_kernel_info* info) {
  KernelReference found;
  GANTRY_TRY(found.find(kernel));
  const Kernel& each = *found.kernel;
  const auto& [x, y, z] = each.required_group_size;
  return write_result(info,
                      {0,
                       static_cast<uint32_t>(each.parameters.size()),
                       each.parameters.data(),
                       each.name.c_str(),
                       each.program,
                       each.max_group_size,
                       each.static_shared_size,
                       each.max_dynamic_shared_size,
                       {x, y, z}},
                      "info");
}

Status api::kernel_occupancy(gantry_kernel kernel, uint32_t group_size,
                             uint32_t dynamic_shared_size, gantry_occupancy* occupancy) {
  KernelReference found;
  GANTRY_TRY(found.find(kernel));
  gantry_occupancy result{};
  GANTRY_TRY(found.kernel->occupancy(group_size, dynamic_shared_size, result));
  return write_result(occupancy, result, "occupancy");
}

Status api::global_find(gantry_program program, const char* name, void** pointer, uint64_t* size) {
  std::shared_ptr<Program> found;
  GANTRY_TRY(runtime().programs.share(program, found));
  GANTRY_TRY(require(name, "name"));
  GANTRY_TRY(require(pointer, "pointer"));
  std::span<std::byte> global;
  GANTRY_TRY(found->find_global(name, global));
  *pointer = global.data();
  if (size != nullptr) *size = global.size();
  return GANTRY_OK;
}

} // namespace gantry::core
