// What the command needs beyond the public interface. It is not installed, and may change in any release.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/packet.hpp"
#include "aqlet/device.hpp"

namespace aqlet::testing {

// The faults that can be planted in a simulated device.
AQLET_API std::vector<std::string> faults();
// Device::open, with one of them, or with none if `fault` is empty.
AQLET_API Device open_with_fault(std::string_view name, const DeviceOptions& options, std::string_view fault);

AQLET_API uint64_t kernel_object(const Kernel& kernel);
// Publishes any 64 bytes, unchecked, and rings the doorbell.
AQLET_API void submit_packet(const Queue& queue, const abi::PacketSlot& packet);
// The hsa_queue_t that kernels get as their queue pointer.
AQLET_API uint64_t queue_address(const Queue& queue);

struct RingView {
  uint64_t slots = 0, write_index = 0, read_index = 0;
  // The slots at the read index and before the write index. A device clears the header of a packet that it has taken.
  abi::PacketSlot next{}, last{};
};
// Nothing once the queue has stopped. Any thread may call it, also while another waits.
AQLET_API std::optional<RingView> look_at_ring(const Queue& queue);
// Of a packet's completion signal or dependency.
AQLET_API int64_t signal_value(uint64_t handle);

// A signal for such packets. Use it from one thread at a time; the queues that it is given to must end first.
class AQLET_API Signal {
 public:
  Signal(const Device& device, int64_t value);

  uint64_t handle() const { return *signal_; }
  int64_t load() const;
  void store(int64_t value) const;

 private:
  Device device_;
  std::shared_ptr<const uint64_t> signal_;
};

// Memory from the kernarg pool.
AQLET_API Memory allocate_kernargs(const Device& device, size_t size);

// Hands a launch to HIP's null stream with none of aqlet's checks, so that HIP is what is tested. Throws driver_error
// if HIP refuses it, and unsupported if HIP has no way to say it.
AQLET_API void launch_unchecked_on_hip(const Device& device, const Kernel& kernel, const Launch& launch,
                                       std::span<const Arg> args);

// What object/demangle.hpp says of a kernel's symbol.
struct KernelNames {
  std::string full, brief;
  bool is_internal = false;
};
AQLET_API KernelNames kernel_names(std::string_view symbol);
AQLET_API std::string_view without_suffix(std::string_view symbol);
AQLET_API bool kernel_matches(std::string_view glob, std::string_view symbol);

// A library as it is really loaded. These throw no_such_device.
struct LibraryInfo {
  std::string path, version;
};
AQLET_API LibraryInfo rocr_library();
AQLET_API LibraryInfo hip_library();

}  // namespace aqlet::testing
