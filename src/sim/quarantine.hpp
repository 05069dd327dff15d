// How the hosts of the software GPU lay out and free allocations, so that stray accesses can be told apart.
// It is inline because they link nothing of this room. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

namespace aqlet::sim {

// Unused bytes beside an allocation, so that an overrun does not land in its neighbour.
constexpr size_t kGuardBytes = 64 << 10;

// Holds freed blocks back for a while, so that a use of one is reported as that.
class Quarantine {
 public:
  // `most_bytes` is for a host whose blocks still take memory here.
  explicit Quarantine(std::function<void(void* block)> free, size_t most_bytes = SIZE_MAX)
      : free_(std::move(free)), most_bytes_(most_bytes) {}

  void add(void* block, size_t size) {
    blocks_.emplace_back(block, size);
    bytes_ += size;
    while (blocks_.size() > kMostBlocks || bytes_ > most_bytes_) free_oldest();
  }

  // Returns whether there was anything, so that an allocation that has failed is worth another try.
  bool empty_out() {
    const bool had_any = !blocks_.empty();
    while (!blocks_.empty()) free_oldest();
    return had_any;
  }

 private:
  static constexpr size_t kMostBlocks = 256;

  void free_oldest() {
    const auto [block, size] = blocks_.front();
    blocks_.pop_front();
    bytes_ -= size;
    free_(block);
  }

  std::function<void(void*)> free_;
  size_t most_bytes_, bytes_ = 0;
  std::deque<std::pair<void*, size_t>> blocks_;
};

}  // namespace aqlet::sim
