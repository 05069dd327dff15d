// What the simulated GPUs of one process share: an address space, memory and signals. Thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/machine.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {

class System {
 public:
  // Dirtying touches the pages, so beyond this a large buffer holds zeros.
  static constexpr size_t kMostDirty = 16 << 20;

  System();
  ~System();

  Machine& machine() const { return *machine_; }

  // A free bit of the access masks. Throws limit_exceeded.
  unsigned claim_gpu();
  void release_gpu(unsigned index);

  // Dirty memory between guard zones, as no pool promises zeros. Null if there is not enough.
  void* allocate(size_t size, uint64_t gpus);
  void release(void* memory) noexcept;
  void set_access(void* memory, uint64_t gpus);

  abi::AmdSignal* create_signal();
  void destroy_signal(abi::AmdSignal* signal) noexcept;
  // Wakes every sleep(): signals are few, and so are their waiters.
  void interrupt() noexcept;
  template <class Condition>
  void sleep(std::chrono::nanoseconds slice, Condition&& is_over) {
    std::unique_lock lock(sleep_mutex_);
    interrupted_.wait_for(lock, slice, is_over);
  }

 private:
  struct Block {
    std::byte* mapping;
    size_t mapped;
  };
  void unmap(const Block& block) noexcept;

  const std::unique_ptr<Machine> machine_;

  std::mutex mutex_;
  uint64_t gpus_ = 0;
  std::map<void*, Block> blocks_;
  // Freed memory stays mapped for a while, so that a use of it is reported as that.
  std::deque<Block> quarantine_;
  std::vector<abi::AmdSignal*> free_signals_;

  std::mutex sleep_mutex_;
  std::condition_variable interrupted_;
};

inline std::atomic_ref<int64_t> value_of(uint64_t signal) {
  return std::atomic_ref(pointer_to<abi::AmdSignal>(signal)->value);
}

}  // namespace aqlet::sim
