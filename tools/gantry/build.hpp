// gantry build: one kernel source, compiled for each target into one file.
#pragma once

#include "targets.hpp"

namespace gantry::command {

struct BuildOptions {
  System system = own_system;
  std::string source, output;
  Words targets;
  Words images; // Files that go in as they are.
  Words include_folders, definitions, compiler_flags;
  std::string compiler;
  std::string depfile;
  std::string symbol; // If set, the output is an object file that defines it.
  bool profiles = false;
  bool keeps_images = false;
  bool is_verbose = false;
};

void build(const BuildOptions& options);

} // namespace gantry::command
