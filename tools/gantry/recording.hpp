// A recorded launch, read and checked. It points into the file.
#pragma once

#include <gantry/gantry.h>
#include <gantry/recording.h>

#include <llvm/Support/MemoryBuffer.h>

#include <optional>
#include <vector>

namespace gantry::command {

struct Recording {
  struct Patch {
    uint64_t offset;
    llvm::StringRef bytes;
  };
  struct Block : gantry_recorded_block {
    std::string global;
    std::vector<Patch> before, after;
  };
  struct Argument {
    gantry_parameter_kind kind;
    llvm::StringRef bytes;
  };

  // Failures are exceptions that name the cause.
  explicit Recording(const std::string& path);

  // The block that an address points into or to the end of.
  [[nodiscard]] const Block* block_at(uint64_t address) const;

  std::string kernel, device, device_name;
  llvm::StringRef image;
  gantry_shape shape{};
  std::vector<Argument> arguments;
  std::vector<Block> blocks;           // By address.
  std::optional<gantry_status> status; // None if the process did not see the launch end.
  std::string failure;

private:
  void add(const gantry_record& record, llvm::StringRef bytes);
  void check_blocks();

  std::unique_ptr<llvm::MemoryBuffer> file_;
};

} // namespace gantry::command
