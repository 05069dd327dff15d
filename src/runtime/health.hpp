// What has gone wrong on one queue, and who has been told. Thread-safe: drivers write it from their own threads.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "abi/amd_queue.hpp"
#include "aqlet/error.hpp"

namespace aqlet::runtime {

// Who asks about a queue's errors.
enum class Asker : uint8_t {
  // The queue's own wait, which acknowledges what it is told.
  owner,
  // A wait for an event that has fired. It hears only of findings, and leaves them for the owner.
  event,
  // A transfer or synchronize(), on any thread. It hears of all that is not acknowledged, and leaves it so.
  bystander,
};

class Health {
 public:
  // The queue is dead, and its signals will never fire. The first failure sticks.
  void fail(const Error& error);
  // Fails a queue on purpose, so that nobody need be told. Earlier errors stay.
  void end();
  // The owner has given the queue up, which also acknowledges its errors.
  void abort();
  // Something that the queue survives.
  void add_finding(const Error& finding);
  // Called once, by whichever thread fails the queue. It must not block.
  void on_failure(std::function<void(const Error&)> action);

  bool failed() const { return failed_.load(std::memory_order_acquire); }
  const std::atomic<bool>& failed_flag() const { return failed_; }
  std::optional<Error> failure() const;

  // Replaces each new error by what `describe` makes of it. Without a new one it is a single load.
  template <class Describe>
  void describe_news(Describe&& describe) {
    if (!has_news_.load(std::memory_order_acquire)) return;
    const std::lock_guard lock(mutex_);
    has_news_ = false;
    for (Entry& entry : findings_) entry.describe_with(describe);
    if (failure_) failure_->describe_with(describe);
  }

  // What that asker is to throw, the failure first.
  std::vector<Error> errors_for(Asker asker);
  // For a queue that has lost its last handle: the errors that nobody has heard of, which are then forgotten.
  std::vector<Error> take_unheard();
  bool has_unheard() const;
  // The last handle is gone, so what anybody has heard of counts as acknowledged.
  void lose_owner();

  // Whether the queue has unfinished work, for a driver that must decide whose memory fault it sees.
  void set_busy_test(std::function<bool()> test);
  bool is_busy() const;

 private:
  struct Entry {
    template <class Describe>
    void describe_with(Describe& describe) {
      if (!described) error = describe(error);
      described = true;
    }

    Error error;
    bool described = false, heard = false;
  };

  void fail_locked(const Error& error);

  std::atomic<bool> failed_ = false, has_news_ = false;
  mutable std::mutex mutex_;
  std::optional<Entry> failure_;
  std::vector<Entry> findings_;
  bool failure_acknowledged_ = false, has_owner_ = true;
  std::function<void(const Error&)> on_failure_;
  std::function<bool()> busy_test_;
};

// The errors that both drivers report for a stopped queue.
Error queue_status_error(abi::QueueStatus status);
Error memory_fault_error(uint64_t address);
Error reset_error(std::string_view cause);

}  // namespace aqlet::runtime
