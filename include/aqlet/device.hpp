// An AMD GPU, or the software GPU. Device is a shared handle that any thread may use, and everything that is made from
// it keeps it open. After a fork with a device open, the child may drop handles, and calls that need a device throw
// `forked`.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "aqlet/checks.hpp"
#include "aqlet/duration.hpp"
#include "aqlet/export.h"
#include "aqlet/file.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"
#include "aqlet/queue.hpp"
#include "aqlet/target.hpp"

namespace aqlet {

namespace detail {
struct DeviceState;
}

struct DeviceInfo {
  // What opens it: "gpu:0" or "sim:gfx942".
  std::string name;
  std::string product;
  Target target;
  // True for the software GPU, also when ROCr presents it as gpu:N under `aqlet exec`.
  bool simulated = false;
  uint32_t compute_units = 0;
  uint32_t max_lds = 0;
  uint64_t memory_bytes = 0;
  // The newest that the runtime loads.
  unsigned code_object_version = 0;
  // As in "0000:03:00.0"; empty for sim:.
  std::string pci_address;
  // The library that drives it, as really loaded.
  std::string runtime_path, runtime_version;
  // The link to the host carries atomics, which printf and assert need unless they are buffered.
  bool host_atomics = true;
};

struct DeviceOptions {
  // These three apply to sim: devices only. 0 threads means one for each core.
  Checks checks = Checks::all;
  unsigned threads = 0;
  // A kernel that runs longer is stopped, and reported with the place that it had reached.
  Timeout kernel_deadline = {};

  // ROCr aborts the process on a GPU memory fault or reset unless somebody claims it. aqlet claims a reset, and a fault
  // that happens while it has unfinished work on that GPU, and throws them from the waits. Beside HIP it claims none.
  bool claim_memory_faults = true;
  // How long closing the device waits for work that is still in flight, before it abandons that work; and how long an
  // allocation waits for dropped buffers that would make room for it.
  Duration drain_timeout = std::chrono::seconds(10);
};

enum class OutputStream : uint8_t { out, err };
// Gets the text of one device printf or assert, on a thread of aqlet's, one call at a time. The wave waits meanwhile.
using OutputSink = std::function<void(OutputStream stream, std::string_view text)>;

class AQLET_API Device {
 public:
  // Takes "gpu:N" or "sim:TARGET"; by default $AQLET_DEVICE, else "gpu:0". Throws no_such_device.
  // Opening a gpu: that is open already gives the same device, with its first options. Each sim: is a new GPU.
  static Device open(std::string_view name = {}, const DeviceOptions& options = {});
  // The GPUs that the job was given: ROCR_VISIBLE_DEVICES, then HIP_VISIBLE_DEVICES or else CUDA_VISIBLE_DEVICES,
  // choose and number them as for HIP. Empty if there is no ROCr or no driver.
  static std::vector<DeviceInfo> list();

  const DeviceInfo& info() const noexcept;

  Module load(const File& file) const;
  Module load(const std::filesystem::path& path) const { return load(File::open(path)); }

  // New memory that holds zeros.
  Memory allocate_bytes(size_t size) const;
  Memory allocate_host_bytes(size_t size) const;
  template <class T>
  Buffer<T> allocate(size_t count) const {
    return Buffer<T>(allocate_bytes(detail::saturating_product(count, sizeof(T))));
  }
  template <class T>
  HostBuffer<T> allocate_host(size_t count) const {
    return HostBuffer<T>(allocate_host_bytes(detail::saturating_product(count, sizeof(T))));
  }
  template <class T>
  Buffer<T> zeros(size_t count) const {
    return allocate<T>(count);
  }

  // New device memory that spares the clearing. On a sim: device it holds 0xff, which is NaN in every float type.
  Memory uninitialised_bytes(size_t size) const;
  template <class T>
  Buffer<T> uninitialised(size_t count) const {
    return Buffer<T>(uninitialised_bytes(detail::saturating_product(count, sizeof(T))));
  }

  // New device memory that holds a copy of a vector, array or span.
  template <class Values>
  auto upload(const Values& values) const {
    using T = std::remove_cvref_t<decltype(*std::data(values))>;
    return Buffer<T>(upload_bytes(std::data(values), std::size(values) * sizeof(T)));
  }

  // Somebody else's memory, used in place: on a gpu: what a GPU can already reach, and on a sim: any writable memory of
  // the host, which kernels see at another address. `owner` is dropped, on any thread, once the last handle has gone
  // and the work before that has finished. Throws invalid_argument.
  Memory borrow(void* address, size_t size, std::shared_ptr<const void> owner = {}) const;

  Queue queue(const QueueOptions& options = {}) const;
  // Waits for all of aqlet's queues on this GPU. It throws their errors, and leaves them for each queue's own wait.
  void synchronize(Timeout timeout = {}) const;

  // Whether Memory::share_with can give this device the device memory of `owner`.
  bool can_access(const Device& owner) const;

  // Without a sink, the output of kernels goes to the process's standard output and error.
  void set_output(OutputSink sink) const;
  // Sets a sink that collects up to 16 MiB for take_output().
  void collect_output() const;
  std::string take_output() const;

  friend bool operator==(const Device&, const Device&) = default;

 private:
  friend struct detail::Access;
  explicit Device(std::shared_ptr<detail::DeviceState> state) : state_(std::move(state)) {}
  Memory upload_bytes(const void* values, size_t size) const;

  std::shared_ptr<detail::DeviceState> state_;
};

}  // namespace aqlet
