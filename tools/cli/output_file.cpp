// LLVM's TempFile does not fit here. It replaces every % in a folder's name, its handlers remove the file on a signal
// that nohup ignores, and it copies over the destination when it cannot rename.
#include "cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "support/error.hpp"

namespace aqlet::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int error_number) {
  throw make_error(Errc::io_error, "cannot write {file}: {cause}",
                   {{"file", path.native()}, {"cause", std::generic_category().message(error_number)}});
}

// Where a path leads.
struct Destination {
  explicit Destination(const fs::path& name) : path(name) {
    constexpr int kMostLinks = 40;
    std::error_code failure, ignored;
    if (fs::is_directory(name, ignored)) cannot_write(name, EISDIR);
    const bool is_device = fs::exists(name, ignored) && !fs::is_regular_file(name, ignored);
    // One link at a time, because the last may dangle, and one on the way may be a descriptor.
    for (int links = 0; links < kMostLinks; ++links) {
      const fs::path folder = fs::canonical(fs::absolute(path, failure).parent_path(), failure);
      if (failure) cannot_write(name, failure.value());
      path = folder / path.filename();
      if (fs::equivalent(folder, "/proc/self/fd", ignored)) {
        if (!fs::is_symlink(path, ignored)) cannot_write(name, EBADF);
        descriptor = std::stoi(path.filename());
        return;
      }
      // Another process's descriptor must not be replaced either.
      if (folder.native().starts_with("/proc/")) return;
      if (!fs::is_symlink(path, ignored)) {
        is_file = !is_device;
        return;
      }
      path = folder / fs::read_symlink(path, ignored);
    }
    cannot_write(name, ELOOP);
  }

  fs::path path;
  std::optional<int> descriptor;
  // A regular file, or a name that nothing has yet.
  bool is_file = false;
};

}  // namespace

void OutputFile::check_writable(const fs::path& path) {
  const Destination to(path);
  if (to.descriptor && (fcntl(*to.descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) cannot_write(path, EBADF);
  if (!to.descriptor && access((to.is_file ? to.path.parent_path() : path).c_str(), W_OK) != 0)
    cannot_write(path, errno);
}

void OutputFile::check_all(std::span<const fs::path> paths) {
  std::vector<Destination> earlier;
  for (const fs::path& path : paths) {
    check_writable(path);
    const Destination to(path);
    for (size_t i = 0; i < earlier.size(); ++i) {
      std::error_code ignored;
      const Destination& other = earlier[i];
      if (to.is_file && other.is_file ? to.path == other.path
                                      : to.is_file != other.is_file && fs::equivalent(path, paths[i], ignored))
        throw make_error(Errc::invalid_argument,
                         "{other} and {file} are one file, and one result would replace the "
                         "other; give each its own",
                         {{"other", paths[i].native()}, {"file", path.native()}});
    }
    earlier.push_back(to);
  }
}

void OutputFile::check_not_input(const fs::path& path, const std::vector<std::string>& inputs) {
  check_writable(path);
  for (const std::string& input : inputs)
    if (std::error_code ignored; would_replace(path) && fs::equivalent(path, input, ignored))
      throw make_error(Errc::invalid_argument, "writing {file} would replace the input {input}; name another file",
                       {{"file", path.native()}, {"input", input}});
}

bool OutputFile::can_replace(const fs::path& path) { return Destination(path).is_file; }

bool OutputFile::would_replace(const fs::path& path) {
  const Destination to(path);
  std::error_code ignored;
  return to.is_file && fs::exists(to.path, ignored);
}

OutputFile::OutputFile(const fs::path& path) : name_(path) {
  // A file size limit then fails the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  const Destination to(path);
  if (to.descriptor) {
    // A copy shares the descriptor's position, so what was printed before and what is printed later both stay.
    std::fflush(nullptr);
    descriptor_ = fcntl(*to.descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (!to.is_file) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    held_.emplace();
    destination_ = to.path;
    partial_ = destination_.parent_path() / (".aqlet-" + std::to_string(getpid()) + ".partial");
    unlink(partial_.c_str());
    descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (struct stat earlier{}; descriptor_ >= 0 && stat(destination_.c_str(), &earlier) == 0)
      fchmod(descriptor_, earlier.st_mode & 0777);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void OutputFile::fail() const { cannot_write(name_, errno); }

void OutputFile::write(std::string_view bytes) {
  // Nothing interrupts a write to a regular file, so each is short.
  constexpr size_t kLongestWrite = 16 << 20;
  while (!bytes.empty()) {
    HeldSignals::check();
    const ssize_t count = ::write(descriptor_, bytes.data(), std::min(bytes.size(), kLongestWrite));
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
