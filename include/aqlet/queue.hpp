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

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "aqlet/args.hpp"
#include "aqlet/detail/usual_launch.hpp"
#include "aqlet/event.hpp"
#include "aqlet/export.h"
#include "aqlet/launch.hpp"
#include "aqlet/memory.hpp"
#include "aqlet/module.hpp"
#include "aqlet/recording.hpp"

namespace aqlet {

namespace detail {
class QueueCore;
}

struct QueueOptions {
  // Packets in the ring: a power of two, at least 64.
  uint32_t slots = 4096;
  // Room for the arguments of launches in flight: a power of two, at least 4096. One launch may take half of it.
  uint32_t kernarg_bytes = 2 << 20;
  // Spares the GPU a read over PCIe for each launch, and costs the host a flush. Needs a large BAR.
  bool device_kernargs = false;
  // For waits that state none, and for a full ring. By default there is no limit.
  Timeout timeout = {};
};

// Of the oldest kernel that is running. Only the software GPU knows it; elsewhere both are 0.
struct Progress {
  uint64_t groups_done = 0, groups_total = 0;
};

class Batch;

class AQLET_API Queue {
 public:
  // Checks the launch, copies the arguments, and rings the doorbell. It waits only if the ring is full.
  template <KernelArgument... A>
  [[gnu::always_inline]] void launch(const Kernel& kernel, const Launch& config, const A&... args) const {
    launch_typed<sizeof...(A)>(kernel, config, {detail::view_of(args)...});
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) const {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args) const;

  // The same, but returns false instead of waiting for room.
  template <KernelArgument... A>
  [[nodiscard]] bool try_launch(const Kernel& kernel, const Launch& config, const A&... args) const {
    return try_launch(kernel, config, detail::borrow({detail::view_of(args)...}));
  }
  [[nodiscard]] bool try_launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) const {
    return try_launch(kernel, config, Args(std::span(args)));
  }
  [[nodiscard]] bool try_launch(const Kernel& kernel, const Launch& config, const Args& args) const;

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
  explicit Queue(std::shared_ptr<detail::QueueCore> state) : state_(std::move(state)) {}

  template <size_t Count>
  [[gnu::always_inline]] void launch_typed(const Kernel& kernel, const Launch& config,
                                           const std::array<detail::ArgView, Count>& args) const {
    if (detail::UsualLaunch::holds(config))
      launch_usual(kernel, {config.groups, config.block, config.lds}, args.data(), Count,
                   detail::signature_of(args.data(), std::make_index_sequence<Count>()));
    else
      launch(kernel, config, detail::borrow(args));
  }
  void launch_usual(const Kernel& kernel, const detail::UsualLaunch& config, const detail::ArgView* args, size_t count,
                    uint64_t signature) const;

  std::shared_ptr<detail::QueueCore> state_;
};

// Launches that share one doorbell. A batch holds nothing back: the device may start on them before submit().
// It belongs to one thread, and its destructor submits.
class AQLET_API Batch {
 public:
  explicit Batch(Queue queue) : queue_(std::move(queue)) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { submit(); }

  template <KernelArgument... A>
  void launch(const Kernel& kernel, const Launch& config, const A&... args) {
    launch(kernel, config, detail::borrow({detail::view_of(args)...}));
  }
  void launch(const Kernel& kernel, const Launch& config, std::initializer_list<Arg> args) {
    launch(kernel, config, Args(std::span(args)));
  }
  void launch(const Kernel& kernel, const Launch& config, const Args& args);

  // The batch can be used again afterwards.
  void submit() noexcept;

 private:
  Queue queue_;
};

inline Batch Queue::batch() const { return Batch(*this); }

}  // namespace aqlet
