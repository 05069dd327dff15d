// Usage: hip_differential CODE.hsaco SEED
// Launches every kernel several times with random shapes and values: each time through HIP, unchecked, and then through
// aqlet's own queue. The trace of `aqlet exec` then holds pairs of packets that should be the same.
#include <random>

#include "aqlet/aqlet.hpp"
#include "aqlet/hip.hpp"
#include "testing/testing.hpp"

int main(int count, char** words) {
  if (count != 3) return 2;
  std::mt19937_64 random(std::stoull(words[2]));
  const auto up_to = [&](uint64_t most) { return 1 + random() % most; };
  const aqlet::Device device = aqlet::hip::device(0);
  const aqlet::Module module = device.load(words[1]);
  const aqlet::Queue queue = device.queue();
  const auto out = device.zeros<uint64_t>(1);

  for (const aqlet::KernelInfo& info : module.file().code_objects()[0].kernels()) {
    const aqlet::Kernel kernel = module.kernel(info.name);
    for (int round = 0; round < 4; ++round) {
      aqlet::Launch launch{.block = {up_to(16), up_to(4), up_to(3)}, .lds = round ? up_to(3000) : 0};
      if (round % 2 != 0 && !info.uniform_groups)
        launch.items = {launch.block.x + up_to(20), launch.block.y + up_to(5), launch.block.z + up_to(2)};
      else
        launch.groups = {up_to(3), up_to(3), up_to(2)};

      std::vector<std::vector<uint8_t>> values;
      std::vector<aqlet::Arg> args;
      for (const aqlet::ArgInfo& arg : info.args) {
        if (is_hidden(arg.kind)) continue;
        std::vector<uint8_t>& bytes = values.emplace_back(arg.size);
        for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
        args.push_back(arg.kind == aqlet::ArgKind::global_buffer
                           ? aqlet::Arg(out)
                           : aqlet::Arg(aqlet::ValueType::bytes, bytes.data(), bytes.size()));
      }
      aqlet::testing::launch_unchecked_on_hip(device, kernel, launch, args);
      device.synchronize();
      queue.launch(kernel, launch, args);
      device.synchronize();
    }
  }
}
