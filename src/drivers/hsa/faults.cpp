#include "drivers/hsa/faults.hpp"

#include <algorithm>
#include <future>

#include "runtime/deadline.hpp"
#include "runtime/process.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace aqlet::hsa {
namespace {

// The event for a reset and its record, which the headers of ROCr 5 lack.
constexpr int kHardwareExceptionEvent = 1;
struct HardwareException {
  static constexpr uint32_t kEcc = 1 << 1;
  hsa_agent_t agent;
  uint32_t type, cause;
};

struct Watches {
  std::mutex mutex;
  std::vector<const FaultWatch*> all;
};

// Never destroyed: a handler cannot be taken back from ROCr.
Watches& watches() {
  static auto* const instance = new Watches;
  return *instance;
}

std::atomic<const Error*> g_loss = nullptr;

Error for_other_gpu(const Error& fault) {
  return extend(fault, "; that was on another GPU, but ROCr would report no later fault, so none can be used");
}

// ROCr aborts the process unless a handler returns success. It calls every handler, and HIP's waits end only if HIP's
// own claims the event or ROCr aborts. So beside HIP, the outcome is HIP's to decide.
hsa_status_t on_system_event(const hsa_amd_event_t* event, void*) noexcept {
  const bool is_reset = static_cast<int>(event->event_type) == kHardwareExceptionEvent;
  if (!is_reset && event->event_type != HSA_AMD_GPU_MEMORY_FAULT_EVENT) return HSA_STATUS_ERROR;
  const auto reset = load_unaligned<HardwareException>(&event->memory_fault);
  const hsa_agent_t gpu = is_reset ? reset.agent : event->memory_fault.agent;
  const Error error = is_reset ? runtime::reset_error(reset.cause & HardwareException::kEcc ? "an ECC error" : "a hang")
                               : runtime::memory_fault_error(event->memory_fault.virtual_address);
  const auto is_there = [&](const FaultWatch* watch) { return watch->gpu.handle == gpu.handle; };
  const auto claims = [&](const FaultWatch* watch) {
    return watch->claims && (is_reset || (is_there(watch) && watch->health && watch->health->is_busy()));
  };

  // First, so that a thread that holds a queue's lock stops waiting for the GPU.
  if (!g_loss)
    g_loss = new Error(error);  // NOLINT(bugprone-unhandled-exception-at-new): a lost GPU must not go unnoticed.
  const std::lock_guard lock(watches().mutex);
  const bool claimed = !is_hip_loaded() && std::any_of(watches().all.begin(), watches().all.end(), claims);
  for (const FaultWatch* watch : watches().all)
    if (watch->health) watch->health->fail(is_there(watch) ? error : for_other_gpu(error));
  return claimed ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

}  // namespace

void listen_for_faults() { AQLET_HSA(hsa_amd_register_system_event_handler, on_system_event, nullptr); }

FaultWatch::FaultWatch(hsa_agent_t watched, bool claims_faults, runtime::Health* queue_health)
    : gpu(watched), claims(claims_faults), health(queue_health) {
  const std::lock_guard lock(watches().mutex);
  refuse_if_lost();
  watches().all.push_back(this);
}

FaultWatch::~FaultWatch() {
  const std::lock_guard lock(watches().mutex);
  std::erase(watches().all, this);
}

bool is_lost() noexcept { return g_loss != nullptr; }

void refuse_if_lost() {
  if (const Error* loss = g_loss) throw extend(*loss, "; after that, no GPU runs anything more for this process");
}

hsa_status_t unless_lost(std::function<hsa_status_t()> call) {
  refuse_if_lost();
  const auto task = std::make_shared<std::packaged_task<hsa_status_t()>>(std::move(call));
  std::future<hsa_status_t> status = task->get_future();
  std::thread thread = runtime::start_thread("aqlet-rocr", [task] { (*task)(); });
  while (status.wait_for(runtime::Deadline().slice()) != std::future_status::ready) {
    if (!is_lost()) continue;
    thread.detach();
    refuse_if_lost();
  }
  thread.join();
  return status.get();
}

}  // namespace aqlet::hsa
