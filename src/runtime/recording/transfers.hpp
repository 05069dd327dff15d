// Copies and fills as launches of aqlet's own kernels. A copy engine would need the host to start it, while the queue
// stood still. Any thread may call these.
#pragma once

#include "runtime/recording/operation.hpp"

namespace aqlet::detail {

// The last arguments are those of Recorder::copy and Recorder::fill_with.
Operation copy_operation(const std::shared_ptr<DeviceState>& device, Operand destination, Operand source,
                         std::optional<uint64_t> size);
Operation fill_operation(const std::shared_ptr<DeviceState>& device, Operand destination,
                         std::span<const std::byte> pattern, std::optional<uint64_t> size);

}  // namespace aqlet::detail
