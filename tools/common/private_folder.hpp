// A new temporary folder, which is removed with its contents.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {

class PrivateFolder {
 public:
  // Whether a path can stand in a list such as LD_PRELOAD.
  static bool is_plain(const std::filesystem::path& path) {
    return path.native().find_first_of(" \t:\"\\$") == std::string::npos;
  }

  // Its path is plain. Throws io_error.
  PrivateFolder() {
    std::error_code failure;
    const std::filesystem::path usual =
        std::filesystem::absolute(std::filesystem::temp_directory_path(failure), failure);
    std::string name = (failure || !is_plain(usual) ? "/tmp" : usual) / "aqlet-XXXXXX";
    if (!mkdtemp(name.data()))
      throw make_error(Errc::io_error, "cannot create {folder}: {cause}; set TMPDIR to a writable folder",
                       {{"folder", name}, {"cause", std::generic_category().message(errno)}});
    path_ = name;
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace aqlet::cli
