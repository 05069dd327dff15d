// The driver's events, on which ROCr sleeps. Thread-safe. The ioctls return 0 or an errno value.
#pragma once

#include <linux/kfd_ioctl.h>

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace aqlet::kfd {

class Events {
 public:
  // `page` is the mailbox page that comes with the first event, else null.
  int create(kfd_ioctl_create_event_args& args, uint64_t* page);
  int destroy(uint32_t id);
  int set(uint32_t id);
  int reset(uint32_t id);
  int wait(kfd_ioctl_wait_events_args& args);

  // Sets the events whose mailbox a wave has written.
  void read_mailboxes();
  void forget_page(const void* page);
  void raise_memory_fault(uint32_t gpu_id, uint64_t address, bool is_write);
  void raise_reset(uint32_t gpu_id);

 private:
  struct Waiter {
    std::condition_variable woken;
    // For each event waited for, whether it has fired.
    std::map<uint32_t, bool> fired;
    bool lost_an_event = false;
  };
  struct Event {
    uint32_t type;
    bool auto_reset;
    bool signalled = false;
    // How often it has fired, plus one. A waiter that knows an older age has missed it.
    uint64_t age = 1;
    // What a fault or a reset hands to the waiter.
    kfd_event_data data{};
    std::vector<Waiter*> waiters = {};
  };

  static void fire(uint32_t id, Event& event);
  void raise(uint32_t type, const kfd_event_data& data);

  std::mutex mutex_;
  std::map<uint32_t, Event> events_;
  uint64_t* page_ = nullptr;
};

}  // namespace aqlet::kfd
