#include "kfd/queue.hpp"

#include <atomic>
#include <utility>

#include "kfd/report.hpp"
#include "kfd/settings.hpp"

namespace aqlet::kfd {
namespace {

constexpr int64_t kNeedScratch64 = 0x1, kNeedScratch32 = 0x400, kReturnScratch = 0x200;

}  // namespace

Queue::Queue(sim::Gpu& gpu, unsigned gpu_index, abi::AmdQueue& record, uint64_t* doorbell, Events& events)
    : gpu_index_(gpu_index), record_(record), events_(events) {
  *doorbell = sim::kDoorbellIdle;
  queue_ = gpu.add_queue({.queue = &record, .doorbell = doorbell, .record = settings().trace, .listener = this});
}

// ROCr handles the code on a thread of its own, and stores 0 when the queue may go on.
void Queue::tell_runtime(int64_t code) {
  abi::AmdSignal& signal = inactive_signal();
  std::atomic_ref(signal.value).store(code, std::memory_order_release);
  if (signal.event_mailbox) events_.set(signal.event_id);
}

bool Queue::scratch_ready(uint32_t bytes_per_lane, uint32_t wave_size) {
  if (scratch_ != Scratch::idle && std::atomic_ref(inactive_signal().value).load(std::memory_order_acquire) != 0)
    return false;
  if (std::exchange(scratch_, Scratch::idle) == Scratch::returning) return true;

  const uint64_t unit = settings().processor->scratch_unit;
  if (uint64_t{bytes_per_lane} * wave_size > (record_.scratch_ring_size >> 12) * unit) {
    scratch_ = Scratch::growing;
    tell_runtime(wave_size == 32 ? kNeedScratch32 : kNeedScratch64);
    return false;
  }
  // ROCr lends a large scratch for one dispatch. The simulated GPU has its own, so it can give the loan back at once.
  if ((record_.properties & abi::AmdQueue::kUseScratchOnce) == 0) return true;
  scratch_ = Scratch::returning;
  tell_runtime(kReturnScratch);
  return false;
}

void Queue::finding(const Error& error) { report_finding(error); }
void Queue::memory_fault(uint64_t address, bool is_write) {
  events_.raise_memory_fault(kFirstGpuId + gpu_index_, address, is_write);
}
void Queue::completed(const sim::PacketRecord& record) { report_packet(gpu_index_, record_.id, record); }

}  // namespace aqlet::kfd
