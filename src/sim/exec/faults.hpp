// Defects that can be planted in a GPU, to prove that a conformance test can fail. docs/simulator.md describes them.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace aqlet::sim {

enum class Fault : uint8_t {
  none,
  dropped_dynamic_lds,
  lds_shared_between_groups,
  unchecked_lds_limit,
  stale_kernarg,
  truncated_kernarg,
  shifted_hidden_argument,
  skipped_kernarg_preload,
  ignored_barrier_bit,
  early_completion_signal,
  repeated_completion_signal,
  ignored_barrier_dependency,
  ignored_acquire_fence,
  narrowed_acquire_fence,
  ignored_barrier_release,
  dropped_partial_groups,
  swapped_group_ids,
  scratch_shared_between_waves,
  skipped_packet_at_ring_wrap,
  reset,
};

// With a kernel's symbol after it, this names Fault::reset. It is not in the list below, because no conformance test
// can outlive it.
constexpr std::string_view kResetAt = "reset-at:";

constexpr std::pair<std::string_view, Fault> kFaultNames[] = {
    {"dropped-dynamic-lds", Fault::dropped_dynamic_lds},
    {"lds-shared-between-groups", Fault::lds_shared_between_groups},
    {"unchecked-lds-limit", Fault::unchecked_lds_limit},
    {"stale-kernarg", Fault::stale_kernarg},
    {"truncated-kernarg", Fault::truncated_kernarg},
    {"shifted-hidden-argument", Fault::shifted_hidden_argument},
    {"skipped-kernarg-preload", Fault::skipped_kernarg_preload},
    {"ignored-barrier-bit", Fault::ignored_barrier_bit},
    {"early-completion-signal", Fault::early_completion_signal},
    {"repeated-completion-signal", Fault::repeated_completion_signal},
    {"ignored-barrier-dependency", Fault::ignored_barrier_dependency},
    {"ignored-acquire-fence", Fault::ignored_acquire_fence},
    {"narrowed-acquire-fence", Fault::narrowed_acquire_fence},
    {"ignored-barrier-release", Fault::ignored_barrier_release},
    {"dropped-partial-groups", Fault::dropped_partial_groups},
    {"swapped-group-ids", Fault::swapped_group_ids},
    {"scratch-shared-between-waves", Fault::scratch_shared_between_waves},
    {"skipped-packet-at-ring-wrap", Fault::skipped_packet_at_ring_wrap},
};

}  // namespace aqlet::sim
