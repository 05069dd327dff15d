#include "harness/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace aqlet::test {
namespace {

std::vector<char*> c_strings(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Words merged_environment(const Environment& added) {
  Words entries;
  for (char** entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (!added.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(name + "=" + value);
  return entries;
}

}  // namespace

Path source_dir() { return AQLET_SOURCE_DIR; }
Path build_dir() { return AQLET_BUILD_DIR; }
bool full_run() { return std::getenv("AQLET_TEST_FULL") != nullptr; }

std::string read_file(const Path& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

void write_file(const Path& path, std::string_view bytes) {
  std::ofstream out(path, std::ios::binary);
  if (!out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush())
    throw std::runtime_error("cannot write " + path.string());
}

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "aqlet-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "\nstderr:\n" << outcome.err;
}

// LLVM's sys::Wait would hide which signal ended the program, and tests ask for that.
Outcome run(const Words& command, const Environment& environment) {
  const TempDir dir;
  const Path out = dir / "out", err = dir / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const Words entries = merged_environment(environment);
  const int failure =
      posix_spawnp(&child, command[0].c_str(), &actions, nullptr, c_strings(command).data(), c_strings(entries).data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure) throw std::runtime_error("cannot run " + command[0] + "; tools/setup installs what the tests need");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(out), read_file(err)};
}

std::string output_of(const Words& command, const Environment& environment) {
  Outcome outcome = run(command, environment);
  if (outcome.status != 0)
    throw std::runtime_error(fmt::format("{} ended with status {}:\n{}{}", fmt::join(command, " "), outcome.status,
                                         outcome.out, outcome.err));
  return std::move(outcome.out);
}

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string sha256(std::string_view bytes) {
  const TempDir dir;
  write_file(dir / "bytes", bytes);
  return output_of({"sha256sum", dir / "bytes"}).substr(0, 64);
}

}  // namespace aqlet::test
