#include "kfd/queue.hpp"

#include <atomic>
#include <utility>

#include "kfd/report.hpp"
#include "kfd/settings.hpp"

namespace aqlet::kfd {
namespace {

constexpr int64_t kNeedScratch64 = 0x1, kNeedScratch32 = 0x400, kReturnScratch = 0x200;

// The driver's exception codes, from its kfd_ioctl.h.
constexpr unsigned kWaveMemoryViolation = 5;
unsigned exception_for(abi::QueueStatus status) {
  using enum abi::QueueStatus;
  switch (status) {
    case trap: return 2;
    case illegal_instruction: return 4;
    case aperture_violation: return 6;
    case bad_dimensions: return 16;
    case bad_lds_size: return 17;
    case bad_code: return 18;
    case bad_group_size: return 21;
    case too_many_registers: return 22;
    case bad_packet: break;
  }
  return 20;
}

}  // namespace

Queue::Queue(VirtualGpu& gpu, abi::AmdQueue& record, uint64_t* doorbell, const SaveAreaHeader* save_area,
             Events& events)
    : gpu_(gpu), record_(record), save_area_(save_area), events_(events) {
  *doorbell = sim::kDoorbellIdle;
  queue_ = gpu.gpu->add_queue({.queue = &record, .doorbell = doorbell, .record = settings().trace, .listener = this});
}

// As the driver's kfd_send_exception_to_runtime does.
void Queue::send_exception(unsigned code) {
  std::atomic_ref(*pointer_to<uint64_t>(save_area_->error_payload_address)).fetch_or(uint64_t{1} << (code - 1));
  events_.set(save_area_->error_event_id);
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

void Queue::stopped(abi::QueueStatus status) {
  if (save_area_) return send_exception(exception_for(status));
  tell_runtime(static_cast<uint32_t>(status));
}

// The driver evicts all of the process's queues on that GPU. The wave's trap handler reports the fault as well.
void Queue::memory_fault(uint64_t address, bool is_write) {
  gpu_.gpu->stop_queues();
  if (save_area_) send_exception(kWaveMemoryViolation);
  events_.raise_memory_fault(kFirstGpuId + gpu_.index, address, is_write);
}

void Queue::gpu_reset() {
  if (!gpu_.was_reset.exchange(true)) events_.raise_reset(kFirstGpuId + gpu_.index);
}

void Queue::completed(const sim::PacketRecord& record) { report_packet(gpu_.index, record_.id, record); }

}  // namespace aqlet::kfd
