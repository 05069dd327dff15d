// AQL queues from ROCr, and the errors that it reports of them.
#include <algorithm>
#include <optional>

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
  Queue(const Driver& driver, uint32_t slots, bool claims_faults, runtime::Health& health)
      : gpu_(driver.agent().gpu),
        listener_(std::make_shared<Listener>()),
        watch_(std::in_place, gpu_, claims_faults, &health) {
    listener_->health = &health;
    // It runs on a thread of ROCr's. Without a callback, ROCr would abort the process.
    const auto on_error = [](hsa_status_t status, hsa_queue_t*, void* data) noexcept {
      auto& listener = *static_cast<Listener*>(data);
      const std::lock_guard lock(listener.mutex);
      if (listener.health) listener.health->fail(error_of(status));
    };
    const std::lock_guard lock(driver.system().queue_making);
    AQLET_HSA(hsa_queue_create, gpu_, slots, HSA_QUEUE_TYPE_MULTI, on_error, listener_.get(), UINT32_MAX, UINT32_MAX,
              &queue_);
  }

  // After a memory fault, ROCr up to 6.4 waits for ever in hsa_queue_destroy for a handler that has returned without
  // saying so. The fault may also be on its way. So the waves are stopped first, and the queue may be left behind.
  ~Queue() override {
    api.hsa_queue_inactivate(queue_);
    watch_.reset();
    {
      const std::lock_guard lock(listener_->mutex);
      listener_->health = nullptr;
    }
    try {
      unless_lost([queue = queue_, listener = listener_] { return api.hsa_queue_destroy(queue); });
    } catch (const std::exception&) {
      runtime::keep_for_ever(new (std::nothrow) std::shared_ptr(listener_));
    }
  }

  hsa_queue_t* handle() const { return queue_; }
  abi::AmdQueue& record() const override { return *reinterpret_cast<abi::AmdQueue*>(queue_); }

  // Through ROCr's call, never straight to the register: a tool that intercepts the queue has a doorbell in software.
  // ROCr's store to a doorbell is a release whichever function is called, and this one is the shorter.
  Port port() override {
    // A tool counts packets by the calls that move the write index, and moves the real one itself.
    if (is_tool_loaded()) return {ring_with_index, address_of(queue_), &unseen_write_index_, is_ring_on_gpu()};
    // A signal is passed as its handle is, so the call needs no adapter.
    const auto any_function = reinterpret_cast<void (*)()>(api.hsa_signal_store_relaxed);
    return {reinterpret_cast<decltype(Port::ring)>(any_function), queue_->doorbell_signal.handle, &record().write_index,
            is_ring_on_gpu()};
  }

 private:
  // It outlives a queue that is left behind.
  struct Listener {
    std::mutex mutex;
    runtime::Health* health = nullptr;
  };

  static void ring_with_index(uint64_t handle, uint64_t packet_index) noexcept {
    const auto* const queue = pointer_to<hsa_queue_t>(handle);
    api.hsa_queue_store_write_index_relaxed(queue, packet_index + 1);
    api.hsa_signal_store_relaxed(queue->doorbell_signal, static_cast<hsa_signal_value_t>(packet_index));
  }

  // ROCr 7 puts it there when HSA_ALLOCATE_QUEUE_DEV_MEM is set.
  bool is_ring_on_gpu() const {
    hsa_amd_pointer_info_t info{};
    info.size = sizeof info;
    AQLET_HSA(hsa_amd_pointer_info, queue_->base_address, &info, nullptr, nullptr, nullptr);
    return info.type == HSA_EXT_POINTER_TYPE_HSA && info.agentOwner.handle == gpu_.handle;
  }

  const hsa_agent_t gpu_;
  const std::shared_ptr<Listener> listener_;
  std::optional<FaultWatch> watch_;
  hsa_queue_t* queue_ = nullptr;
  uint64_t unseen_write_index_ = 0;
};

}  // namespace

std::unique_lock<std::mutex> Driver::lock_before_first_queue() const {
  return has_made_queue_ ? std::unique_lock<std::mutex>() : std::unique_lock(system_->queue_making);
}

std::unique_ptr<runtime::HardwareQueue> Driver::create_queue(uint32_t slots, runtime::Health& health) {
  require_one_rocr();
  runtime::check_slots(info(), slots, agent_.most_slots);
  auto queue = std::make_unique<Queue>(*this, std::max(slots, agent_.least_slots), watch_.claims, health);
  has_made_queue_ = true;
  // For the timestamps of events. HIP has it on for all its queues too.
  AQLET_HSA(hsa_amd_profiling_set_profiler_enabled, queue->handle(), 1);
  return queue;
}

}  // namespace aqlet::hsa
