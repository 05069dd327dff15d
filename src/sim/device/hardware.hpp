// What the queues of one GPU share. Thread-safe.
#pragma once

#include <atomic>
#include <chrono>
#include <ctime>

#include "sim/check/checkers.hpp"
#include "sim/check/loaded_code.hpp"
#include "sim/decode/decoder.hpp"
#include "sim/exec/faults.hpp"
#include "sim/memory/address_space.hpp"

namespace aqlet::sim {

class Order;

struct Hardware {
  // A GPU leaves `running` once, and never returns.
  enum class State : uint8_t { running, stopped, reset };

  void stop(State why) {
    State expected = State::running;
    state.compare_exchange_strong(expected, why);
  }
  // A GPU that leaves SRAM ECC open has it, except for code that was built to run without. `kernel` may be null.
  Decoder& decoder_for(uint32_t wave_size, const LoadedKernel* kernel) {
    const bool lacks_ecc = sram_ecc == Feature::off || (kernel && kernel->sram_ecc == Feature::off);
    return wave_size == processor.wave_size && !lacks_ecc ? usual_decoder : other_decoder;
  }

  const GpuOptions options;
  const abi::Processor& processor;
  const Fault fault;
  AddressSpace& memory;
  LoadedCode& code;
  Order& order;
  const ChosenCheckers checkers;
  // Only the bounds checker can explain what exact bounds stop.
  const bool exact_bounds = options.checks.has("bounds");
  const Feature sram_ecc = Target::parse(options.processor).sramecc;
  // No processor has both a choice of wave size and ECC.
  Decoder usual_decoder{{&processor, processor.wave_size, processor.has_sramecc()}},
      other_decoder{{&processor, kMaxLanes, false}};
  std::atomic<uint64_t> dispatches = 0;
  std::atomic<State> state = State::running;
};

// The clock of packet records and signals.
inline std::chrono::nanoseconds device_time() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace aqlet::sim
