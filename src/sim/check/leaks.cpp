#include "sim/check/leaks.hpp"

#include <map>
#include <tuple>

#include "sim/check/host_stack.hpp"
#include "sim/check/statement.hpp"

namespace aqlet::sim {

std::vector<Error> describe_leaks(const AddressSpace& memory, std::span<const uint64_t> buffers) {
  struct Leak {
    Frames frames;
    uint64_t bytes = 0, count = 0;
  };
  std::map<std::tuple<std::string, uint32_t, std::string>, Leak> by_place;
  for (const uint64_t address : buffers) {
    const BufferInfo buffer = memory.buffer_at(address);
    if (!buffer || buffer.freed) continue;
    Frames frames = buffer.allocated->frames();
    const Frame* const headline = headline_of(frames);
    const Frame place = headline ? *headline : frames.empty() ? Frame() : frames.front();
    Leak& leak = by_place[{place.file, place.line, place.function}];
    if (leak.count++ == 0) leak.frames = std::move(frames);
    leak.bytes += buffer.size;
  }

  std::vector<Error> errors;
  for (const auto& [place, leak] : by_place) {
    Statement statement;
    statement.say(leak.count == 1 ? "the program ends without freeing a buffer of {bytes} bytes"
                                  : "the program ends without freeing {bytes} bytes in {count} buffers",
                  {{"bytes", leak.bytes}, {"count", leak.count}});
    statement.say_host_place(", which it allocated", "", leak.frames);
    statement.add_frames("", leak.frames);
    errors.push_back(statement.finish(Errc::leak));
  }
  return errors;
}

}  // namespace aqlet::sim
