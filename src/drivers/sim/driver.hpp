// The driver for sim: devices, on the software GPU.
#pragma once

#include <string_view>

#include "aqlet/device.hpp"

namespace aqlet::sim {

// `target` is what follows "sim:", and `fault` is one of Machine::faults(), or empty. Throws no_such_device.
Device open_device(std::string_view target, const DeviceOptions& options, std::string_view fault = {});

}  // namespace aqlet::sim
