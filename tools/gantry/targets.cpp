#include "targets.hpp"

#include "libmvec.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>

#include <stdexcept>

namespace gantry::command {
namespace {

using llvm::StringRef;

// The names that a group stands for, or nothing.
Words members_of(StringRef group, System system) {
  if (system == System::windows) {
    if (group == "default") return {"host", "nvidia", "spirv"};
    if (group == "host") return {"host-windows"};
  }
  if (group == "default") return {"host", "nvidia", "amd", "spirv"};
  if (group == "host") return {"host-linux"};
  if (group == "nvidia") return {"ptx", "compute_50"};
  // The bitcode serves the processors of no family, and runtimes that know no families.
  if (group == "amd")
    return {"gfx908",         "gfx90a",          "gfx9-generic",
            "gfx9-4-generic", "gfx10-1-generic", "gfx10-3-generic",
            "gfx11-generic",  "gfx12-generic",   "amdgpu-bitcode"};
  if (group == "bitcode")
    return {"host-bitcode", "nvptx-bitcode", "amdgpu-bitcode", "spirv-bitcode"};
  return {};
}

void add_flags(Target& target, const llvm::Twine& flags) {
  const std::string line = flags.str();
  for (const StringRef flag : llvm::split(line, ' ')) target.flags.emplace_back(flag);
}

constexpr const char* host_flags = "-x c++ -fno-math-errno -mprefer-vector-width=512 "
                                   "-mllvm -force-ordered-reductions ";

Target host() {
  Target target;
  target.triple = "x86_64-unknown-linux-gnu";
  add_flags(target, llvm::Twine(host_flags) + "-fPIC -fvisibility=hidden -ftls-model=local-dynamic "
                                              "-fstack-clash-protection -DGANTRY_HAS_LIBMVEC");
  target.linked_ir = libmvec_module();
  return target;
}

Target windows_host() {
  Target target;
  target.triple = windows_triple;
  target.is_dll = true;
  add_flags(target, llvm::Twine(host_flags) + "--target=" + target.triple +
                        " -ffreestanding -fno-threadsafe-statics -fno-rtti -fdata-sections "
                        "-fasynchronous-unwind-tables");
  return target;
}

// Without the library, kernel.h turns each use of it into an error that says so.
void add_libclc(Target& target, const char* file) {
  Words folders = {"/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc"};
  if (const auto given = llvm::sys::Process::GetEnv("GANTRY_LIBCLC")) folders = {*given};
  for (const std::string& folder : folders) {
    if (const std::string path = folder + "/" + file; llvm::sys::fs::exists(path)) {
      target.libclc_flags = {"-DGANTRY_HAS_LIBCLC", "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
                             path};
      return;
    }
  }
}

Target gpu(const std::string& triple, const char* libclc) {
  Target target;
  target.triple = triple;
  add_flags(target, "-x c++ --target=" + triple +
                        " -nogpulib -ffreestanding -fno-use-cxa-atexit -fno-threadsafe-statics " +
                        without_destructors);
  add_libclc(target, libclc);
  return target;
}

// `architecture` is such as "90a".
Target nvptx(StringRef architecture) {
  // Not nvptx64--nvidiacl.bc, which calls NVIDIA's libdevice.
  Target target = gpu("nvptx64-nvidia-cuda", "nvptx64--.bc");
  target.processor = "sm_" + architecture.str();
  add_flags(target, "-march=" + target.processor);
  // 7.8 is the newest PTX that a CUDA 11.8 driver takes. Later GPUs get the oldest that knows them.
  unsigned number = 0;
  const bool is_old = !architecture.getAsInteger(10, number) && number <= 90 && number != 88;
  add_flags(target, is_old ? "--cuda-feature=+ptx78" : "--cuda-feature=-ptx88");
  return target;
}

Target amdgpu() { return gpu("amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa.bc"); }

Target spirv(StringRef version) {
  Target target;
  target.triple = "spirv64v" + version.str();
  // Asking for bitcode keeps the driver from looking for llvm-spirv. Types follow the host's
  // triple.
  add_flags(target, "-x hip --target=x86_64-unknown-linux-gnu --offload=" + target.triple +
                        " --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc "
                        "-ffreestanding -fuse-cuid=none -Werror=global-constructors -c -emit-llvm");
  return target;
}

Target making(ImageKind kind, std::string suffix, const llvm::Twine& flags, Target target) {
  target.kind = kind;
  target.suffix = std::move(suffix);
  add_flags(target, flags);
  return target;
}

Target bitcode(StringRef name, Target target) {
  return making(ImageKind::bitcode, name.str() + ".bc", "-c -emit-llvm", std::move(target));
}

Target spirv_binary(std::string suffix, StringRef version = "1.2") {
  return making(ImageKind::object, std::move(suffix),
                "-Xclang -emit-obj -mllvm -spirv-ext=+SPV_INTEL_subgroups", spirv(version));
}

Target cubin(const std::string& name) {
  // clang knows no families, and ptxas takes PTX for a family's first GPU.
  Target target =
      making(ImageKind::cubin, name + ".cubin", "-S", nvptx(StringRef(name).substr(3).rtrim('f')));
  target.processor = name;
  target.assembler = {"ptxas", "-arch=" + name, "INPUT", "-o", "OUTPUT"};
  return target;
}

// A target ID, which may end in a code object version, as gfx906@4 does.
Target code_object(std::string name) {
  const auto [id, version] = StringRef(name).split('@');
  Target target = amdgpu();
  target.processor = id;
  add_flags(target, "-mcpu=" + id);
  // Only generic targets need version 6, which older runtimes refuse.
  if (!version.empty() || !id.contains("generic"))
    add_flags(target, "-mcode-object-version=" + (version.empty() ? "5" : version));
  std::ranges::replace(name, ':', '_');
  return making(ImageKind::object, name + ".hsaco", "-nostdlib", std::move(target));
}

Target zebin(StringRef device) {
  Target target = spirv_binary(device.str() + ".zebin");
  target.triple = "spirv64-intel";
  target.processor = device;
  // As the plugin builds SPIR-V: globals stay in reach, and kernels can index past 4 GiB.
  const char* options = "-ze-take-global-address -ze-opt-greater-than-4GB-buffer-required";
  target.assembler = {"ocloc", "compile", "-q",         "-spirv_input", "--format",
                      "zebin", "-device", device.str(), "-options",     options,
                      "-file", "INPUT",   "-output",    "OUTPUT",       "-output_no_suffix"};
  return target;
}

Target describe(const std::string& name) {
  StringRef rest = name;
  if (name == "host-windows") return making(ImageKind::object, "dll", "-c", windows_host());
  if (name == "host-linux" && own_system == System::windows)
    throw std::runtime_error("the target host-linux can be built only on Linux");
  if (name == "host-linux")
    return making(ImageKind::object, "so", "-shared -Wl,--as-needed", host());
  if (name == "ptx") return making(ImageKind::ptx, "ptx", "-S", nvptx("60"));
  if (name == "spirv") return spirv_binary("spv");
  if (name == "host-bitcode") return bitcode("host", host());
  if (name == "nvptx-bitcode") return bitcode("nvptx", nvptx("50"));
  if (name == "amdgpu-bitcode")
    return making(ImageKind::bitcode, "amdgpu.bc", "-c -emit-llvm -mcode-object-version=5",
                  amdgpu());
  if (name == "spirv-bitcode") return bitcode("spirv", spirv("1.2"));
  // A name becomes part of flags and of a file's name.
  if (llvm::all_of(name,
                   [](char c) { return llvm::isAlnum(c) || StringRef("_-+:@.").contains(c); })) {
    if (rest.starts_with("sm_")) return cubin(name);
    if (rest.starts_with("gfx")) return code_object(name);
    if (rest.consume_front("compute_"))
      return making(ImageKind::ptx, name + ".ptx", "-S", nvptx(rest));
    if (rest.consume_front("spirv-")) return spirv_binary(rest.str() + ".spv", rest);
    if (rest.consume_front("intel-")) return zebin(rest);
  }
  throw std::runtime_error("there is no target '" + name + "'\n\n" + target_help);
}

void add(const std::string& name, System system, std::vector<Target>& targets) {
  const Words members = members_of(name, system);
  for (const std::string& member : members) add(member, system, targets);
  if (members.empty() && std::ranges::count(targets, name, &Target::name) == 0)
    targets.emplace_back(describe(name)).name = name;
}

} // namespace

const char* const target_help = R"(Targets:
  default        host, nvidia, spirv and, except for Windows, amd
  host           host-linux or host-windows, as --system says
  host-linux     a shared library for the host plugin
  host-windows   a DLL for the host plugin
  nvidia         ptx (which is compute_60) and compute_50
  compute_NN     PTX for that NVIDIA GPU and later ones
  sm_NN          native code for an NVIDIA GPU, such as sm_90, sm_90a or sm_100f; needs ptxas
  amd            code objects for every family from gfx9 on, and amdgpu-bitcode
  gfxNNN         a code object for an AMD target ID, such as gfx942:xnack+, or gfx906@4 for version 4
  spirv          SPIR-V 1.2, for Level Zero and OpenCL; spirv-1.N for another version
  intel-DEVICE   native code for an Intel GPU, such as intel-pvc; needs ocloc
  bitcode        host-bitcode, nvptx-bitcode, amdgpu-bitcode and spirv-bitcode, compiled at the load)";

std::vector<Target> choose_targets(const Words& names, System system) {
  const auto adds = [](const std::string& name) { return name.starts_with('+'); };
  std::vector<Target> targets;
  if (std::ranges::all_of(names, adds)) add("default", system, targets);
  for (const std::string& name : names) add(name.substr(adds(name) ? 1 : 0), system, targets);
  return targets;
}

} // namespace gantry::command
