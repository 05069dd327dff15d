// What the simulated GPUs of one process share: an address space, memory and signals. Thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "drivers/sim/loans.hpp"
#include "drivers/sim/ones.hpp"
#include "runtime/process.hpp"
#include "runtime/signal.hpp"
#include "sim/machine.hpp"
#include "sim/quarantine.hpp"

namespace aqlet::sim {

class System {
  const runtime::InUse in_use_;

 public:
  System();
  ~System();

  Machine& machine() const { return *machine_; }
  Ones& ones() { return ones_; }
  Loans& loans() { return loans_; }

  // A free bit of the access masks. Throws limit_exceeded.
  unsigned claim_gpu();
  void release_gpu(unsigned index);

  // Zeros between guard zones. Null if there is not enough.
  void* allocate(size_t size, uint64_t gpus, bool on_host);
  void release(void* memory) noexcept;
  void add_access(void* memory, uint64_t gpus);
  // Whether the address is in a live allocation or its guards.
  bool holds(const void* address);

  abi::AmdSignal* create_signal(runtime::Wakes wakes);
  void destroy_signal(abi::AmdSignal* signal) noexcept;
  // Ends every sleep(): waiters are few.
  void interrupt() noexcept;
  void sleep(runtime::SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept;

 private:
  struct Block {
    size_t mapped;
    uint64_t gpus;
    bool is_freed = false;
  };
  static std::byte* mapping_of(void* memory) { return static_cast<std::byte*>(memory) - kGuardBytes; }
  void unmap(std::byte* mapping) noexcept;

  const std::unique_ptr<Machine> machine_;
  Ones ones_;
  Loans loans_{*machine_};

  std::mutex mutex_;
  uint64_t gpus_ = 0;
  // By the start of the mapping.
  std::map<std::byte*, Block, std::less<>> blocks_;
  Quarantine quarantine_;
  std::vector<abi::AmdSignal*> free_signals_;

  std::mutex sleep_mutex_;
  std::condition_variable interrupted_;
};

}  // namespace aqlet::sim
