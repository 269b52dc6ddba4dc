#include "build.hpp"

#include "dll.hpp"
#include "files.hpp"
#include "offload_writer.hpp"
#include "profiling.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/ThreadPool.h>

#include <functional>
#include <map>
#include <set>

namespace gantry::command {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

class ScratchFolder {
public:
  ScratchFolder() {
    if (const std::error_code error = fs::createUniqueDirectory("gantry-build", path_))
      throw std::runtime_error("cannot make a temporary folder: " + error.message());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::ignore = fs::remove_directories(path_); }

  [[nodiscard]] std::string file(const llvm::Twine& name) const {
    return (path_ + "/" + name).str();
  }

private:
  llvm::SmallString<128> path_;
};

std::string find_tool(const std::string& name, const std::string& advice) {
  // Left to itself, Windows would look in the current directory first.
  const std::string variable = llvm::sys::Process::GetEnv("PATH").value_or("");
  llvm::SmallVector<StringRef> folders;
  StringRef(variable).split(folders, llvm::sys::EnvPathSeparator);
  const auto path = llvm::sys::findProgramByName(name, folders);
  if (path && fs::can_execute(*path)) return *path;
  throw std::runtime_error(name + " was not found; " + advice);
}

std::string header_folder() {
  using llvm::sys::path::parent_path;
  const std::string folder =
      parent_path(fs::getMainExecutable(nullptr, nullptr)).str() + "/" GANTRY_INCLUDE_FROM_BIN;
  llvm::SmallString<128> header;
  if (fs::real_path(folder + "/gantry/kernel.h", header))
    throw std::runtime_error("gantry/kernel.h is not installed in " + folder);
  return parent_path(parent_path(header)).str();
}

// In a form that no tool takes for an option.
std::string as_operand(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

std::string as_make_target(StringRef path) {
  std::string quoted;
  for (const char c : path) {
    if (c == ' ' || c == '#') quoted += '\\';
    quoted.append(c == '$' ? 2 : 1, c);
  }
  return quoted;
}

// Commands that run in turn and leave one file.
struct Job {
  void run() {
    log.clear();
    for (const Words& command : commands) {
      // A new one each time: on Windows, another job's compiler may have inherited the last.
      const std::string log_file = result + ".log" + std::to_string(++runs);
      if (const auto step = before.find(static_cast<size_t>(&command - commands.data()));
          step != before.end())
        step->second();
      const std::vector<StringRef> words(command.begin(), command.end());
      std::string error;
      has_failed = llvm::sys::ExecuteAndWait(
                       words[0], words, std::nullopt,
                       {StringRef(), StringRef(log_file), StringRef(log_file)}, 0, 0, &error) != 0;
      if (const auto said = llvm::MemoryBuffer::getFile(log_file)) log += (*said)->getBuffer();
      if (!error.empty()) log += command[0] + ": " + error + '\n';
      if (has_failed) return;
    }
  }

  // libclc slows the compiler, and the means to run destructors slow each load and unload.
  void run_with_what_it_needs() {
    run();
    if (has_failed && !libclc_flags.empty() && StringRef(log).contains("needs libclc")) {
      llvm::append_range(commands[0], libclc_flags);
      run();
    }
    const auto lacks_atexit = [&] {
      return (has_failed ? StringRef(log) : read_file(result)->getBuffer()).contains("atexit");
    };
    if (llvm::is_contained(commands[0], without_destructors) && lacks_atexit()) {
      std::erase(commands[0], without_destructors);
      run();
    }
  }

  Words libclc_flags;
  std::string failure; // What to say if it fails.
  std::vector<Words> commands;
  std::map<size_t, std::function<void()>> before; // The command with that index.
  std::string result, log;
  unsigned runs = 0;
  bool has_failed = false;
};

class Builder {
public:
  explicit Builder(const BuildOptions& options)
      : options_(options),
        compiler_(find_tool(options.compiler, "install clang 22, or name it with --compiler")) {}

  std::string compile(const std::vector<Target>& targets) {
    std::vector<Job> jobs;
    jobs.reserve(targets.size());
    for (const Target& target : targets) jobs.push_back(plan(target));
    run(jobs);
    std::string bundle;
    for (const auto& [target, job] : llvm::zip(targets, jobs)) {
      const auto image = read_file(job.result);
      append_offload_binary(bundle, target, image->getBuffer());
      rules_ += read_file(job.result + ".d")->getBuffer();
      if (options_.keeps_images)
        write_file(options_.output + "." + target.suffix, image->getBuffer());
    }
    return bundle;
  }

  // In a section that readers of the program look in.
  std::string embed(const std::string& bundle) {
    const std::string& name = options_.symbol;
    write_file(scratch_.file("bundle"), bundle);
    write_file(scratch_.file("embed.c"),
               "[[gnu::section(\".gantry\")]] alignas(16) const unsigned char " + name +
                   "[] = {\n#embed \"bundle\"\n};\nconst unsigned long long " + name +
                   "_size = sizeof " + name + ";\n");
    std::vector<Job> jobs(1);
    jobs[0].failure = "the kernels cannot be embedded as " + name;
    jobs[0].result = scratch_.file("embed.o");
    jobs[0].commands = {
        {compiler_, "-x", "c", "-std=c23", "-c", scratch_.file("embed.c"), "-o", jobs[0].result}};
    llvm::append_range(jobs[0].commands[0], options_.system == System::windows
                                                ? Words{std::string("--target=") + windows_triple}
                                                : Words{"-fPIC", "-fvisibility=hidden"});
    run(jobs);
    return read_file(jobs[0].result)->getBuffer().str();
  }

  [[nodiscard]] const std::string& rules() const { return rules_; }

private:
  [[nodiscard]] Job plan(const Target& target) const {
    Job job;
    job.failure = options_.source + " does not compile for the target " + target.name;
    job.result = scratch_.file(target.suffix);
    job.libclc_flags = target.libclc_flags;
    const std::string compiled =
        job.result + (target.assembler.empty() && !target.is_dll ? "" : ".in");
    Words command = {compiler_, "-std=c++20", "-O3", "-fno-exceptions"};
    llvm::append_range(command, target.flags);
    if (!target.linked_ir.empty()) {
      const std::string linked = job.result + ".linked";
      write_file(linked + ".ll", target.linked_ir);
      job.commands.push_back({compiler_, "-w", "-c", "-emit-llvm", "-Xclang",
                              "-disable-llvm-passes", linked + ".ll", "-o", linked});
      llvm::append_range(command, Words{"-Xclang", "-mlink-builtin-bitcode", "-Xclang", linked});
    }
    for (const std::string& folder : options_.include_folders) command.push_back("-I" + folder);
    command.push_back("-I" + header_folder());
    for (const std::string& definition : options_.definitions) command.push_back("-D" + definition);
    llvm::append_range(command, options_.compiler_flags);
    // Not -MD, which the driver drops when it compiles for a device only.
    llvm::append_range(command, Words{"-Xclang", "-dependency-file", "-Xclang", job.result + ".d",
                                      "-Xclang", "-MT", "-Xclang", as_make_target(options_.output),
                                      as_operand(options_.source)});
    if (options_.profiles && !target.triple.starts_with("spirv"))
      command = plan_profiling(command, target, job);
    llvm::append_range(command, Words{"-o", compiled});
    job.commands.push_back(command);
    if (target.is_dll) plan_dll(compiled, job);
    if (target.assembler.empty()) return job;

    command = target.assembler;
    command[0] = find_tool(command[0], "the target " + target.name + " needs it on the path");
    std::ranges::replace(command, std::string("INPUT"), compiled);
    std::ranges::replace(command, std::string("OUTPUT"), job.result);
    job.commands.push_back(command);
    return job;
  }

  // Has `command` write instrumented IR, and returns the command that compiles that.
  Words plan_profiling(Words command, const Target& target, Job& job) const {
    const std::string file = job.result + ".ll";
    const std::string list = job.result + ".list";
    write_file(
        list,
        "[clang]\ndefault:allow\nsource:*gantry?kernel.h=skip\nsource:*gantry?kernel?*.h=skip\n");
    llvm::append_range(command, Words{"-Xclang", "-fprofile-list=" + list});
    llvm::append_range(command, Words{"-Xclang", "-fprofile-instrument=clang", "-Xclang",
                                      "-fprofile-update=atomic", "-Qunused-arguments", "-S",
                                      "-emit-llvm", "-o", file});
    job.commands.push_back(command);
    job.before[job.commands.size()] = [file, is_dll = target.is_dll] {
      const std::string exposed = with_counters_exposed(read_file(file)->getBuffer(), is_dll);
      write_file(file, exposed);
    };
    command = {compiler_, "-O3", "-Qunused-arguments"};
    llvm::append_range(command, target.flags);
    llvm::append_range(command, Words{"-x", "ir", file});
    return command;
  }

  void plan_dll(const std::string& object, Job& job) const {
    const std::string sizes = scratch_.file("sizes.c");
    const std::string definition = scratch_.file("ucrt.def");
    write_file(definition, ucrt_definition());
    const auto link = [&](const Words& more) {
      job.commands.push_back(
          {compiler_, std::string("--target=") + windows_triple, "-fuse-ld=lld", "-nostdlib"});
      llvm::append_range(job.commands.back(), more);
    };
    // Without an input, the linker writes just the import library.
    link({"-Wl,/machine:x64", "-Xlinker", "/def:" + definition, "-o", scratch_.file("ucrt.dll")});
    job.before[job.commands.size()] = [=] {
      write_file(sizes, sizes_of_globals(read_file(object)->getBuffer()));
    };
    link({"-shared", "-Wl,/noimplib,/Brepro", object, scratch_.file("ucrt.lib"), "-x", "c", sizes,
          "-o", job.result});
  }

  void run(std::vector<Job>& jobs) const {
    std::atomic<bool> has_failed = false;
    llvm::DefaultThreadPool pool;
    for (Job& job : jobs)
      pool.async([&] {
        try {
          if (!has_failed) job.run_with_what_it_needs();
        } catch (const std::exception& error) {
          job.failure = error.what();
          job.has_failed = true;
        }
        if (job.has_failed) has_failed = true;
      });
    pool.wait();
    std::set<StringRef> said; // Most targets warn of the same things.
    for (const Job& job : jobs) {
      if (options_.is_verbose)
        for (const Words& command : job.commands) llvm::errs() << llvm::join(command, " ") << '\n';
      if (said.insert(job.log).second) llvm::errs() << job.log;
      if (job.has_failed) throw std::runtime_error(job.failure);
    }
  }

  const BuildOptions& options_;
  const std::string compiler_;
  ScratchFolder scratch_;
  std::string rules_;
};

void check_files(const BuildOptions& options) {
  Words inputs = options.images;
  if (!options.source.empty()) inputs.push_back(options.source);
  if (inputs.empty()) throw std::runtime_error("there is neither a source nor an --image");
  for (const std::string& input : inputs) {
    bool is_file = false;
    if (const std::error_code error = fs::is_regular_file(input, is_file); !is_file)
      throw std::runtime_error("cannot read " + input + ": " +
                               (error ? error.message() : "it is not a file"));
    for (const std::string& output : {options.output, options.depfile})
      if (fs::equivalent(input, output))
        throw std::runtime_error(output + " is an input, and would be overwritten");
  }
}

} // namespace

void build(const BuildOptions& options) {
  check_files(options);
  if (!options.symbol.empty() && !llvm::Regex("^[A-Za-z_][A-Za-z_0-9]*$").match(options.symbol))
    throw std::runtime_error("'" + options.symbol + "' is not a C name");
  std::string added;
  Target unknown;
  unknown.kind = ImageKind::other;
  unknown.triple = "unknown";
  for (const std::string& path : options.images)
    append_offload_binary(added, unknown, read_file(path)->getBuffer());
  Builder builder(options);
  std::string output = options.source.empty()
                           ? ""
                           : builder.compile(choose_targets(options.targets, options.system));
  output += added;
  if (!options.symbol.empty()) output = builder.embed(output);
  if (!options.depfile.empty()) write_file(options.depfile, builder.rules());
  write_file(options.output, output);
}

} // namespace gantry::command
