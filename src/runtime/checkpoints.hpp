// How a queue learns what has finished.
//
// A checkpoint is a barrier packet that takes one from the queue's long-lived signal. It has the barrier bit, so when
// it completes everything before it has too, and its slots, kernargs and kept resources can be reused. The read index
// cannot tell that. Not thread-safe: the queue's lock covers it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/context.hpp"

namespace aqlet::runtime {

using Kept = std::vector<std::shared_ptr<const void>>;

struct RingPositions {
  uint64_t packet = 0, kernarg = 0;
};

// A signal of another queue that a barrier packet of this one waits for.
struct Dependency {
  OneShot signal;
  std::shared_ptr<const Health> source;
};

// A copy engine starts when this queue fires `ready`, and the queue goes on when the engine fires `done`.
struct Copy {
  OneShot ready, done;
};

class Checkpoints {
 public:
  struct Record {
    RingPositions end;
    Kept kept;
    std::vector<Dependency> dependencies;
    std::vector<Copy> copies;
  };

  explicit Checkpoints(Context& context);

  SignalHandle signal() const { return *signal_; }
  // They count from 1. The signal holds value_after(n) once checkpoint n has completed.
  uint64_t issued() const { return retired_count_ + count_; }
  uint64_t retired_count() const { return retired_count_; }
  static int64_t value_after(uint64_t number) { return kStart - static_cast<int64_t>(number); }
  uint64_t completed() const { return static_cast<uint64_t>(kStart - driver_.load_signal(*signal_)); }

  // Everything before these is covered by an issued, and by a completed, checkpoint.
  RingPositions covered() const { return count_ ? records_[index_of(count_ - 1)].end : retired_; }
  RingPositions retired() const { return retired_; }

  Record& add(RingPositions end);
  // Null if none is outstanding.
  Record* newest() { return count_ ? &records_[index_of(count_ - 1)] : nullptr; }
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (size_t i = 0; i < count_; ++i) visit(records_[index_of(i)]);
  }

  // Returns what the records up to that number kept, to be dropped outside the lock.
  Kept retire(uint64_t up_to);
  // With nothing in flight, the kernarg ring may start again anywhere.
  void move_idle_kernarg(uint64_t position) { retired_.kernarg = position; }

 private:
  static constexpr int64_t kStart = int64_t{1} << 62;

  size_t index_of(size_t age) const { return (first_ + age) % records_.size(); }

  Driver& driver_;
  OneShot signal_;
  // A circular buffer, so that steady launching allocates nothing.
  std::vector<Record> records_;
  size_t first_ = 0, count_ = 0;
  uint64_t retired_count_ = 0;
  RingPositions retired_;
};

}  // namespace aqlet::runtime
