// The virtual /dev/kfd of one process. Thread-safe, and never destroyed: ROCr's threads sleep in it until exit.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "kfd/events.hpp"
#include "kfd/memory.hpp"
#include "kfd/queue.hpp"

namespace aqlet::kfd {

class Device {
 public:
  // This process's device, made at the first call. A forked child gets a new one, as it does from the real driver.
  static Device& open();
  // Null if this process has opened none.
  static Device* current();

  sim::Machine& machine() const { return *machine_; }
  const DeviceFile& file() const { return file_; }
  const DeviceFile& render_node() const { return memory_.render_node(); }

  // Gives up after a second in which no packet or work-group gets further: a kernel may be waiting for the caller. The
  // checks do not count this as the host's wait.
  bool wait_until_idle();

  // Returns 0 or an errno value.
  int ioctl(unsigned number, void* argument);

 private:
  Device();

  int create_queue(kfd_ioctl_create_queue_args& args);
  int update_queue(const kfd_ioctl_update_queue_args& args);
  int enable_runtime(void* argument);
  int destroy_queue(uint32_t id);
  int release_memory(uint64_t handle);
  template <class Arguments>
  int set_access(Arguments& args, bool allowed);

  const pid_t process_;
  const std::unique_ptr<sim::Machine> machine_;
  std::vector<VirtualGpu> gpus_;
  const DeviceFile file_;
  Memory memory_;
  Events events_;
  // ROCr has asked for its queues' exceptions.
  std::atomic<bool> sends_exceptions_ = false;

  std::mutex queues_mutex_;
  std::map<uint32_t, std::unique_ptr<Queue>> queues_;
};

}  // namespace aqlet::kfd
