// One open device, in two layers. Thread-safe.
//
// Context is what queues and resources hold. DeviceState is what the user's handles hold: when the last of those goes,
// it closes the device, and so ends the queues and resources that still hold the Context.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/driver.hpp"
#include "runtime/gpu.hpp"
#include "runtime/process.hpp"
#include "runtime/services/output.hpp"

namespace aqlet::runtime {

class Context : public std::enable_shared_from_this<Context> {
  const InUse in_use_;

 public:
  Context(std::unique_ptr<Driver> device_driver, const DeviceOptions& device_options);
  ~Context();

  SharedSignal take_signal(int64_t value, Wakes wakes) { return signals_.take(shared_from_this(), value, wakes); }
  // For what only this device's kernels can reach.
  void release_after_work(Resource resource) const noexcept {
    runtime::release_after_work({&gpu, 1}, std::move(resource));
  }

  const std::unique_ptr<Driver> driver;
  const DeviceOptions options;
  const std::shared_ptr<Gpu> gpu;
  // The unit in which kernarg blocks are aligned and padded.
  const uint32_t kernarg_line;
  // Every automatic acquire has system scope, whatever the host has written.
  const bool always_acquires_system;
  Output output;

 private:
  SignalPool signals_;
};

// Throws invalid_argument if `what` cannot pass between the two, as between a real GPU and a simulated one.
void require_same_system(const Context& one, const Context& other, std::string_view what);

// Memory from a driver, released when the last holder lets go.
std::shared_ptr<std::byte> allocate(const std::shared_ptr<Context>& context, MemoryKind kind, size_t size,
                                    Contents contents = Contents::undefined);

Device make_device(std::unique_ptr<Driver> driver, const DeviceOptions& options);
// The device that is open under `key`, else the one that `open` makes.
Device open_once(const std::string& key, const std::function<Device()>& open);

}  // namespace aqlet::runtime

namespace aqlet::detail {

class ModuleState;

struct DeviceState {
  explicit DeviceState(std::shared_ptr<runtime::Context> device_context) : context(std::move(device_context)) {}
  ~DeviceState();

  const std::shared_ptr<runtime::Context> context;
  // The kernels of recorded copies and fills. Weak, because a module keeps its device.
  std::mutex transfers_mutex;
  std::weak_ptr<ModuleState> transfers;
};

}  // namespace aqlet::detail
