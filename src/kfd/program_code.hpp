// The device code that this process has been linked with, and the GPU that suits it. It belongs to one thread.
#pragma once

#include <vector>

#include "aqlet/error.hpp"
#include "aqlet/file.hpp"

namespace aqlet::kfd {

class ProgramCode {
 public:
  // Reads the program and the libraries that are loaded.
  ProgramCode();
  // Reads a file that the program loads by itself.
  explicit ProgramCode(const std::filesystem::path& module) { add(module); }

  // The simulated GPU that the program has code for, and as many of its libraries as can be. Without any, the default.
  Target best_target() const;
  // A no_matching_target error for each file that has code, but none for `device`. Where another simulated GPU would
  // do, the advice starts with `other_remedy`.
  std::vector<Error> mismatches(const Target& device, std::string_view other_remedy) const;
  size_t file_count() const { return files_.size(); }

 private:
  void add(const std::filesystem::path& path);

  // The program comes first.
  std::vector<File> files_;
};

}  // namespace aqlet::kfd
