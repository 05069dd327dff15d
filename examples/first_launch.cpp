// Usage: first_launch reduce.hsaco       AQLET_DEVICE=sim:gfx942 runs it with no GPU.
#include <aqlet/aqlet.hpp>
#include <iostream>
#include <numeric>

int main(int argc, char** argv) try {
  const std::vector<float> samples(1000, 0.5F);
  const unsigned count = samples.size(), groups = (count + 255) / 256;

  auto device = aqlet::Device::open();
  auto reduce = device.load(argc > 1 ? argv[1] : "reduce.hsaco").kernel("reduce");
  auto in = device.upload(samples);
  auto out = device.allocate<float>(groups);
  auto queue = device.queue();
  queue.launch(reduce, {.groups = groups, .block = 256, .lds = aqlet::lds<float>(256)}, in, out, count);
  queue.wait();

  const std::vector<float> sums = out.download();
  std::cout << "The sum is " << std::accumulate(sums.begin(), sums.end(), 0.0F) << " on " << device.info().name << "\n";

  // A bad launch is refused with the numbers. check() says so without launching.
  if (auto error = reduce.check({.groups = groups, .block = 256, .lds = 1 << 20})) std::cout << error->what() << "\n";
} catch (const aqlet::Error& error) {
  std::cerr << "error[" << to_string(error.code()) << "]: " << error.what() << "\n";
  return 1;
}
