// One launch of a recording, as it was given. A plain value.
#pragma once

#include <vector>

#include "runtime/kernel_state.hpp"
#include "runtime/recording/formulas.hpp"
#include "runtime/recording/overlap.hpp"
#include "support/access.hpp"

namespace aqlet::detail {

struct Operation {
  const KernelState& state() const { return *Access::state(kernel); }

  Kernel kernel;
  // In a recording, its barrier bit is the derived one.
  Launch launch;
  LaunchParameters parameters;
  std::vector<Operand> args;
  // For a copy, whose first two arguments must lie this many bytes apart.
  uint64_t copied = 0;
  Accesses accesses = {};
};

// A launch with the initial values.
struct Draft {
  struct Patch {
    uint32_t offset, size, word;
  };

  // All of its kernargs but the queue's values.
  std::vector<std::byte> block;
  std::vector<Patch> patches;
  plan::Shape shape;
  // Set if the shape can change. __local blocks then add `local_bytes` to it.
  std::optional<uint32_t> shape_formula;
  uint32_t local_bytes;
};

// Adds what can change to `formulas`. Throws what a launch would.
Draft draft_of(const Operation& operation, Formulas& formulas);

}  // namespace aqlet::detail
