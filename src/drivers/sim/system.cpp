#include "drivers/sim/system.hpp"

#include <sys/mman.h>

#include <bit>

#include "runtime/process.hpp"
#include "sim/load.hpp"

namespace aqlet::sim {
namespace {

constexpr size_t kPage = 4096, kGuard = 64 << 10, kQuarantined = 256;
constexpr int kDirt = 0xa5;

}  // namespace

System::System() : machine_(load_machine()) { runtime::watch_process(); }

System::~System() {
  for (const auto& [memory, block] : blocks_) unmap(block);
  for (const Block& block : quarantine_) unmap(block);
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

void* System::allocate(size_t size, uint64_t gpus) {
  const size_t mapped = align_up(size, kPage) + 2 * kGuard;
  void* const mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  std::byte* const memory = static_cast<std::byte*>(mapping) + kGuard;
  std::memset(memory, kDirt, std::min(size, kMostDirty));
  machine_->map({address_of(mapping), mapping, mapped, gpus});
  machine_->note_allocation(address_of(memory), size, kGuard, mapped - kGuard - size);
  const std::lock_guard lock(mutex_);
  blocks_.emplace(memory, Block{static_cast<std::byte*>(mapping), mapped});
  return memory;
}

void System::release(void* memory) noexcept {
  machine_->note_freed(address_of(memory));
  const std::lock_guard lock(mutex_);
  const Block block = blocks_.extract(memory).mapped();
  madvise(block.mapping, block.mapped, MADV_DONTNEED);
  quarantine_.push_back(block);
  if (quarantine_.size() <= kQuarantined) return;
  unmap(quarantine_.front());
  quarantine_.pop_front();
}

void System::unmap(const Block& block) noexcept {
  machine_->unmap(address_of(block.mapping));
  munmap(block.mapping, block.mapped);
}

void System::set_access(void* memory, uint64_t gpus) { machine_->set_access(address_of(memory) - kGuard, gpus); }

abi::AmdSignal* System::create_signal() {
  constexpr size_t kSignalsPerBlock = 1024;
  std::unique_lock lock(mutex_);
  if (free_signals_.empty()) {
    lock.unlock();
    auto* const block = static_cast<abi::AmdSignal*>(allocate(kSignalsPerBlock * sizeof(abi::AmdSignal), UINT64_MAX));
    if (!block) throw std::bad_alloc();
    lock.lock();
    for (size_t i = 0; i < kSignalsPerBlock; ++i) free_signals_.push_back(block + i);
  }
  abi::AmdSignal* const signal = free_signals_.back();
  free_signals_.pop_back();
  // Device code stores the event to the mailbox before it sends its interrupt; a spare word serves.
  *signal = {abi::AmdSignal::kUser, 0, address_of(&signal->reserved1[1]), 1, 0, 0, 0, {}};
  return signal;
}

void System::destroy_signal(abi::AmdSignal* signal) noexcept {
  const std::lock_guard lock(mutex_);
  free_signals_.push_back(signal);
}

void System::interrupt() noexcept {
  // Taking the lock orders this after a sleeper's test of its condition.
  sleep_mutex_.lock();
  sleep_mutex_.unlock();
  interrupted_.notify_all();
}

}  // namespace aqlet::sim
