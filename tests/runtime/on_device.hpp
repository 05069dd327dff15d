// The fixture of the tests that run on either driver: on sim:gfx90a, or on what AQLET_TEST_DEVICE names.
#pragma once

#include <atomic>
#include <cstdlib>
#include <thread>

#include "aqlet/aqlet.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Launch kOne{.groups = 1, .block = 1};

inline std::string device_name() {
  const char* const name = std::getenv("AQLET_TEST_DEVICE");
  return name ? name : "sim:gfx90a";
}
inline bool on_rocr() { return device_name().starts_with("gpu:"); }
inline Device second_device() { return Device::open(on_rocr() ? "gpu:1" : device_name()); }

// For what another thread brings about. The limit only ends a test that has failed.
template <class Condition>
bool eventually(Condition&& condition) {
  for (int attempt = 0; attempt < 60'000 && !condition(); ++attempt) std::this_thread::sleep_for(1ms);
  return condition();
}

class OnDevice : public testing::Test {
 protected:
  static Module load(const Device& device, const Path& source, Build build = {}) {
    build.target = device.info().target.processor;
    return device.load(compile(source, build));
  }
  Kernel kernel(const char* name) const { return module_.kernel(name); }

  // Holds a queue until release(), and then stores `value` to `out`.
  void hold(const Queue& queue, const Buffer<uint32_t>& out, uint32_t value = 1) const {
    flag_[0] = 0;
    queue.launch(kernel("wait_then_store"), kOne, flag_, out, value);
  }
  void release() const { std::atomic_ref(flag_[0]).store(1); }

  const Device device_ = Device::open(device_name());
  const Module module_ = load(device_, "test/runtime.hip");
  const Queue queue_ = device_.queue();
  const Buffer<uint32_t> out_ = device_.zeros<uint32_t>(256);
  const HostBuffer<uint32_t> flag_ = device_.allocate_host<uint32_t>(1);
};

}  // namespace aqlet::test
