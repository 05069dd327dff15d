#include "sim/device/software_gpu.hpp"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

#include "sim/device/pacer.hpp"
#include "sim/device/rota.hpp"
#include "support/error.hpp"

namespace aqlet::sim {
namespace {

using namespace std::chrono_literals;
using Clock = Pacer::Clock;

// Under retire_only, producers need not wake a GPU that was busy this recently, which would cost them a system call.
constexpr Clock::duration kAlert = 5ms;
// Waves that only sleep are waiting for the host or for another GPU, which may need the core.
constexpr unsigned kSleepyRoundsPerNap = 64;
constexpr Clock::duration kSleepyNap = 100us;

// A new thread inherits the mask, and the program's signal handlers expect to run on the program's own threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t asynchronous;
    sigfillset(&asynchronous);
    for (const int synchronous : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&asynchronous, synchronous);
    pthread_sigmask(SIG_BLOCK, &asynchronous, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

class SoftwareGpu::QueueHandle final : public Queue {
 public:
  QueueHandle(SoftwareGpu& gpu, std::shared_ptr<PacketProcessor> processor)
      : gpu_(gpu), processor_(std::move(processor)) {}
  ~QueueHandle() override {
    processor_->close();
    const std::lock_guard lock(gpu_.mutex_);
    std::erase(gpu_.queues_, processor_);
    ++gpu_.queues_version_;
  }

  void wake() noexcept override { gpu_.wake(); }
  void suspend(bool suspended) override {
    processor_->suspend(suspended);
    gpu_.wake();
  }
  Progress progress() const override { return processor_->progress(); }
  bool is_idle() const override { return processor_->is_idle(); }
  void note_copy(const QueuedCopy& copy) override { processor_->note_copy(copy); }

 private:
  SoftwareGpu& gpu_;
  const std::shared_ptr<PacketProcessor> processor_;
};

class SoftwareGpu::Worker {
 public:
  explicit Worker(SoftwareGpu& gpu)
      : gpu_(gpu), core_(gpu.hardware_.memory, options().index, gpu.hardware_.exact_bounds) {}

  void run() {
    while (!gpu_.quitting_) {
      const Activity activity = serve_round();
      if (activity.advanced || activity.ran) pacer_.note_work();
      if (!activity.ran) {
        if (!park()) watch(activity);
      } else if (activity.worked) {
        sleepy_rounds_ = 0;
      } else if (++sleepy_rounds_ % kSleepyRoundsPerNap == 0) {
        std::this_thread::sleep_for(kSleepyNap);
      }
    }
  }

 private:
  const GpuOptions& options() const { return gpu_.hardware_.options; }

  Activity serve_round() {
    if (queues_version_ != gpu_.queues_version_) {
      const std::lock_guard lock(gpu_.mutex_);
      rota_.assign(gpu_.queues_);
      queues_version_ = gpu_.queues_version_;
    }
    saw_all_ = rota_.next_round_has_all();
    Activity all;
    rota_.run_round([&](PacketProcessor& queue) {
      const Activity one = queue.serve(core_);
      if (one.continues && all.continues) gpu_.recruit();
      all = {all.advanced || one.advanced, all.ran || one.ran, all.worked || one.worked, all.continues || one.continues,
             all.needs_polling || one.needs_polling};
      return one;
    });
    return all;
  }

  // Returns false at once if no other thread is left to watch the queues.
  bool park() {
    if (gpu_.active_ == 1) return false;
    std::unique_lock lock(gpu_.mutex_);
    if (gpu_.active_ == 1) return false;
    --gpu_.active_;
    // The one that stays may have been about to sleep before this one's last turn made work for it.
    gpu_.asleep_ = false;
    gpu_.woken_.notify_all();
    gpu_.called_.wait(lock, [&] { return gpu_.calls_ != 0 || gpu_.quitting_; });
    gpu_.calls_ -= gpu_.calls_ != 0;
    rota_.invite_all();
    return true;
  }

  void watch(const Activity& activity) {
    const Clock::time_point now = Clock::now();
    const Clock::duration nap = pacer_.nap(now);
    // Spinning on the ring would take its cache lines away from the producer that is being timed.
    if (options().retire_only && pacer_.idle_time(now) < kAlert) {
      rota_.invite_all();
      return std::this_thread::sleep_for(nap);
    }
    if (pacer_.should_yield(now)) {
      std::this_thread::yield();
      // A host that wakes the GPU also sleeps when it waits, so yielding to it loses nothing.
      if (activity.needs_polling && !activity.advanced) pacer_.note_yield(now, Clock::now());
      return;
    }

    // Both sides exchange this flag, so either wake() sees it set or the next round sees the doorbell.
    if (!gpu_.asleep_.exchange(true) || !saw_all_) return rota_.invite_all();
    std::unique_lock lock(gpu_.mutex_);
    const auto is_woken = [&] { return !gpu_.asleep_ || gpu_.quitting_; };
    if (activity.needs_polling)
      gpu_.woken_.wait_for(lock, nap, is_woken);
    else
      gpu_.woken_.wait(lock, is_woken);
    pacer_.note_awake(Clock::now());
  }

  SoftwareGpu& gpu_;
  Core core_;
  Rota rota_;
  // Whether the last round had every queue.
  bool saw_all_ = false;
  uint64_t queues_version_ = 0;
  Pacer pacer_;
  unsigned sleepy_rounds_ = 0;
};

SoftwareGpu::SoftwareGpu(const GpuOptions& options, const abi::Processor& processor, Fault fault, AddressSpace& memory,
                         LoadedCode& code, Order& order, const MachineCheckers& checkers)
    : hardware_{options, processor, fault, memory, code, order, checkers.choose(options.checks)} {}

SoftwareGpu::~SoftwareGpu() {
  {
    const std::lock_guard lock(mutex_);
    quitting_ = true;
  }
  called_.notify_all();
  woken_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::unique_ptr<Queue> SoftwareGpu::add_queue(const QueueOptions& options) {
  if (!options.queue || !options.doorbell || !options.listener || !std::has_single_bit(options.queue->slots))
    throw make_error(Errc::invalid_argument, "a queue needs a doorbell, a listener, and a power of two of slots");
  auto processor = std::make_shared<PacketProcessor>(hardware_, options, [this] { recruit(); });
  {
    const std::lock_guard lock(mutex_);
    if (threads_.empty()) start_thread();
    queues_.push_back(processor);
    ++queues_version_;
  }
  wake();
  return std::make_unique<QueueHandle>(*this, std::move(processor));
}

void SoftwareGpu::wake() noexcept {
  if (!asleep_.exchange(false)) return;
  {
    const std::lock_guard lock(mutex_);
  }
  woken_.notify_all();
}

void SoftwareGpu::recruit() {
  if (active_ == hardware_.options.threads) return;
  const std::lock_guard lock(mutex_);
  if (quitting_ || active_ == hardware_.options.threads) return;
  if (active_ < threads_.size()) {
    ++active_;
    ++calls_;
    return called_.notify_one();
  }
  try {
    start_thread();
  } catch (const std::system_error&) {
    // The threads that there are will do.
    return;
  }
}

// The lock is held.
void SoftwareGpu::start_thread() {
  const SignalsBlocked blocked;
  threads_.emplace_back([this] {
    pthread_setname_np(pthread_self(), "aqlet-sim");
    // The default adds 50 microseconds to every nap.
    prctl(PR_SET_TIMERSLACK, 1000);
    // A program built with -ffast-math flushes denormals.
    std::fesetenv(FE_DFL_ENV);
    {
      const std::lock_guard counted(mutex_);
    }
    std::make_unique<Worker>(*this)->run();
  });
  ++active_;
}

}  // namespace aqlet::sim
