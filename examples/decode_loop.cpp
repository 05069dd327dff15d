// An inference engine's loop: a thousand small kernels, copies and fills for each token, recorded once and replayed
// with a new position, while the cache of keys grows.
#include <aqlet/aqlet.hpp>
#include <iostream>

#include "decoder.hpp"

using aqlet::reads, aqlet::writes;

constexpr unsigned kLayers = 200, kTokens = 8, kWidth = 64;

// The first number of the last state, worked out on the host.
unsigned expected_result() {
  std::vector<std::vector<unsigned>> keys(kLayers);
  unsigned state = 1;
  for (unsigned position = 0; position < kTokens; ++position)
    for (unsigned layer = 0; layer < kLayers; ++layer) {
      const unsigned query = state * (2 * layer + 3) + position;
      keys[layer].push_back(state * 5 + position);
      state = 1;
      for (const unsigned key : keys[layer]) state += query * key;
    }
  return state;
}

int main() try {
  auto device = aqlet::Device::open();
  auto model = device.load(aqlet::File::borrow(aqlet::embedded::decoder()));
  auto project = model.kernel<void(unsigned*, const unsigned*, unsigned, unsigned)>("project");
  auto attend = model.kernel<void(unsigned*, const unsigned*, const unsigned*)>("attend");
  auto state = device.upload(std::vector<unsigned>(kWidth, 1));
  auto query = device.zeros<unsigned>(kWidth), key = device.zeros<unsigned>(kWidth);

  aqlet::Recorder recorder(device);
  auto position = recorder.parameter("position", 0U);
  const aqlet::Launch row{.groups = 1, .block = kWidth};
  for (unsigned layer = 0; layer < kLayers; ++layer) {
    // The recording keeps the buffer. The two projections overlap, and so do the copy and the fill.
    auto keys = device.zeros<unsigned>(size_t{kTokens} * kWidth);
    recorder.launch(project, row, writes(query), reads(state), 2 * layer + 3, position);
    recorder.launch(project, row, writes(key), reads(state), 5, position);
    recorder.copy(keys + position * kWidth, key);
    recorder.fill(state, 1);
    recorder.launch(attend, {.block = kWidth}, {.groups = position + 1}, writes(state), reads(query), reads(keys));
  }
  auto step = recorder.finish();

  // No wait between tokens: each submit has its own copy of what it patches.
  auto queue = device.queue();
  auto start = queue.mark();
  for (unsigned token = 0; token < kTokens; ++token) queue.submit(step, {{position, token}});
  auto elapsed = queue.mark().since(start);

  const bool is_right = state.download()[0] == expected_result();
  std::cout << kTokens * step.size() << " launches took " << elapsed.count() / 1000 << " us on " << device.info().name
            << (device.info().simulated ? " (simulated)" : "") << "; the result is " << (is_right ? "right" : "wrong")
            << "\n";

  try {
    queue.submit(step, {{position, kTokens}});
  } catch (const aqlet::Error& error) {
    std::cout << "One more token is refused: " << error.what() << "\n";
  }
  return is_right ? 0 : 1;
} catch (const aqlet::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
