// Launches that HIP makes for aqlet. Thread-safe.
#pragma once

#include <string_view>

#include "driver.hpp"
#include "plan/shape.hpp"
#include "runtime/kernel_state.hpp"

namespace aqlet::hip {

// What HIP's launch calls have no way to say, or what this release of HIP would get wrong. Empty if there is nothing.
std::string_view obstacle_to(const detail::KernelState& kernel, const Launch& config, const plan::Shape& shape);
// The same without HIP 5.2's crash on a highly aligned argument, which the conformance suite is meant to find.
std::string_view obstacle_to_testing(const detail::KernelState& kernel, const Launch& config, const plan::Shape& shape);
// Throws an obstacle as `unsupported`.
void refuse_obstacle(const detail::KernelState& kernel, std::string_view obstacle);

// Call it inside on_stream(), for a launch with no obstacle. `values` has the address of each argument.
void launch_through_hip(StreamHandle stream, const detail::KernelState& kernel, const plan::Shape& shape,
                        void** values);

}  // namespace aqlet::hip
