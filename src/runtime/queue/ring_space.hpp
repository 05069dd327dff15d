// Decides when there is room in a queue's two rings, and whose turn it is. The caller holds the queue's lock.
//
// Threads that wait for room stand in a line. A later one may pass only if room is left for all those before it, so a
// large request does not starve, and a full ring does not turn every launch into a hand-over between threads.
#pragma once

#include "runtime/queue/waiter.hpp"

namespace aqlet::runtime {

struct Room {
  uint64_t slots = 0, kernarg_bytes = 0, kernarg_align = 1;
};

class RingSpace {
 public:
  // A place in the line, from the first time that its submission has to wait until the end of its scope.
  class Claim {
   public:
    // An exclusive one stands in the line at once, and nobody passes it: it is for a submission in several pieces.
    Claim(RingSpace& space, bool exclusive = false);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    friend class RingSpace;
    void join();

    RingSpace& space_;
    const bool exclusive_;
    bool has_joined_ = false;
    Room room_;
    Claim* next_ = nullptr;
  };

  RingSpace(Submitter& submitter, QueueErrors& errors, Waiter& waiter, Timeout timeout)
      : submitter_(submitter), errors_(errors), waiter_(waiter), timeout_(timeout) {}

  // Whether one launch of this many bytes, aligned to a line, needs no closer look at the rings.
  bool is_ample(uint64_t bytes) const {
    const QuickQueue& state = submitter_.state;
    return state.write < state.packet_limit && state.head + bytes <= state.kernarg_limit;
  }
  // Sends the next launch through make_room().
  void look_again() { submitter_.state.packet_limit = 0; }

  // On success the kernarg ring's head is where the block starts. False only if it may not wait. Throws the queue's
  // failure, timeout, and limit_exceeded.
  bool make_room(Claim& claim, Room room, bool may_wait = true);
  void make_room(Room room);
  // Throws limit_exceeded for a block that could never fit.
  void check_kernarg_size(uint64_t bytes) const;

 private:
  bool is_turn_of(const Claim& claim, Room room);
  bool has_room(Room room, Room reserved);

  Submitter& submitter_;
  QueueErrors& errors_;
  Waiter& waiter_;
  const Timeout timeout_;
  Claim* first_ = nullptr;
};

}  // namespace aqlet::runtime
