// Which compiler takes which plugin.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace aqlet::cli {

// The plugins beside the library, by their version of LLVM.
std::map<int, std::filesystem::path> installed_plugins();

// Those that PATH, ROCM_PATH or /opt/rocm has of hipcc, ROCm's clang, and each clang that the plugin builds for.
std::vector<std::string> installed_compilers();

struct Compiler {
  // Asks `command` for its version. Throws invalid_argument if it cannot be started, and io_error.
  explicit Compiler(const std::string& command);

  // Names the plugin, or says how to get one.
  std::string advice() const;

  // 0 if it is no clang.
  int major = 0;
  bool is_vendors = false;
  // Empty if none fits.
  std::filesystem::path plugin;
};

}  // namespace aqlet::cli
