// The latest accesses to each line of global memory. It grows with the lines that are touched, up to a limit, and then
// starts afresh. Thread-safe; a page's lines belong to whoever holds its lock.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "sim/order/touch.hpp"

namespace aqlet::sim {

class GlobalShadow {
 public:
  static constexpr uint64_t kPageBytes = 4096, kMostBytes = uint64_t{2} << 30;
  // Oldest first. Most have a store and a load.
  using Line = llvm::SmallVector<Touch, 2>;

  // A thread that locks several does so in the order of their addresses.
  class Page {
   public:
    void lock() {
      while (is_locked_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    }
    void unlock() { is_locked_.store(false, std::memory_order_release); }

   private:
    friend class GlobalShadow;
    using Lines = std::array<Line, kPageBytes / kLineBytes>;

    std::atomic<bool> is_locked_ = false;
    uint32_t weight_ = 0;
    std::unique_ptr<Lines> lines_;
    // While there are no lines: the host's transfer that wrote all of the page, if any did.
    PacketId upload_ = 0;
  };

 private:
  static constexpr uint64_t kRegionPages = 64, kRegionBytes = kRegionPages * kPageBytes;
  using Region = std::array<Page, kRegionPages>;

 public:
  // Finds pages without the shadow's lock. One thread at a time uses it, always for the same shadow.
  class Cursor {
   public:
    Page& page(GlobalShadow& shadow, uint64_t address) {
      const uint64_t number = address / kRegionBytes;
      auto& [known, region] = recent_[number % recent_.size()];
      if (known != number || !region) [[unlikely]]
        std::tie(known, region) = std::pair(number, &shadow.region(number));
      return (*region)[address / kPageBytes % kRegionPages];
    }

   private:
    std::array<std::pair<uint64_t, Region*>, 61> recent_{};
  };

  // The page is locked.
  Line& line(Page& page, uint64_t address) {
    if (!page.lines_) [[unlikely]]
      expand(page);
    return (*page.lines_)[address % kPageBytes / kLineBytes];
  }
  void append(Page& page, Line& line, const Touch& touch) {
    if (line.size() == line.capacity()) [[unlikely]]
      grow(page, line);
    line.push_back(touch);
  }

  // Before an access, with no page locked.
  void make_room() {
    if (weight_.load(std::memory_order_relaxed) > kMostBytes) [[unlikely]]
      start_afresh();
  }
  // Forgets the accesses to these bytes. Unless `upload` is 0, that transfer of the host's has written them.
  void reset(uint64_t address, uint64_t size, PacketId upload = 0);

 private:
  Region& region(uint64_t number);
  void expand(Page& page);
  void grow(Page& page, Line& line);
  void reset(Page& page, uint64_t begin, uint64_t end, PacketId upload);
  void start_afresh();

  std::shared_mutex mutex_;
  // A region stays where it is for good, so that cursors can keep it.
  std::map<uint64_t, Region> regions_;
  std::atomic<uint64_t> weight_ = 0;
  std::mutex clearing_;
};

// The bytes of the line at `line` that lie in [begin, end), which overlaps it.
constexpr ByteMask bytes_between(uint64_t line, uint64_t begin, uint64_t end) {
  const uint64_t first = std::max(begin, line) - line, last = std::min(end - line, kLineBytes) - 1;
  return (~ByteMask{0} >> (kLineBytes - 1 - last)) & ~ByteMask{0} << first;
}

// Takes the touches that have no bytes left off a line.
inline void drop_empty(GlobalShadow::Line& line) {
  line.erase(std::remove_if(line.begin(), line.end(), [](const Touch& touch) { return touch.bytes == 0; }), line.end());
}

}  // namespace aqlet::sim
