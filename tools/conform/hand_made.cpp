#include "conform/hand_made.hpp"

#include <atomic>
#include <bit>
#include <cstring>
#include <thread>

namespace aqlet::conform {

using abi::FenceScope;

HandMade::HandMade(Trial& owner, uint32_t naps, std::string kernel)
    : trial(owner),
      name(std::move(kernel)),
      result(trial.host_output(1)),
      kernargs(testing::allocate_kernargs(trial.device(), std::max(trial.kernel(name).info().kernarg_size, 64U))) {
  struct {
    void* out;
    uint32_t naps, value;
  } const arguments{result.at(0), naps, kValue};
  std::memcpy(kernargs.data(), &arguments, sizeof arguments);
  packet.header = abi::make_header(abi::PacketType::dispatch, true, FenceScope::system, FenceScope::system);
  packet.kernel_object = testing::kernel_object(trial.kernel(name));
  packet.kernarg_address = address_of(kernargs.data());
}

uint32_t HandMade::stored() const { return std::atomic_ref(*result.at(0)).load(); }

PacketId HandMade::submit(const Queue& queue) const {
  return trial.submit(queue, std::bit_cast<abi::PacketSlot>(packet), name);
}

void HandMade::expect_stored() const {
  expect_equal({.message = "the stored value, from kernarg offset 12", .field = "kernarg", .offset = 12}, kValue,
               trial.read(result)[0]);
}

PacketId submit_barrier(Trial& trial, const Queue& queue, abi::PacketType type,
                        std::span<const testing::Signal> dependencies, uint64_t completion) {
  abi::BarrierPacket packet{
      abi::make_header(type, true, FenceScope::system, FenceScope::system), 0, 0, {}, 0, completion};
  for (size_t i = 0; i < dependencies.size(); ++i) packet.dependencies[i] = dependencies[i].handle();
  return trial.submit(queue, std::bit_cast<abi::PacketSlot>(packet));
}

void await_fall(Trial& trial, const testing::Signal& signal, int64_t value) {
  trial.journal().enter("waiting for the completion signal");
  // Spinning at first catches a signal that is early by microseconds.
  constexpr int kSpins = 10000;
  for (int spins = 0; signal.load() >= value; spins += spins < kSpins)
    spins < kSpins ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace aqlet::conform
