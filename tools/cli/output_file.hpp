// A result file that appears whole or not at all, also on a full disk or at Ctrl-C. For the main thread only.
#pragma once

#include <filesystem>
#include <string_view>

namespace aqlet::cli {

// Every method throws io_error.
class OutputFile {
 public:
  // So that a long run does not end in a path that was never writable.
  static void check_writable(const std::filesystem::path& path);

  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Until this, an earlier file of that name is untouched.
  void commit();

 private:
  [[noreturn]] void fail() const;

  const std::filesystem::path name_;
  // Both are empty for a device or a pipe, which is written directly.
  std::filesystem::path destination_, partial_;
  int descriptor_ = -1;
};

void save_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace aqlet::cli
