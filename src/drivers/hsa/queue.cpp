// AQL queues from ROCr, and the errors that it reports of them.
#include <algorithm>

#include "drivers/hsa/driver.hpp"
#include "support/error.hpp"

namespace aqlet::hsa {
namespace {

Error error_of(hsa_status_t status) {
  using enum abi::QueueStatus;
  constexpr int kOutOfRegisters = 45;
  switch (static_cast<int>(status)) {
    case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: return runtime::queue_status_error(bad_dimensions);
    case HSA_STATUS_ERROR_INVALID_ALLOCATION: return runtime::queue_status_error(bad_lds_size);
    case HSA_STATUS_ERROR_INVALID_CODE_OBJECT: return runtime::queue_status_error(bad_code);
    case HSA_STATUS_ERROR_INVALID_PACKET_FORMAT: return runtime::queue_status_error(bad_packet);
    case HSA_STATUS_ERROR_INVALID_ARGUMENT: return runtime::queue_status_error(bad_group_size);
    case kOutOfRegisters:
    case HSA_STATUS_ERROR_INVALID_ISA: return runtime::queue_status_error(too_many_registers);
    case HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION: return runtime::queue_status_error(aperture_violation);
    case HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION: return runtime::queue_status_error(illegal_instruction);
    case HSA_STATUS_ERROR_EXCEPTION: return runtime::queue_status_error(trap);
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
      return make_error(Errc::out_of_memory,
                        "ROCr stopped the queue because it has no scratch memory for a kernel; ask for less stack, or "
                        "make its private arrays smaller");
    default:
      return make_error(
          static_cast<int>(status) == HSA_STATUS_ERROR_MEMORY_FAULT ? Errc::memory_fault : Errc::queue_error,
          "ROCr stopped the queue with {cause}", {{"cause", describe(status)}});
  }
}

class Queue : public runtime::HardwareQueue {
 public:
  Queue(hsa_agent_t gpu, uint32_t slots, runtime::Health& health) : health_(health) {
    // It runs on a thread of ROCr's. Without a callback, ROCr would abort the process.
    const auto on_error = [](hsa_status_t status, hsa_queue_t*, void* data) noexcept {
      static_cast<runtime::Health*>(data)->fail(error_of(status));
    };
    AQLET_HSA(hsa_queue_create, gpu, slots, HSA_QUEUE_TYPE_MULTI, on_error, &health, UINT32_MAX, UINT32_MAX, &queue_);
  }
  ~Queue() override {
    System::unwatch(&health_);
    api.hsa_queue_destroy(queue_);
  }

  hsa_queue_t* handle() const { return queue_; }
  abi::AmdQueue& record() const override { return *reinterpret_cast<abi::AmdQueue*>(queue_); }

  // Through ROCr's call, never straight to the register: a tool that intercepts the queue has a doorbell in software.
  // ROCr's store to a doorbell is a release whichever function is called, and this one is the shorter.
  // A signal is passed as its handle is, so the call needs no adapter.
  Doorbell doorbell() const override {
    const auto any_function = reinterpret_cast<void (*)()>(api.hsa_signal_store_relaxed);
    return {reinterpret_cast<decltype(Doorbell::ring)>(any_function), queue_->doorbell_signal.handle};
  }

 private:
  runtime::Health& health_;
  hsa_queue_t* queue_ = nullptr;
};

}  // namespace

std::unique_ptr<runtime::HardwareQueue> Driver::create_queue(uint32_t slots, runtime::Health& health) {
  refuse_if_lost();
  runtime::check_slots(info(), slots, agent_.most_slots);
  auto queue = std::make_unique<Queue>(agent_.gpu, std::max(slots, agent_.least_slots), health);
  // Only packets with a completion signal get timestamps, so launches pay nothing for this.
  AQLET_HSA(hsa_amd_profiling_set_profiler_enabled, queue->handle(), 1);
  System::watch({agent_.gpu, &queue->record(), &health, claims_faults_});
  return queue;
}

}  // namespace aqlet::hsa
