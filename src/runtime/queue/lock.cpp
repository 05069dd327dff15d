#include "runtime/queue/lock.hpp"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

namespace aqlet::runtime {
namespace {

using namespace std::chrono_literals;

// A withdrawal costs some microseconds, so threads that take turns must not bring one about at each turn.
constexpr uint32_t kMostPatience = 4096;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// At load, because it takes milliseconds once a process has threads.
const bool g_can_fence_all = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);

}  // namespace

QuickLock::QuickLock(std::atomic<Seat*>& favoured)
    : favoured_(favoured), seats_(nullptr, [](Seats* seats) { munmap(seats, sizeof *seats); }) {
  favoured_ = &nobody_;
  void* const page = mmap(nullptr, sizeof(Seats), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return;
  seats_.reset(new (page) Seats);
  if (!g_can_fence_all || madvise(page, sizeof(Seats), MADV_WIPEONFORK) != 0) seats_.reset();
}

void QuickLock::lock_mutex() noexcept {
  if (State expected = kFree; !state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire))
    while (state_.exchange(kWaitedFor, std::memory_order_acquire) != kFree) state_.wait(kWaitedFor);
  if (favoured_.load(std::memory_order_relaxed) != &nobody_) withdraw_favour();
  held_ = nullptr;

  void* const self = __builtin_thread_pointer();
  streak_ = std::exchange(last_thread_, self) == self ? streak_ + 1 : 0;
  if (streak_ != patience_ || !seats_) return;
  const auto seat =
      std::ranges::find_if(*seats_, [self](const Seat& other) { return !other.thread || other.thread == self; });
  if (seat == seats_->end()) return;
  seat->thread = self;
  favoured_ = &*seat;
}

void QuickLock::unlock_mutex() noexcept {
  if (state_.exchange(kFree, std::memory_order_release) == kWaitedFor) state_.notify_one();
}

void QuickLock::withdraw_favour() noexcept {
  const Seat& seat = *favoured_.exchange(&nobody_);
  patience_ = std::min(4 * patience_, kMostPatience);
  // A sandbox that was entered later may forbid the call. No store stays in a processor's buffer for this long.
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) std::this_thread::sleep_for(10ms);
  for (unsigned round = 0; seat.is_inside.load(std::memory_order_acquire); ++round)
    round < 64 ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
}

}  // namespace aqlet::runtime
