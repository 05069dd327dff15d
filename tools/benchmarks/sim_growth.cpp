// How the time and the memory of the checks grow with the bytes that a kernel touches.
//
//   aqlet-bench-growth CODE_OBJECT CHECKS TOUCHED_MIB RESERVED_MIB
//
// A saxpy runs over the start of two buffers. Memory is a process's peak, so each case needs a process of its own.
#include <iostream>
#include <nlohmann/json.hpp>

#include "aqlet/aqlet.hpp"
#include "load.hpp"

namespace aqlet::bench {
namespace {

nlohmann::ordered_json measure(const File& file, Checks checks, size_t touched_mib, size_t reserved_mib) {
  constexpr size_t kItemsPerMib = (1 << 20) / (2 * sizeof(float)), kBlock = 256;
  const size_t items = touched_mib * kItemsPerMib;
  const Device device = Device::open("sim:gfx90a", {.checks = checks, .threads = 1});
  const Kernel saxpy = device.load(file).kernel("saxpy");
  const Queue queue = device.queue();

  const double before = peak_mebibytes();
  const auto x = device.uninitialised<float>(reserved_mib * kItemsPerMib), y = device.uninitialised<float>(x.size());
  x.slice(0, items).fill(3);
  y.slice(0, items).fill(1);
  const auto start = std::chrono::steady_clock::now();
  queue.launch(saxpy, {.groups = items / kBlock, .block = kBlock}, y, x, 2.0F, static_cast<int>(items));
  queue.wait();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (y.slice(items - 1, 1).download()[0] != 7) throw std::runtime_error("the result is wrong");
  return {{"ms", elapsed.count()}, {"mib", peak_mebibytes() - before}};
}

}  // namespace
}  // namespace aqlet::bench

int main(int count, char** words) {
  try {
    if (count != 5) throw std::runtime_error("usage: aqlet-bench-growth CODE_OBJECT CHECKS TOUCHED_MIB RESERVED_MIB");
    std::cout << aqlet::bench::measure(aqlet::File::open(words[1]), words[2], std::stoul(words[3]),
                                       std::stoul(words[4]))
              << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
