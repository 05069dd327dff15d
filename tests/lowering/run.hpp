// Runs kernels that have the arguments of the portable kernels on the software GPU, with all its checks.
#pragma once

#include "aqlet/aqlet.hpp"
#include "harness/portable.hpp"

namespace aqlet::test {

class Loaded {
 public:
  Loaded(const Path& object, const std::string& target)
      : device_(Device::open("sim:" + target, {.checks = Checks::all, .threads = 1})),
        module_(device_.load(object)),
        in_(device_.upload(portable_input())) {}

  KernelInfo info(const std::string& kernel) const { return module_.kernel(kernel).info(); }

  // Gives the bytes of `out`, and throws any finding.
  std::string run(const std::string& kernel, const Launch& launch) const {
    const Buffer<char> out = device_.zeros<char>(kPortableWords * sizeof(uint32_t));
    const Queue queue = device_.queue({.slots = 64, .kernarg_bytes = 4096});
    queue.launch(module_.kernel(kernel), launch, out, in_, kPortableWords);
    queue.wait();
    const std::vector<char> bytes = out.download();
    return {bytes.begin(), bytes.end()};
  }

 private:
  Device device_;
  Module module_;
  Buffer<uint32_t> in_;
};

}  // namespace aqlet::test
