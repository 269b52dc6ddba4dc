// The layouts are those of LLVM's InstrProfData.inc.
#include "tools/profile.hpp"

#include "images/bytes.hpp"
#include "programs/program.hpp"
#include "runtime.hpp"
#include "support/log.hpp"

#include <cstdlib>
#include <ctime>

namespace gantry::core {
namespace {

constexpr const char* names_symbol = "__llvm_prf_nm";
constexpr const char* version_symbol = "__llvm_profile_raw_version";
constexpr std::string_view function_prefix = "__profd_";
constexpr std::string_view counters_prefix = "__profc_";
constexpr uint32_t known_version = 10; // The upper half of a version says what was instrumented.

struct Header {
  uint64_t magic = 0xff6c70726f667281, version = known_version;
  uint64_t binary_ids_size = 0;
  uint64_t function_count = 0;
  uint64_t padding_before_counters = 0, counter_count = 0, padding_after_counters = 0;
  uint64_t bitmap_size = 0, padding_after_bitmap = 0;
  uint64_t names_size = 0;
  uint64_t counters_delta = 0, bitmap_delta = 0, names_delta = 0;
  uint64_t table_count = 0, table_names_size = 0;
  uint64_t last_value_kind = 2;
};

struct Function {
  uint64_t name_hash, hash;
  uint64_t counters; // From this struct.
  uint64_t bitmap, address, values;
  uint32_t counter_count;
  uint16_t value_sites[4];
  uint32_t bitmap_size;
};

template <class Value> void append_bytes(std::string& to, const Value& value) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

size_t pad(std::string& bytes) {
  const size_t padding = -bytes.size() % sizeof(uint64_t);
  bytes.append(padding, '\0');
  return padding;
}

Status read_global(Program& program, const std::string& name, std::string& bytes) {
  std::span<std::byte> global;
  GANTRY_TRY(program.locate(name, global));
  bytes.resize(global.size());
  return program.context.access().read(std::as_writable_bytes(std::span(bytes)), global.data(),
                                       GANTRY_MEMORY_DEVICE);
}

Status write_profile(Program& program) {
  Header header;
  std::string bytes;
  if (program.symbols().globals.contains(version_symbol)) {
    GANTRY_TRY(read_global(program, version_symbol, bytes));
    read_at(bytes, 0, header.version);
  }
  std::string functions;
  std::string counters;
  for (const auto& [name, size] : program.symbols().globals) {
    if (!name.starts_with(function_prefix)) continue;
    GANTRY_TRY(read_global(program, name, bytes));
    Function given{};
    if (static_cast<uint32_t>(header.version) != known_version || bytes.size() != sizeof given)
      return fail(GANTRY_ERROR_VERSION, "its counters are not in version {} of LLVM's format",
                  known_version);
    read_at(bytes, 0, given);
    append_bytes(functions, Function{given.name_hash,
                                     given.hash,
                                     counters.size() - functions.size(),
                                     0,
                                     0,
                                     0,
                                     given.counter_count,
                                     {},
                                     0});
    GANTRY_TRY(read_global(
        program, text("{}{}", counters_prefix, name.substr(function_prefix.size())), bytes));
    counters += bytes;
    ++header.function_count;
    header.counter_count += given.counter_count;
  }
  header.padding_after_counters = pad(counters);
  GANTRY_TRY(read_global(program, names_symbol, bytes));
  header.names_size = bytes.size();
  pad(bytes);

  std::string file;
  append_bytes(file, header);
  std::error_code error = os::make_private_folder(program.profile.parent_path());
  if (!error) error = os::write_private_file(program.profile, file + functions + counters + bytes);
  return error ? fail(GANTRY_ERROR_BACKEND, "{}", os::text_of(error)) : GANTRY_OK;
}

void save_all_profiles() {
  if (current_runtime == nullptr || os::is_process_ending()) return;
  for (const auto& program : runtime().programs.all()) save_profile(*program);
}

} // namespace

std::filesystem::path plan_profile(const Symbols& symbols) {
  if (!symbols.globals.contains(names_symbol)) return {};
  // The latest handler runs first, so this one comes before the driver's own.
  std::ignore = std::atexit(save_all_profiles);
  static std::atomic<uint64_t> count{0};
  std::error_code ignored;
  return std::filesystem::absolute(
      os::path_of(os::environment("GANTRY_PROFILE")) /
          text("gantry-{}-{}-{}.profraw", std::time(nullptr), os::process_number(), ++count),
      ignored);
}

void save_profile(Program& program) noexcept {
  if (program.profile.empty() || catching([&] { return write_profile(program); }) == GANTRY_OK)
    return;
  static_cast<void>(catching([&] {
    tell("profile",
         printable(text("cannot save {}: {}", os::text_of(program.profile), failure_message())));
    return GANTRY_OK;
  }));
}

} // namespace gantry::core
