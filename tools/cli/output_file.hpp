// A result file that appears whole or not at all, also on a full disk or at Ctrl-C. For the main thread only.
//
// A link is followed, so that it stays. A device, a pipe or an open descriptor, such as /dev/stdout, is
// written directly.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/signals.hpp"

namespace aqlet::cli {

// Every method throws io_error.
class OutputFile {
 public:
  // So that a long run does not end in a path that was never writable.
  static void check_writable(const std::filesystem::path& path);
  // Checks each path, and throws invalid_argument if one result would replace another.
  static void check_all(std::span<const std::filesystem::path> paths);
  // Checks the path, and throws invalid_argument if the result would replace one of the files that it comes from.
  static void check_not_input(const std::filesystem::path& path, const std::vector<std::string>& inputs);
  // False for what is written directly.
  static bool can_replace(const std::filesystem::path& path);
  // True if writing would replace what a file holds now.
  static bool would_replace(const std::filesystem::path& path);

  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Until this, an earlier file of that name is untouched.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::optional<HeldSignals> held_;
  const std::filesystem::path name_;
  // Both are empty for what is written directly.
  std::filesystem::path destination_, partial_;
  int descriptor_ = -1;
};

void save_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace aqlet::cli
