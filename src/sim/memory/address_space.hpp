// The mappings and allocations that the GPUs of one machine share. Thread-safe.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "sim/machine.hpp"
#include "sim/memory/unwritten.hpp"

namespace aqlet::sim {

// A run of GPU addresses that may all be accessed. Empty if begin == end.
struct Window {
  explicit operator bool() const { return begin != end; }
  bool holds(uint64_t address, uint64_t size = 1) const {
    return address - begin < end - begin && size <= end - address;
  }
  std::byte* at(uint64_t address) const { return host + (address - begin); }
  // The part that is also in [first, last).
  Window within(uint64_t first, uint64_t last) const {
    first = std::max(first, begin);
    last = std::min(last, end);
    return first < last ? Window{first, last, at(first), on_host} : Window{};
  }

  uint64_t begin = 0, end = 0;
  std::byte* host = nullptr;
  // As in Mapping.
  bool on_host = false;
};

// Why an address cannot be accessed, and the buffer that was probably meant.
struct Diagnosis {
  enum class Cause : uint8_t { unmapped, no_access, outside_allocation, freed, past_kernarg };

  Cause cause = Cause::unmapped;
  uint64_t buffer = 0, size = 0;
};

class HostStack;

// An allocation, for reports. Either stack may be null.
struct BufferInfo {
  explicit operator bool() const { return address != 0; }

  uint64_t address = 0, size = 0;
  std::shared_ptr<const HostStack> allocated = {}, freed = {};
};

class AddressSpace {
 public:
  // A thread holds a Reader pinned while it uses host pointers that find() gave it.
  class Reader {
   public:
    explicit Reader(AddressSpace& space);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    // Release: pairs with unmap(), which lets the host reuse memory that this thread has touched.
    void toggle_pin() { turns_.store(turns_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

   private:
    friend class AddressSpace;
    AddressSpace& space_;
    // Odd while pinned.
    std::atomic<uint64_t> turns_ = 0;
  };

  void map(const Mapping& mapping);
  void set_access(uint64_t address, uint64_t gpus);
  // Returns the size of the mapping.
  uint64_t unmap(uint64_t address);

  void note_allocation(uint64_t address, uint64_t size, uint64_t guard_before, uint64_t guard_after,
                       std::shared_ptr<const HostStack> where = {});
  void note_freed(uint64_t address, std::shared_ptr<const HostStack> where = {});
  void forget_allocation(uint64_t address);

  void note_device_memory(uint64_t address, uint64_t size, Freshness freshness);
  UnwrittenMemory& unwritten() { return unwritten_; }

  // The window around `address` for this GPU. With `exact`, allocations narrow it.
  Window find(uint64_t address, unsigned gpu, bool exact) const;
  // For an access at `address` that does not fit its window, or has none.
  Diagnosis diagnose(uint64_t address, unsigned gpu) const;
  // The allocation that holds `address`, or an empty one.
  BufferInfo buffer_at(uint64_t address) const;

 private:
  struct Allocation {
    uint64_t size, guard_before, guard_after;
    bool freed;
    std::shared_ptr<const HostStack> allocated_at, freed_at;
  };
  using Mappings = std::map<uint64_t, Mapping>;

  Mappings::const_iterator mapping_at(uint64_t address) const;
  Window narrow(Window window, uint64_t address) const;
  void wait_for_readers();

  mutable std::shared_mutex mutex_;
  Mappings mappings_;
  std::map<uint64_t, Allocation> allocations_;
  UnwrittenMemory unwritten_;

  std::mutex readers_mutex_;
  std::vector<const Reader*> readers_;
};

}  // namespace aqlet::sim
