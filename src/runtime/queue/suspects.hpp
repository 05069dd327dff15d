// Hardware does not say which kernel failed, so errors list the kernels that were in flight.
#pragma once

#include <span>
#include <string>

#include "aqlet/device.hpp"
#include "aqlet/error.hpp"
#include "plan/kernel_plan.hpp"

namespace aqlet::runtime {

// Adds the kernels, which are in the order of submission, and any service that they declare and cannot have.
Error name_suspects(const Error& error, std::span<const plan::KernelPlan* const> in_flight, const DeviceInfo& device);

}  // namespace aqlet::runtime
