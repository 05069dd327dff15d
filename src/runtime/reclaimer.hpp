// Keeps what has been dropped until the work that may use it has finished. Thread-safe.
//
// Launches count no references and run no destructors. A drop asks each queue that can reach the resource how far its
// work goes, and leaves the resource here. Waits, allocations, drops and closing collect what is due; a thread does so
// meanwhile, so that memory comes back with no further call.
#pragma once

#include <cstdint>
#include <memory>

namespace aqlet::detail {
class QueueCore;
}

namespace aqlet::runtime {

using Resource = std::shared_ptr<const void>;

class Reclaimer {
 public:
  Reclaimer();
  Reclaimer(const Reclaimer&) = delete;
  Reclaimer& operator=(const Reclaimer&) = delete;
  ~Reclaimer();

  // Holds `resource` until the queue has finished the packets before `end`, or has stopped.
  void keep(const std::shared_ptr<detail::QueueCore>& queue, uint64_t end, const Resource& resource) noexcept;
  // Lets go of all that is due, on the calling thread, which holds a reference to the GPU.
  void collect() noexcept;
  // Collects, and waits for what the thread is in the middle of destroying.
  void settle() noexcept;

 private:
  // Shared with the thread, which may be the one to drop the last handle of the GPU, and with it this object.
  class Shelf;
  const std::shared_ptr<Shelf> shelf_;
};

}  // namespace aqlet::runtime
