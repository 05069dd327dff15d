// A new folder under TMPDIR, which is removed with its contents, also when a signal ends the command. For the main
// thread only. Long work calls HeldSignals::check() while one lives.
#pragma once

#include <filesystem>

#include "common/signals.hpp"

namespace aqlet::cli {

class PrivateFolder {
 public:
  // Throws io_error.
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  // It is absolute.
  const std::filesystem::path& path() const { return path_; }

 private:
  const HeldSignals held_;
  std::filesystem::path path_;
};

}  // namespace aqlet::cli
