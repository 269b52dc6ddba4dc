#include "build.hpp"
#include "info.hpp"
#include "inspect.hpp"
#include "replay.hpp"

#include <CLI/CLI.hpp>
#include <llvm/Support/raw_ostream.h>

namespace {

using namespace gantry::command;

void add_info(CLI::App& app, InfoOptions& options) {
  CLI::App& command = *app.add_subcommand("info", "List the plugins and devices");
  command.add_flag("--json", options.as_json, "Print JSON");
  command.add_flag("--free-memory", options.with_free_memory,
                   "Also show free memory, which opens each device");
  command.callback([&] { print_info(options); });
}

void add_inspect(CLI::App& app, InspectOptions& options) {
  CLI::App& command =
      *app.add_subcommand("inspect", "List the images in a file, and what can run them");
  command.add_option("file", options.path, "An image, a container, or a program that holds some")
      ->required();
  command.add_flag("--json", options.as_json, "Print JSON");
  command.add_flag("!--no-devices", options.with_devices, "Start no driver");
  command.callback([&] { inspect(options); });
}

void add_build(CLI::App& app, BuildOptions& options) {
  CLI::App& command =
      *app.add_subcommand("build", "Compile kernels for every device into one file");
  const auto add_list = [&](const char* name, Words& list, const char* help) {
    return command.add_option(name, list, help)->allow_extra_args(false);
  };
  command.add_option("source", options.source, "C++ that includes gantry/kernel.h");
  command.add_option("-o,--output", options.output, "The file to write")->required();
  add_list("-t,--target", options.targets, "Build for only these; with a + in front, for these too")
      ->delimiter(',');
  const std::map<std::string, System> systems = {{"linux", System::gnu_linux},
                                                 {"windows", System::windows}};
  command.add_option("--system", options.system, "The application's system, if it is not this one")
      ->transform(CLI::CheckedTransformer(systems).description(""))
      ->type_name("linux|windows");
  add_list("--image", options.images, "Add a file as it is, such as a cubin or OpenCL C");
  add_list("-I", options.include_folders, "Look for headers in this folder");
  add_list("-D", options.definitions, "Define a macro");
  add_list("-X,--flag", options.compiler_flags, "Pass a flag to clang, as in --flag=-Wall");
  command.add_option("--compiler", options.compiler, "The clang 22 to use")
      ->default_val(own_system == System::windows ? "clang++" : "clang++-22");
  command
      .add_option("--embed", options.symbol, "Write an object file that defines NAME and NAME_size")
      ->type_name("NAME");
  command.add_option("--depfile", options.depfile, "Write the headers that were read, for Make");
  command.add_flag("--profile", options.profiles,
                   "Count what runs, for llvm-profdata; not in SPIR-V");
  command.add_flag("--keep-images", options.keeps_images,
                   "Also write each image beside the output");
  command.add_flag("-v,--verbose", options.is_verbose, "Show the commands");
  command.footer(target_help);
  command.callback([&] { build(options); });
}

void add_replay(CLI::App& app, ReplayOptions& options) {
  CLI::App& command =
      *app.add_subcommand("replay", "Run recorded launches, check their results and time them");
  command
      .add_option("recordings", options.paths, "Files, or folders that GANTRY_RECORD has filled")
      ->required();
  command.add_option("--device", options.device,
                     "A selector; by default the recorded device, or else the best");
  command.add_option("--image", options.image, "Take the kernel from this file");
  const auto add_extents = [&](const char* name, std::vector<uint32_t>& extents, const char* help) {
    command.add_option(name, extents, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("X[,Y[,Z]]");
  };
  add_extents("--groups", options.groups, "The number of groups");
  add_extents("--group-size", options.group_size,
              "Their size; without --groups, as many as cover the same work-items");
  command.add_option("--shared", options.shared_size, "Bytes of dynamic shared memory");
  command.add_option("--repeat", options.repeats, "Timed runs, after the one that is checked")
      ->capture_default_str();
  command
      .add_option("--tolerance", options.float_tolerance,
                  "For floats; by default 0 on a launch as it was recorded, and else 1e-4")
      ->check(CLI::Range(0.0, 1.0).description(""));
  command
      .add_option("--double-tolerance", options.double_tolerance,
                  "For doubles; likewise 0 or 1e-12")
      ->check(CLI::Range(0.0, 1.0).description(""));
  command.add_flag("--relocate", options.relocates,
                   "Use new addresses, and change each word that looks like a pointer");
  command.add_option("--retries", options.retries)->group("");
  command.callback([&] {
    for (const CLI::Option* option : command.get_options())
      if (option->nonpositional() && option->get_name() != "--retries")
        for (const std::string& value : option->results())
          options.words.push_back(option->get_name() + "=" + value);
    if (!replay(options)) throw CLI::RuntimeError(1);
  });
}

} // namespace

int main(int argc, char** argv) try {
  CLI::App app("Gantry runs kernels on any accelerator through one C API.", "gantry");
  app.set_version_flag("--version", "Gantry " GANTRY_RELEASE);
  app.require_subcommand(1);
  InfoOptions info;
  InspectOptions inspect;
  BuildOptions build;
  ReplayOptions replay;
  add_info(app, info);
  add_inspect(app, inspect);
  add_build(app, build);
  add_replay(app, replay);
  try {
    app.parse(argc, argv);
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
} catch (const std::exception& error) {
  llvm::errs() << "gantry: " << error.what() << '\n';
  return 1;
}
