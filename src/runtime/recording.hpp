// A finished recording, laid out for replay. Immutable.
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
#include "runtime/queue_core.hpp"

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

// Where in the images, the patches and the special launches a step starts.
struct StepStart {
  uint64_t image = 0;
  uint32_t patch = 0, special = 0;
};

struct Patch {
  uint64_t offset;
  uint32_t parameter, size;
};

// A launch whose shape is a parameter, or whose hidden arguments name the queue.
struct SpecialStep {
  size_t step;
  Launch launch;
  LaunchParameters parameters;
  // What its __local blocks add.
  uint32_t local_bytes;

  bool changes_shape() const { return parameters.groups || parameters.items || parameters.lds; }
};

struct ParameterRecord {
  std::string name;
  ParameterValue initial;
  // Holds the initial value if it is too large for an Arg to hold.
  std::unique_ptr<std::byte[]> bytes = {};
  // The argument with the strongest divisibility promise, which each new value must keep.
  const plan::KernelPlan* strictest_kernel = nullptr;
  size_t strictest_argument = 0;
  uint64_t low_bits = 0;
};

struct RecordingState {
  ~RecordingState() {
    if (fixed) runtime::release_after_work(std::move(fixed));
  }

  // Throws invalid_argument.
  uint32_t index_of(const std::variant<Parameter, std::string_view>& parameter) const;

  uint32_t id = 0;
  std::shared_ptr<DeviceState> device;
  std::vector<ParameterRecord> parameters;
  std::map<std::string, uint32_t, std::less<>> by_name;

  std::vector<Step> steps;
  // One more than there are steps.
  std::vector<StepStart> starts = {{}};
  std::vector<std::byte> images;
  uint64_t image_align = 64, largest_image = 0;
  std::vector<Patch> patches;
  std::vector<SpecialStep> specials;
  bool uses_hostcall = false;
  // The first launch with an automatic acquire. The host cannot write in the middle of a replay, so only it is widened.
  size_t first_automatic = SIZE_MAX;

  std::shared_ptr<std::byte> fixed;
  std::vector<Kernel> kernels;
  std::vector<Memory> buffers;
};

// The launch with its parameters' values in place. `value_of` takes a parameter's index.
template <class ValueOf>
Launch with_parameters(Launch launch, const LaunchParameters& parameters, ValueOf&& value_of) {
  if (parameters.groups) launch.groups = std::get<Dim3>(value_of(parameters.groups->index).get());
  if (parameters.items) launch.items = std::get<Dim3>(value_of(parameters.items->index).get());
  if (parameters.lds) launch.lds = std::get<DynamicLds>(value_of(parameters.lds->index).get());
  return launch;
}

}  // namespace aqlet::detail
