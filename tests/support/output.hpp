// What the process writes to its standard output.
#pragma once

#include "system.hpp"

#include <gantry/gantry.hpp>

#include <cstdio>
#include <fcntl.h>
#include <random>

namespace test {

// Whatever is not yet in the file when `work` returns is lost.
template <class Work> std::string output_of(const Work& work) {
  struct Diversion {
    ~Diversion() {
      dup2(original, 1);
      close(original);
      std::error_code ignored;
      std::filesystem::remove(path, ignored);
    }
    const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                       ("gantry-output-" + std::to_string(std::random_device()()));
    const int original = dup(1);
  } const diversion;
  std::ignore = std::fflush(stdout);
  const int file = open(diversion.path.string().c_str(), O_WRONLY | O_CREAT, 0600);
  dup2(file, 1);
  close(file);
  work();
  std::string text = gantry::read_image(diversion.path);
  std::erase(text, '\r');
  return text;
}

} // namespace test
