// Writes a recording into a queue's rings. The caller holds the queue's lock.
#pragma once

#include "runtime/queue/ring_space.hpp"

namespace aqlet::detail {
class Replay;
}

namespace aqlet::runtime {

class Replayer {
 public:
  Replayer(Submitter& submitter, RingSpace& space, QueueErrors& errors, Services& services)
      : submitter_(submitter), space_(space), errors_(errors), services_(services) {}

  // A recording that is longer than half a ring goes in pieces, with no other work between them. If it may not wait,
  // it goes whole or not at all. Rings the doorbell.
  bool replay(const detail::Replay& replay, bool may_wait);
  // Has the host print what the launch that was just published leaves in the printf buffer. Two packets.
  void print_after(const detail::KernelState& kernel);

 private:
  size_t end_of_piece(const detail::Replay& replay, size_t first) const;
  uint64_t write_images(const detail::Replay& replay, size_t first, size_t end);
  void write_piece(const detail::Replay& replay, size_t first, size_t end);
  void publish_steps(const detail::Replay& replay, size_t first, size_t end, uint64_t images);

  Submitter& submitter_;
  RingSpace& space_;
  QueueErrors& errors_;
  Services& services_;
};

}  // namespace aqlet::runtime
