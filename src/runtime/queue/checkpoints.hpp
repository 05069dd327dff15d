// How a queue learns what has finished. Not thread-safe: the queue's lock covers it.
//
// The read index cannot tell that, and a barrier packet that asked would stop later launches from overlapping earlier
// ones. So packets count themselves: each takes one from a counter signal, which raises no interrupt. Packets may
// finish in any order, so a count says how many have and not which. The packets between two checkpoints, a span,
// therefore have a counter to themselves, and have all finished when it has counted them all.
//
// A packet with the barrier bit and a signal of its own is a checkpoint too, for everything before it.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/context.hpp"
#include "runtime/queue/rings.hpp"

namespace aqlet::runtime {

// Where counters start. They are never reset, so a thread that sleeps on a reused one still sees its value reached.
constexpr int64_t kCounterStart = int64_t{1} << 62;

class Checkpoints {
 public:
  // `counter` is kept equal to counter().
  Checkpoints(Context& context, SignalHandle& counter);

  // The completion signal of the next packet.
  SignalHandle counter() const { return open_.signal; }
  // Says that `count` packets of the open span have none. A later one with the barrier bit must count for them.
  void skip(uint64_t count) { open_.value += static_cast<int64_t>(count); }

  // Allocates enough that close_span() and add() work several times. Launches never call it.
  void reserve();
  // Ends the open span at `now`. Does nothing if no counter is free, and the span then only grows.
  void close_span(RingPositions now) noexcept;
  // For the packet just before `now`, which has the barrier bit and reaches `milestone` in place of counting.
  // Without a free record, that packet alone counts as finished as soon as the span has.
  void add(RingPositions now, Milestone milestone) noexcept;

  // These bring retired() up to date, in this order. `now` is where the rings stand.
  void retire_closed() noexcept;
  void retire_open(RingPositions now) noexcept;
  // For a caller that has seen the milestone of the packet before `end`.
  void retire_up_to(uint64_t end) noexcept;
  // The next milestone that will move retired().
  Milestone next(RingPositions now) const { return count_ ? records_[first_].milestone : open_milestone(now); }

  // Everything before the first is in a checkpoint, and everything before the second has finished.
  RingPositions covered() const { return count_ ? records_[index_of(count_ - 1)].end : retired_; }
  RingPositions retired() const { return retired_; }
  // With nothing in flight, the kernarg ring may start again anywhere.
  void move_idle_kernarg(uint64_t position) { retired_.kernarg = position; }

 private:
  struct Record {
    RingPositions end;
    Milestone milestone;
    // The signal is a counter, which is free again when the record retires.
    bool is_span;
  };

  size_t index_of(size_t age) const { return (first_ + age) % records_.size(); }
  Milestone open_milestone(RingPositions now) const {
    return {open_.signal, open_.value - static_cast<int64_t>(now.packet - open_start_)};
  }
  void open_span() noexcept;
  void retire_first() noexcept;

  Context& context_;
  SignalHandle& counter_;
  std::vector<SharedSignal> counters_;
  // With the value that each holds.
  std::vector<Milestone> free_;
  // The open span's counter, with the value that it would hold if none of the span's packets had finished.
  Milestone open_;
  uint64_t open_start_ = 0;

  // A circular buffer, so that launching allocates nothing.
  std::vector<Record> records_;
  size_t first_ = 0, count_ = 0;
  RingPositions retired_;
};

}  // namespace aqlet::runtime
