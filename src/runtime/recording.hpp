// A finished recording, laid out for replay. Any thread may use it.
//
// A launch whose arguments never change reads them from fixed memory. The others have their images side by side in
// one block, which each replay copies into the queue's kernarg ring and patches there: patching in place would be safe
// only after the last replay had finished.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "aqlet/recording.hpp"
#include "plan/promises.hpp"
#include "plan/shape.hpp"
#include "runtime/kernel_state.hpp"
#include "runtime/services/host_steps.hpp"
#include "support/access.hpp"

namespace aqlet::detail {

// One cache line for each launch, which is all that a replay reads of most.
struct alignas(64) Step {
  uint32_t header;
  // From the work-group size to the kernel object.
  std::byte body[36];
  // An address, or an offset in the images if `in_ring` is all ones.
  uint64_t kernarg, in_ring;
  const plan::KernelPlan* plan;
};

// What comes before a step.
struct StepStart {
  uint64_t image = 0;
  uint32_t patch = 0, special = 0;
  // How many steps print, and the last step with the barrier bit.
  uint32_t prints = 0, last_barrier = 0;
};

struct Patch {
  uint64_t offset;
  uint32_t parameter, size;
};

// A launch whose shape is a parameter, or whose hidden arguments name the queue.
struct SpecialStep {
  size_t step;
  const KernelState* kernel;
  Launch launch;
  LaunchParameters parameters;
  // What its __local blocks add.
  uint32_t local_bytes;

  bool changes_shape() const { return parameters.groups || parameters.items || parameters.lds; }
};

// A ParameterValue that borrows.
using Value = std::variant<ArgView, Dim3, DynamicLds>;

inline Value value_of(const ParameterValue& value) {
  const auto& held = Access::state(value);
  if (const Arg* arg = std::get_if<Arg>(&held)) return view_of(*arg);
  if (const Dim3* grid = std::get_if<Dim3>(&held)) return *grid;
  return *std::get_if<DynamicLds>(&held);
}

struct ParameterRecord {
  std::string name;
  ParameterValue initial;
  // What each new value must keep, and the arguments that added to that.
  plan::Promises promises = {};
  std::vector<std::pair<const plan::KernelPlan*, size_t>> promising = {};
};

// What one submit works out before it takes the queue's lock.
struct ReplayScratch {
  std::vector<Value> values;
  std::vector<plan::Shape> shapes;
};

struct RecordingState {
  ~RecordingState() {
    delete spare_scratch.load();
    if (fixed) device->context->release_after_work(std::move(fixed));
  }

  bool is_own(ParameterId parameter) const { return parameter.recording == id && parameter.index < parameters.size(); }
  const KernelState& first_kernel() const { return *Access::state(kernels.front()); }
  // These are for the steps [first, end).
  uint64_t packets_of(size_t first, size_t end) const {
    return end - first + runtime::kPacketsPerHostStep * (starts[end].prints - starts[first].prints);
  }
  std::span<const SpecialStep> specials_of(size_t first, size_t end) const {
    return std::span(specials).subspan(starts[first].special, starts[end].special - starts[first].special);
  }

  // Throws invalid_argument.
  uint32_t index_of(const std::variant<Parameter, std::string_view>& parameter) const;

  uint32_t id = 0;
  std::shared_ptr<DeviceState> device;
  std::vector<ParameterRecord> parameters;
  // They borrow from the parameters.
  std::vector<Value> initial_values;
  std::map<std::string, uint32_t, std::less<>> by_name;

  std::vector<Step> steps;
  // One more than there are steps.
  std::vector<StepStart> starts = {{}};
  std::vector<std::byte> images;
  // At least the GPU's cache line, so that no other launch shares a line with the images.
  uint64_t image_align = 0, largest_image = 0;
  std::vector<Patch> patches;
  std::vector<SpecialStep> specials;
  // The first launch with an automatic acquire. The host cannot write in the middle of a replay, so only it is widened.
  size_t first_automatic = SIZE_MAX;

  std::shared_ptr<std::byte> fixed;
  std::vector<Kernel> kernels;
  std::vector<std::shared_ptr<Allocation>> buffers;

  // A submit borrows it, so that a steady replay allocates nothing. One that finds none makes its own.
  mutable std::atomic<ReplayScratch*> spare_scratch = nullptr;
};

inline uint32_t index_of(Parameter parameter) { return Access::state(parameter).index; }

// The launch with its parameters' values in place.
inline Launch with_parameters(Launch launch, const LaunchParameters& parameters, std::span<const Value> values) {
  if (parameters.groups) launch.groups = std::get<Dim3>(values[index_of(*parameters.groups)]);
  if (parameters.items) launch.items = std::get<Dim3>(values[index_of(*parameters.items)]);
  if (parameters.lds) launch.lds = std::get<DynamicLds>(values[index_of(*parameters.lds)]);
  return launch;
}

}  // namespace aqlet::detail
