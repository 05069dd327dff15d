// An inference engine's loop: a thousand small kernels for each token, recorded once and replayed with a new position.
#include <aqlet/aqlet.hpp>
#include <iostream>

#include "decoder.hpp"

int main() try {
  constexpr unsigned kLayers = 1000, kTokens = 8;
  auto device = aqlet::Device::open();
  auto model = device.load(aqlet::File::borrow(aqlet::embedded::decoder()));
  auto layer = model.kernel("layer");
  auto state = device.zeros<unsigned>(64);
  auto history = device.zeros<unsigned>(kTokens);

  aqlet::Recorder recorder(device);
  auto position = recorder.parameter("position", 0U);
  auto length = recorder.parameter("length", aqlet::Dim3(1));
  for (unsigned i = 0; i < kLayers; ++i) recorder.launch(layer, {.groups = 1, .block = 64}, state, 2 * i + 3, position);
  recorder.launch(model.kernel("attend"), {.block = 1}, {.groups = length}, history, state);
  auto step = recorder.finish();

  // No wait between tokens: each submit has its own copy of what it patches.
  auto queue = device.queue();
  auto start = queue.mark();
  for (unsigned token = 0; token < kTokens; ++token) queue.submit(step, {{position, token}, {length, token + 1}});
  auto elapsed = queue.mark().since(start);

  unsigned first = 0, expected = 0;
  for (unsigned token = 0; token < kTokens; ++token) {
    for (unsigned i = 0; i < kLayers; ++i) first = first * (2 * i + 3) + token;
    expected += first % 1000;
  }
  const bool is_right = history.download()[0] == expected;
  std::cout << kTokens * step.size() << " launches took " << elapsed.count() / 1000 << " us on " << device.info().name
            << (device.info().simulated ? " (simulated)" : "") << "; the result is " << (is_right ? "right" : "wrong")
            << "\n";
  return is_right ? 0 : 1;
} catch (const aqlet::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
