#include "cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> g_partial = nullptr;

void remove_partial_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto previous = std::signal(number, [](int caught) {
      if (const char* partial = g_partial) unlink(partial);
      std::signal(caught, SIG_DFL);
      std::raise(caught);
    });
    if (previous == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

[[noreturn]] void cannot_write(const fs::path& path, int error_number) {
  throw make_error(Errc::io_error, "cannot write {file}: {cause}",
                   {{"file", path.native()}, {"cause", std::generic_category().message(error_number)}});
}

bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && (!fs::is_regular_file(path, ignored) || path.native().starts_with("/dev/std"));
}

// Through links, so that the link stays.
fs::path destination_of(const fs::path& path) {
  std::error_code failure;
  fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
  if (failure) cannot_write(path, failure.value());
  return real;
}

}  // namespace

void OutputFile::check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) cannot_write(path, EISDIR);
  if (access((is_special(path) ? path : destination_of(path).parent_path()).c_str(), W_OK) != 0)
    cannot_write(path, errno);
}

OutputFile::OutputFile(const fs::path& path) : name_(path) {
  if (is_special(path)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    destination_ = destination_of(path);
    partial_ = destination_.parent_path() / (".aqlet-" + std::to_string(getpid()) + ".partial");
    remove_partial_on_signals();
    g_partial = partial_.c_str();
    unlink(partial_.c_str());
    descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (struct stat earlier{}; descriptor_ >= 0 && stat(destination_.c_str(), &earlier) == 0)
      fchmod(descriptor_, earlier.st_mode & 0777);
  }
  if (descriptor_ >= 0) return;
  g_partial = nullptr;
  fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!partial_.empty()) unlink(partial_.c_str());
  g_partial = nullptr;
}

void OutputFile::fail() const { cannot_write(name_, errno); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void OutputFile::commit() {
  if (!partial_.empty() && (fsync(descriptor_) != 0 || rename(partial_.c_str(), destination_.c_str()) != 0)) fail();
}

void save_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace aqlet::cli
