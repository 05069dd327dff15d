// Files, folders and child processes for tests.
#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::test {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

Path source_dir();
Path build_dir();

// True under `tools/test --full`, which asks for the slow sweeps too.
bool full_run();

std::string read_file(const Path& path);
void write_file(const Path& path, std::string_view bytes);

// A new folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

struct Outcome {
  // 128 plus the signal's number if a signal ended the process.
  int status = 0;
  std::string out, err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// Runs a program from PATH, without a shell, with `environment` added to ours.
Outcome run(const Words& command, const Environment& environment = {});
// Returns standard output, and throws if the status is not 0.
std::string output_of(const Words& command, const Environment& environment = {});

Words operator+(Words left, const Words& right);

std::string sha256(std::string_view bytes);

}  // namespace aqlet::test
