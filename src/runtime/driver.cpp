#include "runtime/driver.hpp"

#include "support/error.hpp"

namespace aqlet::runtime {

Error out_of_memory_error(const DeviceInfo& device, MemoryKind kind, size_t size) {
  const bool on_device = kind == MemoryKind::device || kind == MemoryKind::device_kernarg;
  return make_error(Errc::out_of_memory,
                    on_device ? "cannot allocate {size} bytes on {device}, which has {available} in all; free some"
                              : "cannot allocate {size} bytes of pinned host memory for {device}; free some",
                    {{"size", size}, {"device", device.name}, {"available", device.memory_bytes}});
}

void check_slots(const DeviceInfo& device, uint32_t slots, uint32_t most) {
  if (slots > most)
    throw make_error(Errc::invalid_argument, "a queue on {device} can have at most {limit} slots, not {slots}",
                     {{"device", device.name}, {"limit", most}, {"slots", slots}});
}

}  // namespace aqlet::runtime
