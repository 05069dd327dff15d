// Work that the host does in the middle of a queue's order, such as starting a copy engine. Thread-safe.
//
// A step runs when the queue has reached it, and the queue goes on when the step has ended. So a step that the queue
// never reaches has no effect at all. One thread belongs to one queue.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "runtime/driver.hpp"

namespace aqlet::runtime {

// A fence, and a packet that waits for `done`.
constexpr uint64_t kPacketsPerHostStep = 2;

class HostSteps {
 public:
  struct Step {
    Milestone reached;
    SharedSignal done;
    // An error from it fails the queue.
    std::function<void()> run;
  };

  // Both outlive this object.
  HostSteps(Driver& driver, Health& health) : driver_(driver), health_(health) {}
  ~HostSteps() { stop(); }

  // In the order of the queue.
  void add(Step step);
  // For a queue that has failed: waits for the step that is under way, and drops the rest.
  void stop() noexcept;

 private:
  void serve();
  bool run(const Step& step) const;

  Driver& driver_;
  Health& health_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Step> steps_;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace aqlet::runtime
