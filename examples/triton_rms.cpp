// Usage: triton_rms rms.json       A kernel from Triton's cache, with no Python: rms(x, w, y, n, eps) on rows of f16.
#include <aqlet/aqlet.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  constexpr int kRows = 4, kColumns = 512;
  constexpr uint16_t kOne = 0x3c00, kThree = 0x4200;
  auto device = aqlet::Device::open();
  auto rms = device.load(argc > 1 ? argv[1] : "rms.json").kernel("rms");
  auto x = device.upload(std::vector(kRows * kColumns, kThree));
  auto w = device.upload(std::vector(kColumns, kOne));
  auto y = device.zeros<uint16_t>(kRows * kColumns);

  // The block and the LDS size come from the JSON, and aqlet adds Triton's scratch pointers.
  auto queue = device.queue();
  queue.launch(rms, {.groups = kRows}, x, w, y, kColumns, 0.0F);
  std::cout << "Rows of threes normalise to " << (y.download().back() == kOne ? "ones" : "something else") << "\n";

  // With rms.ttir beside it, the compiler's assumptions are checked too.
  if (auto error = rms.check({.groups = kRows}, {x, w, y, 500, 0.0F})) std::cout << error->what() << "\n";
} catch (const aqlet::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
