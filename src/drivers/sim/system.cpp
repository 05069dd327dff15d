#include "drivers/sim/system.hpp"

#include <sys/mman.h>

#include <bit>
#include <tuple>

#include "drivers/sim/pages.hpp"
#include "sim/load.hpp"

namespace aqlet::sim {

System::System()
    : machine_(load_machine()), quarantine_([this](void* block) { unmap(static_cast<std::byte*>(block)); }) {
  runtime::watch_exit();
}

System::~System() {
  while (!blocks_.empty()) unmap(blocks_.begin()->first);
}

unsigned System::claim_gpu() {
  const std::lock_guard lock(mutex_);
  if (gpus_ == UINT64_MAX)
    throw make_error(Errc::limit_exceeded, "{limit} simulated GPUs are open already; close one", {{"limit", 64}});
  const auto index = static_cast<unsigned>(std::countr_one(gpus_));
  gpus_ |= uint64_t{1} << index;
  return index;
}

void System::release_gpu(unsigned index) {
  const std::lock_guard lock(mutex_);
  gpus_ &= ~(uint64_t{1} << index);
}

void* System::allocate(size_t size, uint64_t gpus, bool on_host) {
  const size_t mapped = align_up(size, kPageBytes) + 2 * kGuardBytes;
  const auto map = [&] { return mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); };
  const std::lock_guard lock(mutex_);
  void* mapping = map();
  if (mapping == MAP_FAILED && quarantine_.empty_out()) mapping = map();
  if (mapping == MAP_FAILED) return nullptr;
  std::byte* const memory = static_cast<std::byte*>(mapping) + kGuardBytes;
  blocks_.emplace(mapping_of(memory), Block{mapped, gpus});
  machine_->map({address_of(mapping), mapping, mapped, gpus, on_host});
  machine_->note_allocation(address_of(memory), size, kGuardBytes, mapped - kGuardBytes - size);
  return memory;
}

// The pages go back at once, and only the addresses are held.
void System::release(void* memory) noexcept {
  machine_->note_freed(address_of(memory));
  const std::lock_guard lock(mutex_);
  Block& block = blocks_.at(mapping_of(memory));
  block.is_freed = true;
  // Fresh pages, because those of an uninitialised buffer may be a file's.
  std::ignore =
      mmap(mapping_of(memory), block.mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  quarantine_.add(mapping_of(memory), block.mapped);
}

void System::unmap(std::byte* mapping) noexcept {
  machine_->unmap(address_of(mapping));
  munmap(mapping, blocks_.extract(mapping).mapped().mapped);
}

void System::add_access(void* memory, uint64_t gpus) {
  const std::lock_guard lock(mutex_);
  machine_->set_access(address_of(mapping_of(memory)), blocks_.at(mapping_of(memory)).gpus |= gpus);
}

bool System::holds(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto after = blocks_.upper_bound(static_cast<const std::byte*>(address));
  if (after == blocks_.begin()) return false;
  const auto& [mapping, block] = *std::prev(after);
  return !block.is_freed && address_of(address) - address_of(mapping) < block.mapped;
}

abi::AmdSignal* System::create_signal(runtime::Wakes wakes) {
  constexpr size_t kSignalsPerBlock = 1024;
  std::unique_lock lock(mutex_);
  if (free_signals_.empty()) {
    lock.unlock();
    auto* const block =
        static_cast<abi::AmdSignal*>(allocate(kSignalsPerBlock * sizeof(abi::AmdSignal), UINT64_MAX, true));
    if (!block) throw std::bad_alloc();
    lock.lock();
    for (size_t i = 0; i < kSignalsPerBlock; ++i) free_signals_.push_back(block + i);
  }
  abi::AmdSignal* const signal = free_signals_.back();
  free_signals_.pop_back();
  // Device code stores the event to the mailbox before it sends its interrupt; a spare word serves.
  const uint64_t mailbox = wakes == runtime::Wakes::yes ? address_of(&signal->reserved1[1]) : 0;
  *signal = {abi::AmdSignal::kUser, 0, mailbox, 1, 0, 0, 0, {}};
  machine_->follow_signal(address_of(signal), 0);
  return signal;
}

void System::destroy_signal(abi::AmdSignal* signal) noexcept {
  machine_->forget_signal(address_of(signal));
  const std::lock_guard lock(mutex_);
  free_signals_.push_back(signal);
}

void System::interrupt() noexcept {
  // Taking the lock orders this after a sleeper's test of its condition.
  sleep_mutex_.lock();
  sleep_mutex_.unlock();
  interrupted_.notify_all();
}

void System::sleep(runtime::SignalHandle signal, int64_t seen, std::chrono::nanoseconds slice) noexcept {
  std::unique_lock lock(sleep_mutex_);
  if (runtime::value_of(signal) == seen) interrupted_.wait_for(lock, slice);
}

}  // namespace aqlet::sim
