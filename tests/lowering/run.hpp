// Runs kernels that have the arguments of the portable kernels on the software GPU, with all its checks.
#pragma once

#include "aqlet/aqlet.hpp"
#include "harness/portable.hpp"

namespace aqlet::test {

class Loaded {
 public:
  Loaded(const Path& object, const std::string& target, Checks checks = Checks::all)
      : device_(Device::open("sim:" + target, {.checks = checks, .threads = 1})),
        module_(device_.load(object)),
        in_(device_.upload(portable_input())) {}

  KernelInfo info(const std::string& kernel) const { return module_.kernel(kernel).info(); }

  // Gives the bytes of `out`, and throws any finding. `local_bytes` is for a kernel with a further, `local` argument.
  std::string run(const std::string& name, const Launch& launch, uint32_t local_bytes = 0) const {
    const Kernel kernel = module_.kernel(name);
    const std::vector<ArgInfo>& args = kernel.info().args;
    const Buffer<char> out = device_.zeros<char>(kPortableWords * sizeof(uint32_t));
    const Queue queue = device_.queue({.slots = 64, .kernarg_bytes = 4096});
    if (args.size() > 3 && args[3].kind == ArgKind::dynamic_shared_pointer)
      queue.launch(kernel, launch, out, in_, kPortableWords, local<char>(local_bytes));
    else
      queue.launch(kernel, launch, out, in_, kPortableWords);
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
