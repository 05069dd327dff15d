// Finds out whether one queue has failed, and words its errors. The caller holds the queue's lock.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/health.hpp"
#include "runtime/queue/lock.hpp"
#include "runtime/queue/submitter.hpp"

namespace aqlet::runtime {

// A signal that a packet of this queue uses.
struct SignalUse {
  // Of the packet.
  uint64_t index;
  SharedSignal signal;
  // Set if the packet waits for another queue to fire the signal. Weak, since two queues may wait for each other.
  std::weak_ptr<detail::QueueCore> source = {};
  std::shared_ptr<const Health> source_health = {};
};

class QueueErrors {
 public:
  QueueErrors(QuickLock& lock, Health& health, Submitter& submitter, Services& services, const DeviceInfo& device)
      : lock_(lock), health_(health), submitter_(submitter), services_(services), device_(device) {}

  // Keeps the signal until its packet has finished. In the order of the packets.
  void add(SignalUse use) { uses_.push_back(std::move(use)); }
  // Returns the uses that have finished, to be dropped outside the lock.
  std::vector<SignalUse> take_finished();

  // Learns what has finished, after naming the kernels that were in flight in any new error.
  void retire();
  // Retires, and fails the queue if it stands at an event that will never fire. Lets go of the lock meanwhile.
  void update();
  // For a queue that has stopped: its modules may go now, so later errors name no kernels.
  void forget_kernels() { knows_kernels_ = false; }
  bool failed() const { return health_.failed(); }

  Error timeout(const Deadline& deadline, std::string_view what) const;
  [[noreturn]] void throw_timeout(const Deadline& deadline, std::string_view what, Asker asker);
  // Throws what that asker is to hear of, if anything.
  void report(Asker asker);
  [[noreturn, gnu::cold]] void throw_failure();

 private:
  Error describe(const Error& error) const;
  const SignalUse* blocking_event() const;

  QuickLock& lock_;
  Health& health_;
  Submitter& submitter_;
  Services& services_;
  const DeviceInfo& device_;
  std::deque<SignalUse> uses_;
  bool knows_kernels_ = true;
};

}  // namespace aqlet::runtime
