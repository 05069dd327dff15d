// Makes a program's waiting threads sleep. HIP and others ask ROCr to spin, which is quickest beside a real GPU, but
// here takes a core from the very work that is waited for.
#include "kfd/tool/tool.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "abi/amd_queue.hpp"
#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

using Clock = std::chrono::steady_clock;
using Wait = decltype(CoreApiTable::hsa_signal_wait_relaxed_fn);

// A wait spins for as long as ROCr's own blocking one does. Then each nap adds at most an eighth to it.
constexpr std::chrono::microseconds kSpin{200}, kLongestNap{2000};

// What the table held before.
CoreApiTable g_waits;

bool holds(hsa_signal_condition_t condition, hsa_signal_value_t value, hsa_signal_value_t reference) {
  switch (condition) {
    case HSA_SIGNAL_CONDITION_EQ: return value == reference;
    case HSA_SIGNAL_CONDITION_NE: return value != reference;
    case HSA_SIGNAL_CONDITION_LT: return value < reference;
    case HSA_SIGNAL_CONDITION_GTE: return value >= reference;
  }
  return true;
}

double ticks_per_second() {
  uint64_t rate = 0;
  g_waits.hsa_system_get_info_fn(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &rate);
  return static_cast<double>(rate);
}

// It polls, because whoever asks for a spin may know that no interrupt will come.
template <Wait CoreApiTable::* Original>
hsa_signal_value_t wait_asleep(hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t reference,
                               uint64_t timeout, hsa_wait_state_t state) {
  const Wait wait = g_waits.*Original;
  const bool sleeps_anyway =
      state == HSA_WAIT_STATE_BLOCKED && pointer_to<abi::AmdSignal>(signal.handle)->event_mailbox != 0;
  if (sleeps_anyway) return wait(signal, condition, reference, timeout, state);

  static const double rate = ticks_per_second();
  const auto spin = static_cast<uint64_t>(std::chrono::duration<double>(kSpin).count() * rate);
  const Clock::time_point start = Clock::now();
  hsa_signal_value_t value = wait(signal, condition, reference, std::min(timeout, spin), state);
  while (!holds(condition, value, reference) && timeout > spin) {
    const std::chrono::duration<double> waited = Clock::now() - start;
    if (waited.count() * rate >= static_cast<double>(timeout)) break;
    std::this_thread::sleep_for(std::min<std::chrono::duration<double>>(waited / 8, kLongestNap));
    value = wait(signal, condition, reference, 0, state);
  }
  return value;
}

}  // namespace

void let_waits_sleep(HsaApiTable& table) {
  g_waits = *table.core_;
  table.core_->hsa_signal_wait_relaxed_fn = wait_asleep<&CoreApiTable::hsa_signal_wait_relaxed_fn>;
  table.core_->hsa_signal_wait_scacquire_fn = wait_asleep<&CoreApiTable::hsa_signal_wait_scacquire_fn>;
}

}  // namespace aqlet::kfd
