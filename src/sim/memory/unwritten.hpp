// Which bytes of device memory nothing has written, for the check global-uninitialised. Thread-safe.
//
// Such bytes also hold a known value, the dirt. A host can write to device memory without telling anybody, so a byte
// counts as unwritten only while it still has that value.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "sim/machine.hpp"

namespace aqlet::sim {

// One allocation. It has a bit for each byte, which takes memory only once it has changed.
class UnwrittenBytes {
 public:
  // `memory` is just the allocation. Throws std::bad_alloc.
  UnwrittenBytes(const Mapping& memory, Freshness freshness);
  UnwrittenBytes(const UnwrittenBytes&) = delete;
  UnwrittenBytes& operator=(const UnwrittenBytes&) = delete;
  ~UnwrittenBytes();

  // Each of these leaves out what lies past the end.

  // Before any access. Returns false if all the bytes are known to be written.
  bool prepare(uint64_t address, uint64_t size);
  // After prepare(): one bit for each of up to 64 bytes.
  uint64_t unwritten(uint64_t address, unsigned size);
  void set(uint64_t address, uint64_t size, bool is_written);
  // For each bit of `bytes`.
  void set_unwritten(uint64_t address, uint64_t bytes);

 private:
  template <class Visit>
  void for_each_word(uint64_t address, uint64_t size, Visit visit) const;
  uint64_t marked(uint64_t address, unsigned size) const;
  void dirty_what_costs_nothing();
  void prepare_page(uint64_t page);

  const Mapping memory_;
  const uint32_t dirt_;
  // What a word of `bits_` is compared with to give the unwritten bytes.
  const uint64_t initial_;
  const size_t shadow_size_;
  uint64_t* bits_;
  // For each page of a file, whether it has its dirt. Null if all have.
  uint8_t* is_ready_ = nullptr;
  std::mutex dirtying_;
};

class UnwrittenMemory {
 public:
  // A run of addresses that is one allocation's, or else has no unwritten byte.
  struct Stretch {
    uint64_t begin = 0, end = 0;
    std::shared_ptr<UnwrittenBytes> bytes = nullptr;
  };

  void add(const Mapping& memory, Freshness freshness);
  // Every allocation that starts in the range.
  void forget(uint64_t address, uint64_t size = 1);

  void note_transfer(uint64_t to, uint64_t from, uint64_t size);

  bool is_all_written() const { return partly_written_.load(std::memory_order_relaxed) == 0; }
  // Stretches are out of date when it has changed.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }
  Stretch find(uint64_t address) const;
  // For unwritten bytes that are copied to `address`. Null unless that is device memory.
  std::shared_ptr<UnwrittenBytes> find_or_start(uint64_t address);

 private:
  struct Allocation {
    Mapping memory;
    // Null while it has never had an unwritten byte.
    std::shared_ptr<UnwrittenBytes> bytes;
  };

  void start(Allocation& allocation, Freshness freshness);

  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Allocation> allocations_;
  std::atomic<uint64_t> partly_written_ = 0, generation_ = 0;
};

}  // namespace aqlet::sim
