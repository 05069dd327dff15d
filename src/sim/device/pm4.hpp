// Vendor packets that carry commands in PM4, the command processor's own language.
//
// ROCr sends them to maintain caches, which leaves nothing to do where memory is coherent. Profilers send others, whose
// results they then wait for, so those are refused by name.
#pragma once

#include <optional>

#include "abi/packet.hpp"
#include "aqlet/error.hpp"
#include "sim/memory/view.hpp"

namespace aqlet::sim {

// For a vendor packet that is no barrier. Nothing if it is complete as it stands. The view is not pinned.
std::optional<Error> find_unsupported_vendor_work(const abi::PacketSlot& slot, MemoryView& memory);

}  // namespace aqlet::sim
