#include "object/input.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "object/limits.hpp"

namespace aqlet::object {
namespace {

// A file up to this size is read at once, which is as quick as mapping it.
constexpr uint64_t kLargestRead = 1 << 20;

[[noreturn]] void cannot_read(int error_number) {
  throw make_error(error_number == ENOMEM ? Errc::out_of_memory : Errc::bad_file, "cannot read it: {cause}",
                   {{"cause", std::generic_category().message(error_number)}});
}

Bytes read_at_most(uint64_t most, int descriptor) {
  return collect_bytes(most, [&](std::span<char> out) -> size_t {
    ssize_t count = 0;
    while ((count = read(descriptor, out.data(), out.size())) < 0)
      if (errno != EINTR) cannot_read(errno);
    return count;
  });
}

}  // namespace

// It watches its file by path, because a program may hold more files than it can have descriptors.
class Mapping {
 public:
  Mapping(const std::filesystem::path& path, int descriptor, const struct stat& status)
      : opened_(status), start_(mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)) {
    if (start_ == MAP_FAILED) cannot_read(errno);
    std::error_code ignored;
    path_ = std::filesystem::canonical(path, ignored);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start_, opened_.st_size); }

  std::string_view data() const { return {static_cast<const char*>(start_), static_cast<size_t>(opened_.st_size)}; }

  // A file that was removed, or replaced by another, keeps its bytes for as long as it is mapped.
  bool has_changed() const {
    struct stat now{};
    if (stat(path_.c_str(), &now) != 0 || now.st_dev != opened_.st_dev || now.st_ino != opened_.st_ino) return false;
    return now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec;
  }

 private:
  std::filesystem::path path_;
  const struct stat opened_;
  void* const start_;
};

Bytes read_input(const std::filesystem::path& path) {
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_read(errno);
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open_file) { close(*open_file); });

  struct stat status{};
  if (fstat(descriptor, &status) != 0) cannot_read(errno);
  if (S_ISDIR(status.st_mode)) cannot_read(EISDIR);
  if (S_ISFIFO(status.st_mode)) {
    Bytes piped = read_at_most(kPipedBytes.most + 1, descriptor);
    kPipedBytes.check(piped.size(), kPipedBytes.most);
    return piped;
  }
  if (!S_ISREG(status.st_mode)) throw make_error(Errc::bad_file, "it is a device or a socket, not a file");
  if (static_cast<uint64_t>(status.st_size) <= kLargestRead) return read_at_most(status.st_size, descriptor);
  const auto mapping = std::make_shared<const Mapping>(path, descriptor, status);
  return {mapping->data(), mapping, 0, mapping.get()};
}

void require_unchanged(const Bytes& bytes) {
  if (bytes.mapping && bytes.mapping->has_changed())
    throw make_error(Errc::bad_file, "it has been written since it was opened; open it again");
}

void release_pages(const Bytes& bytes) {
  if (!bytes.mapping) return;
  const uint64_t start = address_of(bytes.data.data()), first_page = align_down(start, sysconf(_SC_PAGESIZE));
  madvise(aqlet::pointer_to(first_page), start + bytes.size() - first_page, MADV_DONTNEED);
}

Bytes detached(const Bytes& bytes) {
  if (!bytes.mapping) return bytes;
  require_unchanged(bytes);
  Bytes copy = copy_bytes(bytes.data);
  copy.origin = bytes.origin;
  // A write during the copy would have torn it.
  require_unchanged(bytes);
  release_pages(bytes);
  return copy;
}

}  // namespace aqlet::object
