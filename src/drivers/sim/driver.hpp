// The driver for sim: devices, on the software GPU.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/driver.hpp"

namespace aqlet::sim {

// `fault` is one of Machine::faults(), or empty. Throws no_such_device.
std::unique_ptr<runtime::Driver> open_driver(const Target& target, const DeviceOptions& options,
                                             std::string_view fault = {});

}  // namespace aqlet::sim
