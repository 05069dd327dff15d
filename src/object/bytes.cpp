#include "object/bytes.hpp"

#include <algorithm>
#include <cstdlib>

namespace aqlet::object {
namespace {

// realloc moves a large block by remapping it, where a vector would copy it and need the memory twice.
class Block {
 public:
  char* resize(uint64_t size) {
    char* const moved = static_cast<char*>(std::realloc(start_.get(), std::max<uint64_t>(size, 1)));
    if (!moved)
      throw make_error(Errc::out_of_memory, "there is no memory to hold {size} bytes of it", {{"size", size}});
    std::ignore = start_.release();
    start_.reset(moved);
    return moved;
  }

  Bytes finish(uint64_t size) {
    const std::string_view data(start_.get(), size);
    return {data, std::shared_ptr<const void>(std::move(start_))};
  }

 private:
  std::unique_ptr<char, void (*)(void*)> start_{nullptr, std::free};
};

}  // namespace

std::string_view Bytes::view(uint64_t offset, uint64_t count, std::string_view what) const {
  if (!fits(offset, count, size())) [[unlikely]]
    throw make_error(Errc::bad_file,
                     "{what} needs {size} bytes at offset {offset}, but the data ends at offset {end}; the file is "
                     "truncated or damaged, so copy or build it again",
                     {{"what", what}, {"size", count}, {"offset", origin + offset}, {"end", origin + size()}});
  return data.substr(offset, count);
}

Bytes copy_bytes(std::string_view data) {
  Block block;
  std::copy(data.begin(), data.end(), block.resize(data.size()));
  return block.finish(data.size());
}

Bytes collect_bytes(uint64_t most, const std::function<size_t(std::span<char>)>& read) {
  Block block;
  char* start = nullptr;
  uint64_t filled = 0;
  for (uint64_t capacity = 0; filled < most;) {
    if (filled == capacity) {
      capacity = std::min(most, std::max<uint64_t>(filled * 2, 1 << 20));
      start = block.resize(capacity);
    }
    const size_t count = read({start + filled, capacity - filled});
    if (count == 0) break;
    filled += count;
  }
  return block.finish(filled);
}

}  // namespace aqlet::object
