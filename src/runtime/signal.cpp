#include "runtime/signal.hpp"

#include <thread>

#include "runtime/driver.hpp"
#include "runtime/process.hpp"

namespace aqlet::runtime {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Short work ends sooner than a sleeping thread would wake.
constexpr nanoseconds kSpin = 100us;
// A nap is at most an eighth of the time waited so far, which bounds what it adds to the wait.
constexpr nanoseconds kShortestNap = 20us, kLongestNap = 2ms;
constexpr int kWaitedPerNap = 8;
// Eight devices then leave half of the process's interrupts to HIP.
constexpr size_t kMostWaking = 256;
constexpr size_t kMostSpare = 256;

}  // namespace

void nap(const Deadline& deadline) noexcept {
  const nanoseconds waited = deadline.elapsed();
  if (waited < kSpin) return std::this_thread::yield();
  std::this_thread::sleep_for(
      std::min(std::clamp(waited / kWaitedPerNap, kShortestNap, kLongestNap), deadline.slice()));
}

void sleep_until(Driver& driver, Milestone milestone, const Deadline& deadline) noexcept {
  // Yielding, where ROCr would only spin, lets a simulated GPU on the same core run.
  while (deadline.elapsed() < kSpin && !deadline.passed()) {
    if (milestone.reached()) return;
    std::this_thread::yield();
  }
  const int64_t seen = value_of(milestone.signal);
  if (seen <= milestone.value) return;
  if (!interrupts(milestone.signal)) return nap(deadline);
  driver.sleep_on_signal(milestone.signal, seen, deadline.slice());
}

struct SignalPool::Loan {
  Loan(std::shared_ptr<const void> pool_owner, SignalPool& lender, Kind& from)
      : owner(std::move(pool_owner)), pool(lender), kind(from), signal(kind.spare.back()) {
    kind.spare.pop_back();
    ++kind.lent;
  }
  ~Loan() {
    const std::lock_guard lock(pool.mutex_);
    --kind.lent;
    if (kind.spare.size() < kMostSpare)
      kind.spare.push_back(signal);
    else
      pool.driver_.destroy_signal(signal);
  }

  const std::shared_ptr<const void> owner;
  SignalPool& pool;
  Kind& kind;
  const SignalHandle signal;
};

SignalPool::~SignalPool() {
  for (const Kind* kind : {&waking_, &quiet_})
    for (const SignalHandle signal : kind->spare) driver_.destroy_signal(signal);
}

SharedSignal SignalPool::take(std::shared_ptr<const void> owner, int64_t value, Wakes wakes) {
  std::unique_lock lock(mutex_);
  if (waking_.lent == kMostWaking) wakes = Wakes::no;
  Kind& kind = wakes == Wakes::yes ? waking_ : quiet_;
  kind.spare.reserve(kMostSpare);
  if (kind.spare.empty()) kind.spare.push_back(driver_.create_signal(wakes));
  auto unguarded = std::make_unique<Loan>(std::move(owner), *this, kind);
  lock.unlock();
  const std::shared_ptr<Loan> loan = guarded(std::move(unguarded));
  driver_.store_signal(loan->signal, value);
  return {loan, &loan->signal};
}

}  // namespace aqlet::runtime
