// Khronos's portable binary: a header of five words, then instructions that each lead with their
// length. Only declarations are read; the driver checks the rest.
#include "images/formats/formats.hpp"
#include "images/formats/layout.hpp"

#include <gantry/plugin/objects.h>

#include <llvm/ADT/bit.h>

#include <algorithm>

namespace gantry::core::spirv {
namespace {

constexpr uint32_t magic = 0x07230203;
constexpr size_t header_size = 20;

namespace op {
constexpr uint32_t extension = 10, function_call = 57;
constexpr uint32_t memory_model = 14, entry_point = 15, execution_mode = 16, capability = 17;
constexpr uint32_t type_bool = 20, type_int = 21, type_float = 22, type_vector = 23;
constexpr uint32_t type_array = 28, type_struct = 30, type_pointer = 32, forward_pointer = 39;
constexpr uint32_t constant = 43, function = 54, parameter = 55, function_end = 56, variable = 59;
constexpr uint32_t decorate = 71, group_decorate = 74;
} // namespace op

constexpr uint32_t kernel_model = 6, kernel_capability = 6, shader_capability = 1;
constexpr uint32_t physical_32 = 1, local_size_mode = 17;
constexpr uint32_t glsl_memory_model = 1, opencl_memory_model = 2, vulkan_memory_model = 3;
constexpr uint32_t constant_storage = 0, group_storage = 4, global_storage = 5,
                   function_storage = 7;
constexpr uint32_t packed_decoration = 10, linkage_decoration = 41, export_linkage = 0;

// An operand past its end reads as 0, which is no id.
struct Instruction {
  [[nodiscard]] uint32_t word(size_t index) const {
    uint32_t value = 0;
    read_at(bytes, 4 * index, value);
    return is_swapped ? llvm::byteswap(value) : value;
  }
  [[nodiscard]] uint32_t opcode() const { return word(0) & UINT16_MAX; }
  [[nodiscard]] uint32_t operator[](size_t operand) const { return word(operand + 1); }
  [[nodiscard]] size_t size() const { return (bytes.size() / 4) - 1; }
  [[nodiscard]] std::string text_at(size_t operand) const {
    std::string text;
    for (size_t at = 4 * operand; at < 4 * size(); ++at) {
      const auto letter = static_cast<char>((*this)[at / 4] >> (8 * (at % 4)));
      if (letter == '\0') break;
      text += letter;
    }
    return text;
  }

  std::string_view bytes;
  bool is_swapped = false;
};

Instruction whole(std::string_view bytes) { return {bytes, Instruction{bytes}.word(0) != magic}; }

// Stops early when `visit` returns false.
template <class Visit> Status for_each_instruction(std::string_view bytes, const Visit& visit) {
  if (bytes.size() <= header_size || bytes.size() % 4 != 0)
    return fail(GANTRY_ERROR_INVALID_IMAGE, "the SPIR-V is truncated: it has {} bytes",
                bytes.size());
  Instruction rest = whole(bytes);
  for (rest.bytes.remove_prefix(header_size); !rest.bytes.empty();) {
    const size_t length = size_t{4} * (rest.word(0) >> 16);
    if (length == 0 || length > rest.bytes.size())
      return fail(GANTRY_ERROR_INVALID_IMAGE, "the SPIR-V is truncated or inconsistent at byte {}",
                  bytes.size() - rest.bytes.size());
    if (!visit(Instruction{rest.bytes.substr(0, length), rest.is_swapped})) break;
    rest.bytes.remove_prefix(length);
  }
  return GANTRY_OK;
}

struct Type {
  Layout layout;                     // The size is 0 for a type that has none, such as an image.
  uint32_t storage = 0, pointee = 0; // Of a pointer.
};

class Module {
public:
  explicit Module(Symbols& symbols) : symbols_(symbols) {}

  void read(const Instruction& in) {
    switch (in.opcode()) {
    case op::memory_model: has_memory_model_ = true; break;
    case op::entry_point:
      entries_.emplace(in[1], in.text_at(2));
      functions_[in[1]];
      break;
    case op::execution_mode:
      if (in[1] == local_size_mode) functions_[in[0]].group_size = {in[2], in[3], in[4]};
      break;
    case op::decorate:
      if (in[1] == packed_decoration) is_packed_[in[0]] = true;
      if (in[1] == linkage_decoration && in[in.size() - 1] == export_linkage)
        exports_[in[0]] = in.text_at(2);
      break;
    case op::group_decorate:
      for (size_t i = 1; i < in.size(); ++i) is_packed_[in[i]] |= is_packed_[in[0]];
      break;
    case op::constant: constants_[in[1]] = in[2] | (uint64_t{in[3]} << 32); break;
    case op::variable:
      if (exports_.contains(in[1]) && (in[2] == global_storage || in[2] == constant_storage))
        symbols_.globals[exports_[in[1]]] = types_[types_[in[0]].pointee].layout.size;
      break;
    case op::function: open_ = &functions_[in[1]]; break;
    case op::function_call: functions_[in[2]]; break;
    case op::parameter:
      if (open_ != nullptr) open_->parameter_types.push_back(in[0]);
      break;
    case op::function_end:
      if (open_ != nullptr) std::exchange(open_, nullptr)->is_whole = true;
      break;
    default: read_type(in);
    }
  }

