// The simulated GPU's copy engine: one thread, which runs each copy when its signal allows. Thread-safe.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "drivers/sim/system.hpp"

namespace aqlet::sim {

class CopyEngine {
 public:
  struct Job {
    void* destination;
    const void* source;
    size_t size;
    uint64_t after, done;
  };

  explicit CopyEngine(System& system) : system_(system) {}
  ~CopyEngine();

  void submit(const Job& job);

 private:
  void run();
  std::optional<Job> take_ready();

  System& system_;
  std::mutex mutex_;
  std::vector<Job> jobs_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace aqlet::sim
