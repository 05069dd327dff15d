// Tells the software GPU what the host does with its signals, which is how a host's wait orders later launches.
#include "kfd/tool/tool.hpp"

#include "support/bits.hpp"

namespace aqlet::kfd {
namespace {

// The machine lasts as long as the process.
sim::Machine* g_machine = nullptr;
// ROCr's own functions.
CoreApiTable g_core;
AmdExtTable g_amd, g_later;

template <auto Function>
hsa_signal_value_t load(hsa_signal_t signal) {
  const hsa_signal_value_t value = (g_core.*Function)(signal);
  g_machine->note_signal_seen(signal.handle, value);
  return value;
}

template <auto Function>
hsa_signal_value_t wait(hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t reference,
                        uint64_t timeout, hsa_wait_state_t state) {
  const hsa_signal_value_t value = (g_core.*Function)(signal, condition, reference, timeout, state);
  g_machine->note_signal_seen(signal.handle, value);
  return value;
}

template <auto Function>
void store(hsa_signal_t signal, hsa_signal_value_t value) {
  // A doorbell is a signal too, and is rung for each launch.
  if (pointer_to<abi::AmdSignal>(signal.handle)->kind == abi::AmdSignal::kUser)
    g_machine->note_signal_store(signal.handle, value);
  (g_core.*Function)(signal, value);
}

hsa_status_t follow(hsa_status_t status, const hsa_signal_t* signal, hsa_signal_value_t value) {
  if (status == HSA_STATUS_SUCCESS) g_machine->follow_signal(signal->handle, value);
  return status;
}

struct Handler {
  hsa_signal_t signal;
  hsa_amd_signal_handler function;
  void* argument;
};

bool handle(hsa_signal_value_t value, void* argument) {
  auto* const handler = static_cast<Handler*>(argument);
  g_machine->note_signal_seen(handler->signal.handle, value);
  if (handler->function(value, handler->argument)) return true;
  delete handler;
  return false;
}

hsa_status_t add_handler(hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t reference,
                         hsa_amd_signal_handler function, void* argument) {
  auto* const handler = new Handler{signal, function, argument};
  const hsa_status_t status =
      g_amd.hsa_amd_signal_async_handler_fn(signal, condition, reference, function ? handle : nullptr, handler);
  if (status != HSA_STATUS_SUCCESS) delete handler;
  return status;
}

uint32_t wait_for_any(uint32_t count, hsa_signal_t* signals, hsa_signal_condition_t* conditions,
                      hsa_signal_value_t* references, uint64_t timeout, hsa_wait_state_t state,
                      hsa_signal_value_t* value) {
  const uint32_t index =
      g_amd.hsa_amd_signal_wait_any_fn(count, signals, conditions, references, timeout, state, value);
  if (index < count) load<&CoreApiTable::hsa_signal_load_scacquire_fn>(signals[index]);
  return index;
}

}  // namespace

void watch_signals(HsaApiTable& table, sim::Machine& machine) {
  using Core = CoreApiTable;
  Core& core = *table.core_;
  AmdExtTable& amd = *table.amd_ext_;
  AmdExtTable& later = later_extensions(table);
  g_machine = &machine;
  g_core = core;
  g_amd = amd;
  g_later = later;

  core.hsa_signal_create_fn = [](hsa_signal_value_t value, uint32_t count, const hsa_agent_t* agents,
                                 hsa_signal_t* signal) {
    return follow(g_core.hsa_signal_create_fn(value, count, agents, signal), signal, value);
  };
  later.hsa_amd_signal_create_fn = [](hsa_signal_value_t value, uint32_t count, const hsa_agent_t* agents,
                                      uint64_t attributes, hsa_signal_t* signal) {
    return follow(g_later.hsa_amd_signal_create_fn(value, count, agents, attributes, signal), signal, value);
  };
  core.hsa_signal_destroy_fn = [](hsa_signal_t signal) {
    g_machine->forget_signal(signal.handle);
    return g_core.hsa_signal_destroy_fn(signal);
  };
  // From here on the program may read these signals unseen.
  core.hsa_signal_group_create_fn = [](uint32_t count, const hsa_signal_t* signals, uint32_t agent_count,
                                       const hsa_agent_t* agents, hsa_signal_group_t* group) {
    for (uint32_t i = 0; signals && i < count; ++i) g_machine->forget_signal(signals[i].handle);
    return g_core.hsa_signal_group_create_fn(count, signals, agent_count, agents, group);
  };
  later.hsa_amd_signal_value_pointer_fn = [](hsa_signal_t signal, volatile hsa_signal_value_t** value) {
    g_machine->forget_signal(signal.handle);
    return g_later.hsa_amd_signal_value_pointer_fn(signal, value);
  };
  later.hsa_amd_ipc_signal_create_fn = [](hsa_signal_t signal, hsa_amd_ipc_signal_t* handle) {
    g_machine->forget_signal(signal.handle);
    return g_later.hsa_amd_ipc_signal_create_fn(signal, handle);
  };

  core.hsa_signal_load_relaxed_fn = load<&Core::hsa_signal_load_relaxed_fn>;
  core.hsa_signal_load_scacquire_fn = load<&Core::hsa_signal_load_scacquire_fn>;
  core.hsa_signal_wait_relaxed_fn = wait<&Core::hsa_signal_wait_relaxed_fn>;
  core.hsa_signal_wait_scacquire_fn = wait<&Core::hsa_signal_wait_scacquire_fn>;
  core.hsa_signal_store_relaxed_fn = store<&Core::hsa_signal_store_relaxed_fn>;
  core.hsa_signal_store_screlease_fn = store<&Core::hsa_signal_store_screlease_fn>;
  core.hsa_signal_silent_store_relaxed_fn = store<&Core::hsa_signal_silent_store_relaxed_fn>;
  core.hsa_signal_silent_store_screlease_fn = store<&Core::hsa_signal_silent_store_screlease_fn>;
  amd.hsa_amd_signal_async_handler_fn = add_handler;
  amd.hsa_amd_signal_wait_any_fn = wait_for_any;
}

}  // namespace aqlet::kfd
