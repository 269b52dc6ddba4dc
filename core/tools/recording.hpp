// Saves one launch, with all the memory that it can reach, in the format of gantry/recording.h.
//
// The file gets its name once it holds all that a replay needs, so that a launch which hangs or
// ends the process is saved too. The results are added after that, and count once the header says
// so.
#pragma once

#include "programs/program.hpp"
#include "tools/ledger.hpp"

#include <gantry/recording.h>

namespace gantry::core {

class Recording {
public:
  // Allocations that are freed after this are still the launch's.
  Recording(std::filesystem::path path, const Kernel& kernel);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // Both while the queue is idle. They report their own failures, and the launch goes on.
  void save_start(const gantry_shape& shape, const std::byte* arguments);
  void save_end(const Failure& outcome);

  // What a program's globals hold when it has been loaded.
  static Status note_globals(Program& program);

private:
  Status write_start(const gantry_shape& shape, const std::byte* arguments);
  Status write_end(const Failure& outcome);
  void attempt(llvm::function_ref<Status()> write);
  void list_memory();
  void follow_pointers(std::span<const std::byte> bytes);
  Status write_block(uint32_t index, uint32_t record_kind);
  Status write(uint32_t kind, std::string_view bytes, uint64_t number = 0, uint32_t block = 0);
  Status flush();
  Status commit();
  void show_progress(uint64_t bytes);

  const std::filesystem::path path_;
  std::filesystem::path draft_;
  const Kernel& kernel_;
  const uint64_t free_count_;

  std::deque<Snapshot> blocks_; // They stay in place while more are found.
  std::map<uintptr_t, Snapshot> unreached_;

  os::OutputFile file_;
  uint64_t file_size_ = sizeof(gantry_recording_header);
  std::string unwritten_;
  bool has_failed_ = false;
  uint64_t bytes_done_ = 0;
  Clock::time_point last_shown_;
};

} // namespace gantry::core
