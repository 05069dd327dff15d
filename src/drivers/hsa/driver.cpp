// The driver's life, and its signals.
#include "drivers/hsa/driver.hpp"

#include <algorithm>

namespace aqlet::hsa {

using runtime::SignalHandle;

Driver::Driver(std::shared_ptr<System> system, hsa_agent_t gpu, size_t index, const DeviceOptions& options)
    : system_(std::move(system)),
      agent_(*system_, gpu, index),
      watch_(gpu, options.claim_memory_faults, nullptr),
      transfer_signals_(*this) {
  require_one_rocr();
}

Driver::~Driver() {
  if (staging_) Driver::release(staging_);
}

SignalHandle Driver::create_signal(runtime::Wakes wakes) {
  hsa_signal_t signal{};
  AQLET_HSA(hsa_amd_signal_create, 0, 0, nullptr, wakes == runtime::Wakes::yes ? 0 : HSA_AMD_SIGNAL_AMD_GPU_ONLY,
            &signal);
  return signal.handle;
}

void Driver::destroy_signal(SignalHandle signal) noexcept { api.hsa_signal_destroy({signal}); }

void Driver::store_signal(SignalHandle signal, int64_t value) noexcept {
  api.hsa_signal_store_screlease({signal}, value);
}

// A tool sees only what goes through ROCr.
void Driver::note_waited(SignalHandle signal, runtime::Watcher /*watcher*/) noexcept {
  api.hsa_signal_load_scacquire({signal});
}

// Before KFD 1.14, ROCr lets only one thread sleep on a signal, and makes the others spin. So they wait for that one.
void Driver::sleep_on_signal(SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept {
  std::unique_lock lock(sleep_mutex_);
  if (std::count(slept_on_.begin(), slept_on_.end(), signal) != 0) {
    if (runtime::value_of(signal) == seen) sleeper_left_.wait_for(lock, slice);
    return;
  }
  slept_on_.push_back(signal);
  lock.unlock();
  api.hsa_signal_wait_scacquire({signal}, HSA_SIGNAL_CONDITION_NE, seen, system_->ticks(slice), HSA_WAIT_STATE_BLOCKED);
  lock.lock();
  std::erase(slept_on_, signal);
  sleeper_left_.notify_all();
}

std::chrono::nanoseconds Driver::completion_time(SignalHandle signal) {
  hsa_amd_profiling_dispatch_time_t time{};
  AQLET_HSA(hsa_amd_profiling_get_dispatch_time, agent_.gpu, hsa_signal_t{signal}, &time);
  return system_->duration(time.end);
}

}  // namespace aqlet::hsa
