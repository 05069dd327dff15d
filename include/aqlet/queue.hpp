// An AQL queue. Work on it runs in order, unless a launch drops its barrier bit.
//
// Queue is a shared handle, and any number of threads may use one at once. Dropping the last handle does not wait: the
// work goes on, and the device's synchronize() and blocking transfers still wait for it.
//
// A launch that is refused throws and submits nothing. What goes wrong later is thrown by a wait. A finding about LDS
// leaves the queue usable; after a fault, a trap or a bad packet every further call throws. Transfers and synchronize()
// throw these errors too, until the queue's own wait, idle() or abort() has acknowledged them.
//
// Waits, mark(), after() and copy() are barriers: a later launch starts after them, even without its barrier bit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "aqlet/args.hpp"
#include "aqlet/detail/launch_on.hpp"
#include "aqlet/event.hpp"
#include "aqlet/export.h"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"
#include "aqlet/recording.hpp"

namespace aqlet {

struct QueueOptions {
  // Packets in the ring: a power of two, at least 64.
  uint32_t slots = 4096;
  // Room for the arguments of launches in flight: a power of two, at least 4096. One launch may take half of it.
  uint32_t kernarg_bytes = 2 << 20;
  // Spares the GPU a read over PCIe for each launch, and costs the host a flush for each doorbell. Needs a large BAR.
  // By default it is on where HIP has it on: for gfx942 and gfx950, or as HIP_FORCE_DEV_KERNARG says.
  std::optional<bool> device_kernargs = {};
  // For waits that state none, and for a full ring. By default there is no limit.
  Timeout timeout = {};

  bool operator==(const QueueOptions&) const = default;
};

// Of the oldest kernel that is running. Only the software GPU knows it; elsewhere both are 0.
struct Progress {
  uint64_t groups_done = 0, groups_total = 0;
};

class Batch;

class AQLET_API Queue {
 public:
  // Checks the launch, copies the arguments, and rings the doorbell. It waits only if the ring is full.
  template <AnyKernel K, KernelArgument... A>
  [[gnu::always_inline]] void launch(const K& kernel, const Launch& config, const A&... args) const {
    detail::bind_and_launch(*quick_, kernel, config, detail::LaunchMode::ring, args...);
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) const {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args) const {
    detail::launch_any(*quick_, kernel, config, args, detail::LaunchMode::ring);
  }

  // The same, but returns false instead of waiting for room.
  template <AnyKernel K, KernelArgument... A>
  [[nodiscard, gnu::always_inline]] bool try_launch(const K& kernel, const Launch& config, const A&... args) const {
    return detail::bind_and_launch(*quick_, kernel, config, detail::LaunchMode::no_wait, args...);
  }
  [[nodiscard]] bool try_launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) const {
    return try_launch(kernel, config, Args(std::span(args)));
  }
  [[nodiscard]] bool try_launch(const Kernel& kernel, const Launch& config, const Args& args) const {
    return detail::launch_any(*quick_, kernel, config, args, detail::LaunchMode::no_wait);
  }

  Batch batch() const;

  // Checks the settings, then replays. A recording that is longer than the ring goes in pieces, waiting for room, with
  // no other work between them.
  void submit(const Recording& recording, std::span<const Setting> settings = {}) const;
  void submit(const Recording& recording, std::initializer_list<Setting> settings) const {
    submit(recording, std::span(settings.begin(), settings.size()));
  }
  // Submits all of it, or nothing and returns false. Throws limit_exceeded for a recording that could never fit.
  [[nodiscard]] bool try_submit(const Recording& recording, std::span<const Setting> settings = {}) const;
  [[nodiscard]] bool try_submit(const Recording& recording, std::initializer_list<Setting> settings) const {
    return try_submit(recording, std::span(settings.begin(), settings.size()));
  }

  // Copies in queue order, without waiting. The sizes must be equal, and the device must be able to reach both.
  void copy(const Memory& destination, const Memory& source) const;

  // An event that is ready when all the work submitted so far has finished.
  Event mark() const;
  // Later work on this queue starts after the event, which may be from another queue or device. The host does not wait.
  void after(const Event& event) const;

  // Waits for the work submitted so far. A timeout throws, and leaves the work running and the queue usable.
  void wait(Timeout timeout = {}) const;
  // Returns false where wait() would throw `timeout`, for a caller that waits in short steps and has not given up.
  [[nodiscard]] bool wait_for(Duration limit) const;
  // Whether all the work has finished. If so, it throws what a wait would.
  bool idle() const;
  Progress progress() const;

  // Stops the queue for good and abandons its work, such as a kernel that never ends.
  void abort() const;

 private:
  friend struct detail::Access;
  friend class Batch;
  explicit Queue(std::shared_ptr<detail::QueueCore> state);

  std::shared_ptr<detail::QueueCore> state_;
  detail::QuickQueue* quick_;
};

// Launches that share one doorbell, and one flush of device_kernargs. The device may start on them before submit().
// It belongs to one thread, and its destructor submits.
class AQLET_API Batch {
 public:
  explicit Batch(Queue queue) : state_(std::move(queue)) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { submit(); }

  template <AnyKernel K, KernelArgument... A>
  [[gnu::always_inline]] void launch(const K& kernel, const Launch& config, const A&... args) {
    detail::bind_and_launch(*state_.quick_, kernel, config, detail::LaunchMode::defer_doorbell, args...);
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args) {
    detail::launch_any(*state_.quick_, kernel, config, args, detail::LaunchMode::defer_doorbell);
  }

  // The batch can be used again afterwards.
  void submit() noexcept;

 private:
  friend struct detail::Access;
  Queue state_;
};

inline Batch Queue::batch() const { return Batch(*this); }

}  // namespace aqlet
