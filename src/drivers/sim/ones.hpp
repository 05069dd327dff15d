// Makes fresh memory read as 0xff without touching it, so that a large buffer costs only the pages that are used.
// Thread-safe.
#pragma once

#include <cstddef>
#include <mutex>

namespace aqlet::sim {

class Ones {
 public:
  Ones() = default;
  Ones(const Ones&) = delete;
  Ones& operator=(const Ones&) = delete;
  ~Ones();

  // `memory` starts a page of a private mapping. Returns false if there is not enough, and the mapping is then useless.
  bool fill(void* memory, size_t size);

 private:
  std::mutex mutex_;
  int file_ = -1;
};

}  // namespace aqlet::sim
