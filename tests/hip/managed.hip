// __managed__ variables in code that HIP has loaded, which HIP keeps in memory of its own.
#include <aqlet/hip.hpp>

#include "check.hpp"

__attribute__((managed)) unsigned budget[2] = {11, 22};

extern "C" __global__ void spend(unsigned* out) { *out = budget[1]--; }

namespace {

void spend_once(const aqlet::Device& device, const aqlet::Kernel& kernel, unsigned before) {
  const auto out = device.zeros<unsigned>(1);
  device.queue().launch(kernel, {.groups = 1, .block = 1}, out);
  CHECK(out.download()[0] == before);
  CHECK(aqlet::Buffer<unsigned>(kernel.global("budget")).download() == (std::vector<unsigned>{11, before - 1}));
}

void in_a_module() {
  const aqlet::Device device = aqlet::hip::device(0);
  spend_once(device, device.load(g_words[0]).kernel("spend"), 22);
}

void in_the_program() {
  const aqlet::Device device = aqlet::hip::device(0);
  spend_once(device, aqlet::hip::kernel(device, spend), 22);
  CHECK(budget[1] == 21);
}

}  // namespace

int main(int count, char** words) {
  return run_scenarios({{"module", in_a_module}, {"program", in_the_program}}, count, words);
}
