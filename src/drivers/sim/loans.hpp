// Host memory that the simulated GPUs use in place. Thread-safe.
//
// Each loan gets device addresses of its own, as pinned memory does on hardware. So loans may overlap on the host, and
// each has exact bounds with nothing mapped beside it.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>

#include "sim/machine.hpp"

namespace aqlet::sim {

class Loans {
 public:
  explicit Loans(Machine& machine) : machine_(machine) {}

  // Returns the device address. Throws std::bad_alloc.
  void* add(void* host, size_t size, uint64_t gpus);
  void remove(void* device) noexcept;

  // Where the host finds a device address. One that is in no loan is the host's already.
  void* on_host(const void* device);

 private:
  struct Loan {
    std::byte* host;
    size_t size;
  };

  Machine& machine_;
  std::mutex mutex_;
  // By device address.
  std::map<uint64_t, Loan> loans_;
};

}  // namespace aqlet::sim
