// A finished recording, laid out for replay. Any thread may use it.
//
// A launch whose arguments never change reads them from fixed memory. The others have their images side by side in
// one block, which a replay puts into the queue's kernarg ring and patches there: patching in place would be safe only
// after the last replay had finished.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/queue/block_tag.hpp"
#include "runtime/recording/operation.hpp"
#include "runtime/services/host_steps.hpp"

namespace aqlet::detail {

// A packet up to its kernel object, which all the launches of one kernel and shape share.
struct PacketForm {
  void set_body(const plan::Shape& shape);

  uint32_t header;
  std::byte body[36];
  const QuickKernel* kernel;
};

// All that a replay reads of most launches.
struct Step {
  // An address, or an offset in the images if `in_ring` is -1.
  uint64_t kernarg;
  int32_t in_ring;
  uint32_t form;
};

// What comes before a step.
struct StepStart {
  uint64_t image = 0;
  uint32_t served = 0;
  // How many steps print, and the last step with the barrier bit.
  uint32_t prints = 0, last_barrier = 0;
};

// The places in the images of one word of the formulas, in ascending order.
struct Patches {
  uint32_t word, size;
  std::vector<uint64_t> offsets;
};

struct ChangingForm {
  uint32_t form, shape, local_bytes;
};

// What one submit works out before it takes the queue's lock. The next starts from it.
struct ReplayScratch {
  std::vector<Value> values, last_values;
  Results results;
  std::vector<PacketForm> forms;
};

struct RecordingState {
  RecordingState(std::shared_ptr<DeviceState> owner, ParameterTable table, std::vector<Operation> list,
                 std::vector<std::shared_ptr<Allocation>> kept);
  ~RecordingState();

  // These are for the steps [first, end).
  uint64_t packets_of(size_t first, size_t end) const {
    return end - first + runtime::kPacketsPerHostStep * (starts[end].prints - starts[first].prints);
  }
  std::span<const uint32_t> served_of(size_t first, size_t end) const {
    return std::span(served).subspan(starts[first].served, starts[end].served - starts[first].served);
  }

  const std::shared_ptr<DeviceState> device;
  const ParameterTable parameters;
  const std::vector<Operation> operations;
  const std::vector<std::shared_ptr<Allocation>> buffers;

  Formulas formulas;
  std::vector<PacketForm> forms;
  std::vector<ChangingForm> changing_forms;
  // One for each operation, and one more start.
  std::vector<Step> steps;
  std::vector<StepStart> starts = {{}};
  // The steps whose hidden arguments name the queue.
  std::vector<uint32_t> served;
  // The first launch with an automatic acquire. The host cannot write in the middle of a replay, so only it is widened.
  size_t first_automatic = SIZE_MAX;

  std::vector<std::byte> images;
  // At least the GPU's cache line, so that no other launch shares a line with the images.
  uint64_t image_align = 0, largest_image = 0;
  std::vector<Patches> patches;
  // Two for each step: for a piece that starts there, and for all the rest at once.
  runtime::BlockTag first_tag;
  std::shared_ptr<std::byte> fixed;

  // A submit borrows it, so that a steady replay allocates nothing. One that finds none makes its own.
  mutable std::atomic<ReplayScratch*> spare_scratch = nullptr;
};

}  // namespace aqlet::detail
