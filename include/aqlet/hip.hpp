// aqlet inside a HIP program. It uses the HIP that the process has loaded, and needs no HIP header.
//
// Every call here leaves HIP's last error and current device as they were. Drop all handles before hipDeviceReset.
#pragma once

#include <memory>
#include <span>

#include "aqlet/device.hpp"
#include "aqlet/export.h"

struct ihipGraph;
struct ihipStream_t;

namespace aqlet {

namespace detail {
class HipStream;
AQLET_API Kernel hip_kernel(const Device& device, const void* function, std::span<const ArgType> types);
}  // namespace detail

namespace hip {

// The device that HIP knows by this number, or that a stream belongs to (the current one for the null stream).
//
// Its buffers come from hipMalloc and its modules from hipModuleLoadData, so HIP can use them too, and its blocking
// transfers and synchronize() wait for HIP's streams as well. Pointers from hipMalloc are arguments as they are.
AQLET_API Device device(int ordinal);
AQLET_API Device device_of(ihipStream_t* stream);

// One of the program's own __global__ functions, as HIP has loaded it, so that it shares its device variables. The
// result is remembered, which keeps the device open until exit.
AQLET_API Kernel kernel(const Device& device, const void* function);
template <class... Parameters>
TypedKernel<void(Parameters...)> kernel(const Device& device, void (*function)(Parameters...)) {
  using Typed = TypedKernel<void(Parameters...)>;
  return Typed({}, detail::hip_kernel(device, reinterpret_cast<const void*>(function), Typed::types()));
}

// The kernels, copies and fills of a hipGraph_t, one after another. The graph may then be destroyed; the memory and the
// modules that it names must stay. Throws `unsupported`, naming the node, for anything else. Needs HIP 6 or later.
AQLET_API Recording record(const Device& device, ihipGraph* graph);

// How aqlet's own queue is ordered against a stream. `signals` relies on the layout of HIP's signal memory, and is
// used only if that checks out; `callbacks` goes through the host.
enum class Bridge : uint8_t { signals, callbacks };

struct StreamOptions {
  Bridge bridge = Bridge::signals;
  QueueOptions queue = {};
  // HIP has no status for work of aqlet's queue that has failed, so that ends the process, with the error on standard
  // error. With this set, the stream goes on without the work, and only Stream::wait tells.
  bool recover = false;
  // A batch gives an error, or HIP's result, if its stream is used while it is open. HIP 6 and later hold a created
  // stream in capture meanwhile, so no thread can make a blocking call such as hipMemcpy. On the null stream and with
  // HIP 5, the batch's launches go through HIP. Without this, a batch is always on aqlet's queue, and nothing is
  // checked.
  bool guard_batches = true;

  bool operator==(const StreamOptions&) const = default;
};

class StreamBatch;

// A shared handle that borrows a hipStream_t. Any thread may use it. Those of one stream and the same options share
// their state, which outlasts them unless `recover` is set, so a temporary one costs next to nothing.
class AQLET_API Stream {
 public:
  explicit Stream(ihipStream_t* stream, const StreamOptions& options = {});

  const Device& device() const noexcept;

  // aqlet checks and packs, and HIP launches, so stream order, graph capture and profilers work as ever. HIP chooses
  // the fences and the stack. A graph that captures the launch keeps its kernel and buffers.
  template <AnyKernel K, KernelArgument... A>
  void launch(const K& kernel, const Launch& config, const A&... args) const {
    const auto launch_views = [&](const Kernel& bound, const auto&... values) {
      launch(bound, config, detail::borrow({detail::view_of(values)...}));
    };
    detail::bind(kernel, launch_views, args...);
  }
  template <class... Parameters, KernelArgument... A>
  void launch(void (*function)(Parameters...), const Launch& config, const A&... args) const {
    launch(hip::kernel(device(), function), config, args...);
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) const {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args) const;

  // These run on a queue of aqlet's, after what the stream holds and before what follows, and the host does not wait.
  // They throw `unsupported` during graph capture.
  void submit(const Recording& recording, std::span<const Setting> settings = {}) const;
  void submit(const Recording& recording, std::initializer_list<Setting> settings) const {
    submit(recording, std::span(settings.begin(), settings.size()));
  }
  StreamBatch batch() const;

  // hipStreamSynchronize covers that work too. This also throws its findings, and with `recover` its failure.
  void wait() const;

  // The one in use.
  Bridge bridge() const;

 private:
  friend class StreamBatch;
  std::shared_ptr<detail::HipStream> state_;
};

// Launches that take one place in a stream, from the batch's making to its submit() or destruction. It belongs to the
// thread that made it. Meanwhile, that thread's other calls on the Stream are refused, and other threads' calls wait.
class AQLET_API StreamBatch {
 public:
  explicit StreamBatch(const Stream& stream);
  StreamBatch(const StreamBatch&) = delete;
  StreamBatch& operator=(const StreamBatch&) = delete;
  ~StreamBatch();

  template <AnyKernel K, KernelArgument... A>
  void launch(const K& kernel, const Launch& config, const A&... args) {
    if (queue_)
      detail::bind_and_launch(*queue_, kernel, config, detail::LaunchMode::defer_doorbell, args...);
    else
      detail::bind(
          kernel,
          [&](const Kernel& bound, const auto&... values) {
            launch(bound, config, detail::borrow({detail::view_of(values)...}));
          },
          args...);
  }
  template <class... Parameters, KernelArgument... A>
  void launch(void (*function)(Parameters...), const Launch& config, const A&... args) {
    launch(hip::kernel(stream_.device(), function), config, args...);
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args);
  // Ends the batch. Throws invalid_argument if HIP was used inside it; left to the destructor, that fails the batch.
  void submit();

 private:
  void end(bool in_destructor);

  const Stream stream_;
  // Null if the launches go through HIP, and once the batch has ended.
  detail::QuickQueue* queue_ = nullptr;
  bool is_open_ = true;
};

inline StreamBatch Stream::batch() const { return StreamBatch(*this); }

}  // namespace hip
}  // namespace aqlet
