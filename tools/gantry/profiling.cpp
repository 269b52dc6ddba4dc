#include "profiling.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Regex.h>

#include <stdexcept>

namespace gantry::command {
namespace {

using llvm::StringRef;

// Gives each function's two variables a number in place of its name, which may hold anything.
std::string with_plain_names(StringRef rest) {
  llvm::StringMap<size_t> numbers;
  std::string renamed;
  for (size_t at = 0; (at = rest.find('@')) != StringRef::npos;) {
    renamed += rest.take_front(at + 1);
    rest = rest.drop_front(at + 1);
    StringRef name = rest;
    const bool is_quoted = name.consume_front("\"");
    if (!name.starts_with("__profc_") && !name.starts_with("__profd_")) continue;
    name = name.take_while([&](char c) {
      return is_quoted ? c != '"' : llvm::isAlnum(c) || StringRef("_.$-").contains(c);
    });
    rest = rest.substr(name.size() + (is_quoted ? 2 : 0));
    const size_t prefix = StringRef("__profc_").size();
    renamed += name.take_front(prefix);
    renamed +=
        std::to_string(numbers.try_emplace(name.substr(prefix), numbers.size()).first->second);
  }
  return renamed + rest.str();
}

} // namespace

std::string with_counters_exposed(StringRef module, bool is_dll) {
  const llvm::Regex definition(
      "^(@__prof[cd]_[0-9]+|@__llvm_prf_nm) = [a-z_ ]*(addrspace\\([0-9]+\\) )?(global|constant) "
      "(.*), section .*$");
  // Of the addresses in a function's data, the runtime needs none.
  const llvm::Regex data(
      R"(\} \{ i64 (-?[0-9]+), i64 (-?[0-9]+), .*, i32 ([0-9]+), \[[0-9]+ x i16\])");
  const std::string renamed = with_plain_names(module);
  std::string exposed;
  for (const StringRef line : llvm::split(renamed, '\n')) {
    // On Windows it asks for LLVM's own runtime by this name.
    if (is_dll && line.starts_with("@__llvm_profile_runtime = external")) {
      exposed += "@__llvm_profile_runtime = hidden global i32 0\n";
      continue;
    }
    llvm::SmallVector<StringRef> parts;
    if (!line.starts_with("@__") || !definition.match(line, &parts)) {
      exposed += line.str() + '\n';
      continue;
    }
    exposed +=
        (parts[1] + (is_dll ? " = dllexport " : " = protected ") + parts[2] + "global ").str();
    if (!line.starts_with("@__profd_")) exposed += parts[4];
    else if (llvm::SmallVector<StringRef> fields; data.match(parts[4], &fields))
      exposed += ("[8 x i64] [i64 " + fields[1] + ", i64 " + fields[2] +
                  ", i64 0, i64 0, i64 0, i64 0, i64 " + fields[3] + ", i64 0]")
                     .str();
    else throw std::runtime_error("this compiler's profile data is not that of clang 22");
    exposed += ", align 8\n";
  }
  return exposed;
}

} // namespace gantry::command
