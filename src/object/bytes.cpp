#include "object/bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "object/limits.hpp"

namespace aqlet::object {
namespace {

[[noreturn]] void cannot_read(int error_number) {
  throw make_error(error_number == ENOMEM ? Errc::out_of_memory : Errc::bad_file, "cannot read it: {cause}",
                   {{"cause", std::generic_category().message(error_number)}});
}

Bytes read_pipe(int descriptor) {
  Bytes bytes = collect_bytes(kPipedBytes.most + 1, [&](std::span<char> out) -> size_t {
    ssize_t count = 0;
    while ((count = read(descriptor, out.data(), out.size())) < 0)
      if (errno != EINTR) cannot_read(errno);
    return count;
  });
  kPipedBytes.check(bytes.size(), kPipedBytes.most);
  return bytes;
}

}  // namespace

std::string_view Bytes::view(uint64_t offset, uint64_t count, std::string_view what) const {
  if (!fits(offset, count, size())) [[unlikely]]
    throw make_error(Errc::bad_file,
                     "{what} needs {size} bytes at offset {offset}, but the data ends at offset {end}; the file is "
                     "truncated or damaged, so copy or build it again",
                     {{"what", what}, {"size", count}, {"offset", origin + offset}, {"end", origin + size()}});
  return data.substr(offset, count);
}

Bytes map_file(const std::filesystem::path& path) {
  int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot_read(errno);
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open_file) { close(*open_file); });

  struct stat status{};
  if (fstat(descriptor, &status) != 0) cannot_read(errno);
  if (S_ISDIR(status.st_mode)) cannot_read(EISDIR);
  if (S_ISFIFO(status.st_mode)) return read_pipe(descriptor);
  if (!S_ISREG(status.st_mode)) throw make_error(Errc::bad_file, "it is a device or a socket, not a file");
  if (status.st_size == 0) return {};

  const auto size = static_cast<size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) cannot_read(errno);
  return {{static_cast<const char*>(start), size},
          std::shared_ptr<void>(start, [size](void* mapping) { munmap(mapping, size); })};
}

Bytes copy_bytes(std::string_view data) {
  auto text = std::make_shared<const std::string>(data);
  return {*text, text};
}

// realloc moves a large block by remapping it, where a vector would copy it and need the memory twice.
Bytes collect_bytes(uint64_t most, const std::function<size_t(std::span<char>)>& read) {
  std::unique_ptr<char, void (*)(void*)> block(nullptr, std::free);
  uint64_t filled = 0;
  for (uint64_t capacity = 0; filled < most;) {
    if (filled == capacity) {
      capacity = std::min(most, std::max<uint64_t>(filled * 2, 1 << 20));
      char* const grown = static_cast<char*>(std::realloc(block.get(), capacity));
      if (!grown)
        throw make_error(Errc::out_of_memory, "there is no memory to hold {size} bytes of it", {{"size", capacity}});
      std::ignore = block.release();
      block.reset(grown);
    }
    const size_t count = read({block.get() + filled, capacity - filled});
    if (count == 0) break;
    filled += count;
  }
  const std::string_view data(block.get(), filled);
  return {data, std::shared_ptr<const void>(std::move(block))};
}

Error damaged(uint64_t offset, std::string_view cause) {
  return make_error(Errc::bad_file, "damaged at offset {offset}: {cause}; copy or build the file again",
                    {{"offset", offset}, {"cause", cause}});
}

}  // namespace aqlet::object