  Status add_kernels() {
    if (!has_memory_model_)
      return fail(GANTRY_ERROR_INVALID_IMAGE, "the SPIR-V is truncated: it has no memory model");
    // Cut between two functions, it still calls those that are gone.
    for (const auto& [id, function] : functions_)
      if (!function.is_whole)
        return fail(GANTRY_ERROR_INVALID_IMAGE, "the SPIR-V is truncated: function {} is not whole",
                    id);
    for (const auto& [id, name] : entries_) {
      const Function& function = functions_[id];
      GANTRY_TRY(symbols_.count_parameters(function.parameter_types.size()));
      GANTRY_TRY(describe(name, function, symbols_.kernels[name] = {}));
    }
    return GANTRY_OK;
  }

private:
  struct Function {
    std::vector<uint32_t> parameter_types;
    std::array<uint32_t, 3> group_size{};
    bool is_whole = false;
  };

  void read_type(const Instruction& in) {
    const auto times = [&](uint64_t count) { return types_[in[1]].layout.times(count); };
    Layout whole;
    switch (in.opcode()) {
    case op::type_bool: whole = Layout::scalar(1); break;
    case op::type_int:
    case op::type_float: whole = Layout::scalar(in[1] / 8); break;
    case op::type_vector: whole = Layout::scalar(times(in[2] == 3 ? 4 : in[2]).size); break;
    case op::type_array: whole = times(constants_[in[2]]); break;
    case op::type_struct:
      for (size_t i = 1; i < in.size(); ++i) whole.add(types_[in[i]].layout, is_packed_[in[0]]);
      break;
    case op::forward_pointer:
    case op::type_pointer: types_[in[0]] = {Layout::scalar(8), in[1], in[2]}; return;
    default: return;
    }
    types_[in[0]] = {whole.padded()};
  }

  Status describe(const std::string& name, const Function& function, KernelSymbol& kernel) {
    kernel.required_group_size = function.group_size;
    Layout block;
    for (const uint32_t id : function.parameter_types) {
      Type type = types_[id];
      gantry_parameter_kind kind = GANTRY_PARAMETER_VALUE;
      if (type.pointee != 0 && type.storage == function_storage) type = types_[type.pointee];
      else if (type.pointee != 0)
        kind =
            type.storage == group_storage ? GANTRY_PARAMETER_SHARED_SIZE : GANTRY_PARAMETER_POINTER;
      // An image, sampler or the like is passed as the driver's handle.
      if (type.layout.size == 0) type.layout = Layout::scalar(8);
      if (!add_parameter(kernel.parameters, block, type.layout, kind))
        return fail(GANTRY_ERROR_INVALID_IMAGE, "the parameters of {} are too many or too large",
                    name);
    }
    kernel.hide_shared_parameter();
    return GANTRY_OK;
  }

  Symbols& symbols_;
  std::multimap<uint32_t, std::string> entries_;
  std::map<uint32_t, Function> functions_;
  std::map<uint32_t, Type> types_;
  std::map<uint32_t, uint64_t> constants_;
  std::map<uint32_t, std::string> exports_;
  std::map<uint32_t, bool> is_packed_;
  Function* open_ = nullptr;
  bool has_memory_model_ = false;
};

} // namespace

bool matches(std::string_view bytes) { return whole(bytes).word(0) == magic; }

// A container's triple says best what it is for, then the entry points, the capabilities and the
// memory model.
Status identify(Image& image) {
  enum Source : uint8_t { triple, entry_points, capabilities, memory_model };
  std::array<bool, 4> says_kernel{};
  std::array<bool, 4> says_shader{};
  for (const std::string_view part : split(text_at(image.label.triple, 0), '-')) {
    says_shader[triple] |= part.starts_with("vulkan");
    says_kernel[triple] |= part == "opencl" || part == "amdhsa" || part == "chipstar";
  }
  image.features.clear();
  bool is_narrow = false;
  GANTRY_TRY(for_each_instruction(image.bytes, [&](const Instruction& in) {
    if (in.opcode() == op::entry_point) {
      (in[0] == kernel_model ? says_kernel : says_shader)[entry_points] = true;
    } else if (in.opcode() == op::capability) {
      says_kernel[capabilities] |= in[0] == kernel_capability;
      says_shader[capabilities] |= in[0] == shader_capability;
    } else if (in.opcode() == op::extension) {
      append(image.features, ",", in.text_at(0));
    } else if (in.opcode() == op::memory_model) {
      says_kernel[memory_model] = in[1] == opencl_memory_model;
      says_shader[memory_model] = in[1] == glsl_memory_model || in[1] == vulkan_memory_model;
      is_narrow = in[0] == physical_32;
    }
    return in.opcode() != op::function;
  }));
  const uint32_t version = whole(image.bytes).word(1);
  image.version = GANTRY_MAKE_VERSION((version >> 16) & 0xff, (version >> 8) & 0xff);
  for (const Source source : {triple, entry_points, capabilities, memory_model}) {
    if (says_kernel[source] == says_shader[source]) continue;
    image.target = says_shader[source] ? "shader" : text("kernel{}", is_narrow ? 32 : 64);
    break;
  }
  return GANTRY_OK;
}

void to_host_byte_order(std::string& bytes) {
  if (!whole(bytes).is_swapped) return;
  for (auto word = bytes.begin(); bytes.end() - word >= 4; word += 4) std::reverse(word, word + 4);
}

Status read_symbols(std::string_view bytes, Symbols& symbols) {
  Module module(symbols);
  GANTRY_TRY(for_each_instruction(bytes, [&](const Instruction& in) {
    module.read(in);
    return true;
  }));
  return module.add_kernels();
}

} // namespace gantry::core::spirv
