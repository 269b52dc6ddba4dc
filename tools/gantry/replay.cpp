#include "replay.hpp"

#include "files.hpp"
#include "replay_memory.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Program.h>

namespace gantry::command {
namespace {

namespace fs = llvm::sys::fs;

constexpr Tolerance usual_tolerance{1e-4, 1e-12};

std::vector<std::string> list_recordings(const std::vector<std::string>& paths) {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path)) {
      all.push_back(path);
      continue;
    }
    std::vector<std::string> files;
    std::error_code error;
    for (fs::directory_iterator file(path, error), end; !error && file != end;
         file.increment(error))
      if (file->path().ends_with(GANTRY_RECORDING_SUFFIX)) files.push_back(file->path());
    if (error) throw std::runtime_error("cannot read " + path + ": " + error.message());
    if (files.empty()) throw std::runtime_error("there is no recording in " + path);
    llvm::sort(files);
    llvm::append_range(all, files);
  }
  return all;
}

Device choose_device(const Recording& recording, const ReplayOptions& options) {
  if (!options.device.empty()) return Device::find(options.device.c_str());
  gantry_device same{};
  return gantry_device_find(recording.device.c_str(), &same) == GANTRY_OK ? Device(same)
                                                                          : Device::find();
}

gantry_shape choose_shape(gantry_shape shape, const ReplayOptions& options) {
  for (size_t i = 0; i < 3; ++i) {
    const auto given = [&](const std::vector<uint32_t>& extents) {
      return i < extents.size() ? extents[i] : 1;
    };
    if (!options.group_size.empty()) {
      const uint64_t items = uint64_t{shape.groups[i]} * shape.group_size[i];
      shape.group_size[i] = given(options.group_size);
      shape.groups[i] = static_cast<uint32_t>(std::min<uint64_t>(
          llvm::divideCeil(items, std::max(shape.group_size[i], 1U)), UINT32_MAX));
    }
    if (!options.groups.empty()) shape.groups[i] = given(options.groups);
  }
  shape.dynamic_shared_size = options.shared_size.value_or(shape.dynamic_shared_size);
  return shape;
}

class Replay {
public:
  Replay(const Recording& recording, Device device, const ReplayOptions& options)
      : recording_(recording), options_(options), device_(device),
        program_(device,
                 options.image.empty() ? recording.image : read_file(options.image)->getBuffer()),
        kernel_(program_.kernel(recording.kernel.c_str())),
        shape_(choose_shape(recording.shape, options)) {}

  // Says how it went, and throws unless the results are right.
  std::string run() {
    launch();
    if (recording_.status != GANTRY_OK)
      throw std::runtime_error("it runs now, but there is nothing to check it against: " +
                               (recording_.status ? "when it was recorded, " + recording_.failure
                                                  : "the recording process did not see it end"));
    std::string place;
    const Comparison result = memory_.check(tolerance(), place);
    if (result.wrong != 0)
      throw std::runtime_error(
          llvm::formatv("{0} word(s) differ, the first {1}", result.wrong, place));
    std::string verdict = "verified";
    if (result.close != 0)
      verdict += llvm::formatv(" within a tolerance, with {0} value(s) off by up to {1:e1}",
                               result.close, result.worst);
    std::vector<double> times(options_.repeats);
    for (double& time : times) time = launch();
    llvm::sort(times);
    if (!times.empty())
      verdict +=
          llvm::formatv("; {0:f1} us, the median of {1}", times[times.size() / 2], times.size());
    return verdict;
  }

private:
  [[nodiscard]] Tolerance tolerance() const {
    const auto plugin_of = [](llvm::StringRef selector) { return selector.split(':').first; };
    const bool is_as_recorded =
        options_.image.empty() && device_.info().name == recording_.device_name &&
        plugin_of(device_.info().selector) == plugin_of(recording_.device) &&
        std::memcmp(&shape_, &recording_.shape, sizeof shape_) == 0;
    const Tolerance usual = is_as_recorded ? Tolerance() : usual_tolerance;
    return {options_.float_tolerance.value_or(usual.floats),
            options_.double_tolerance.value_or(usual.doubles)};
  }

  // In microseconds.
  double launch() {
    std::vector<gantry_argument> arguments;
    arguments.reserve(memory_.arguments.size());
    for (const std::string& bytes : memory_.arguments)
      arguments.push_back({bytes.data(), bytes.size()});
    memory_.restore();
    const Event start = queue_.record(GANTRY_EVENT_TIMED);
    check(gantry_launch(queue_.handle(), kernel_.handle(), &shape_, arguments.data(),
                        static_cast<uint32_t>(arguments.size())));
    return std::chrono::duration<double, std::micro>(queue_.record(GANTRY_EVENT_TIMED).since(start))
        .count();
  }

  const Recording& recording_;
  const ReplayOptions& options_;
  const Device device_;
  const Program program_;
  const Kernel kernel_;
  const gantry_shape shape_;
  const Queue queue_{device_};
  const ReplayMemory memory_{recording_, queue_, program_, options_.relocates};
};

bool replay_apart(const std::string& path, const ReplayOptions& options, uint32_t retries) {
  const std::string self = fs::getMainExecutable(nullptr, nullptr);
  const std::string tries = "--retries=" + std::to_string(retries);
  std::vector<llvm::StringRef> words = {self, "replay", tries};
  llvm::append_range(words, options.words);
  llvm::append_values(words, "--", path);
  std::string ending;
  const int status = llvm::sys::ExecuteAndWait(self, words, std::nullopt, {}, 0, 0, &ending);
  if (status != 0 && status != 1)
    print(for_terminal(path + ": FAILED: its process ended: " + ending) + '\n');
  return status == 0;
}

bool replay_here(const std::string& path, const ReplayOptions& options) {
  std::string line = path + ": ";
  try {
    const Recording recording(path);
    const Runtime runtime;
    const Device device = choose_device(recording, options);
    line += recording.kernel + " on " + device.info().selector + ": ";
    print(for_terminal(line + Replay(recording, device, options).run()) + '\n');
    return true;
  } catch (const std::exception& error) {
    // Another process has its libraries and its driver's ranges in other places.
    if (dynamic_cast<const AddressesTaken*>(&error) != nullptr && options.retries != 0)
      return replay_apart(path, options, options.retries - 1);
    print(for_terminal(line + "FAILED: " + error.what()) + '\n');
    return false;
  }
}

} // namespace

// Each in a process of its own: a fault on the host ends the process, and one on a GPU its use of
// that GPU.
bool replay(const ReplayOptions& options) {
  if (std::max(options.groups.size(), options.group_size.size()) > 3)
    throw std::runtime_error("a launch has at most three dimensions");
  const std::vector<std::string> paths = list_recordings(options.paths);
  if (paths.size() == 1) return replay_here(paths[0], options);
  size_t failures = 0;
  for (const std::string& path : paths)
    failures += replay_apart(path, options, options.retries) ? 0U : 1U;
  if (failures != 0)
    throw std::runtime_error(
        llvm::formatv("{0} of {1} recordings could not be verified", failures, paths.size()));
  return true;
}

} // namespace gantry::command
