#include "testing/testing.hpp"

#include "abi/device_name.hpp"
#include "drivers/hsa/api.hpp"
#include "drivers/sim/driver.hpp"
#include "drivers/sim/system.hpp"
#include "object/demangle.hpp"
#include "object/name_index.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue_core.hpp"
#include "support/access.hpp"
#include "support/error.hpp"

namespace aqlet::testing {

using detail::Access;

std::vector<std::string> faults() { return runtime::shared_instance<sim::System>()->machine().faults(); }

Device open_with_fault(std::string_view name, const DeviceOptions& options, std::string_view fault) {
  if (fault.empty()) return Device::open(name, options);
  if (const auto target = abi::simulated_part(name)) return sim::open_device(*target, options, fault);
  throw make_error(Errc::invalid_argument, "faults can be planted only in a sim: device, not in {device}",
                   {{"device", name}});
}

LibraryInfo rocr_library() { return {hsa::library().path(), hsa::library_version()}; }

KernelNames kernel_names(std::string_view symbol) {
  auto [full, brief] = object::spellings_of(symbol);
  return {std::move(full), std::move(brief), object::has_internal_linkage(symbol)};
}
std::string_view without_suffix(std::string_view symbol) { return object::without_suffix(symbol); }
bool kernel_matches(std::string_view glob, std::string_view symbol) { return object::kernel_matches(glob, symbol); }

uint64_t kernel_object(const Kernel& kernel) { return Access::state(kernel)->kernel_object; }
void submit_packet(const Queue& queue, const abi::PacketSlot& packet) { Access::state(queue)->submit_raw(packet); }
uint64_t queue_address(const Queue& queue) { return Access::state(queue)->record_address(); }

std::optional<RingView> look_at_ring(const Queue& queue) {
  std::optional<RingView> view;
  Access::state(queue)->look_at_ring([&](const runtime::PacketRing& ring) {
    const auto copy = [&](uint64_t index) {
      auto& slot = ring.slot<abi::PacketSlot>(index);
      abi::PacketSlot packet{std::atomic_ref(slot.header_and_setup).load(), {}};
      std::memcpy(packet.body, slot.body, sizeof packet.body);
      return packet;
    };
    const uint64_t read = ring.read_index(), write = ring.write_index();
    view = {ring.size(), write, read, copy(read), copy(write - 1)};
  });
  return view;
}

int64_t signal_value(uint64_t handle) { return runtime::value_of(handle); }

Signal::Signal(const Device& device, int64_t value)
    : device_(device), signal_(Access::state(device)->context->take_signal(value, runtime::Wakes::yes)) {}
int64_t Signal::load() const {
  const int64_t value = runtime::value_of(*signal_);
  Access::state(device_)->context->driver->note_waited(*signal_, runtime::Watcher::program);
  return value;
}
void Signal::store(int64_t value) const { Access::state(device_)->context->driver->store_signal(*signal_, value); }

Memory allocate_kernargs(const Device& device, size_t size) {
  const auto& state = Access::state(device);
  return runtime::make_memory(state, runtime::allocate(state->context, runtime::MemoryKind::kernarg, size), size,
                              detail::Allocation::Place::host);
}

}  // namespace aqlet::testing
