#include "kfd/device.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <ctime>
#include <thread>
#include <utility>

#include "kfd/report.hpp"
#include "kfd/settings.hpp"
#include "kfd/sharing.hpp"
#include "kfd/topology.hpp"
#include "sim/load.hpp"

namespace aqlet::kfd {
namespace {

constexpr uint32_t kMostQueues = 1024;
// ROCm 5 takes the low 32 bits of the first doorbell's offset as its place in the page.
constexpr uint64_t doorbell_page(unsigned gpu) { return uint64_t{gpu + 1} << 32; }

std::atomic<Device*> g_device;

// Out of range for an unknown ID.
unsigned gpu_index(uint32_t gpu_id) { return gpu_id - kFirstGpuId; }
bool is_gpu(uint32_t gpu_id) { return gpu_index(gpu_id) < settings().gpus; }

int get_version(kfd_ioctl_get_version_args& args) {
  args = {1, settings().minor_version};
  return 0;
}

int get_clocks(kfd_ioctl_get_clock_counters_args& args) {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  args.system_clock_freq = 1'000'000'000;
  args.gpu_clock_counter = args.cpu_clock_counter = args.system_clock_counter =
      now.tv_sec * args.system_clock_freq + now.tv_nsec;
  return 0;
}

int get_apertures(kfd_ioctl_get_process_apertures_new_args& args) {
  auto* const apertures = pointer_to<kfd_process_device_apertures>(args.kfd_process_device_apertures_ptr);
  for (unsigned gpu = 0; gpu < std::min(args.num_of_nodes, settings().gpus); ++gpu)
    apertures[gpu] = {.lds_base = sim::kLdsAperture,
                      .lds_limit = sim::kLdsAperture + UINT32_MAX,
                      .scratch_base = sim::kPrivateAperture,
                      .scratch_limit = sim::kPrivateAperture + UINT32_MAX,
                      .gpuvm_base = 0x10000,
                      .gpuvm_limit = (uint64_t{1} << 47) - 1,
                      .gpu_id = kFirstGpuId + gpu,
                      .pad = 0};
  args.num_of_nodes = settings().gpus;
  return 0;
}

// A negative value is a query.
int set_xnack(kfd_ioctl_set_xnack_mode_args& args) {
  const int enabled = settings().target.xnack == Feature::on;
  if (args.xnack_enabled >= 0 && args.xnack_enabled != enabled) return EPERM;
  args.xnack_enabled = enabled;
  return 0;
}

}  // namespace

Device* Device::current() {
  Device* const device = g_device;
  return device && device->process_ == getpid() ? device : nullptr;
}

Device& Device::open() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!current()) g_device = new Device;
  return *g_device;
}

Device::Device()
    : process_(getpid()),
      machine_(sim::load_machine()),
      gpus_(settings().gpus),
      file_("aqlet-kfd", doorbell_page(settings().gpus)),
      memory_(*machine_) {
  for (unsigned gpu = 0; gpu < settings().gpus; ++gpu) {
    sim::GpuOptions options = settings().options;
    options.index = gpu;
    gpus_[gpu].index = gpu;
    gpus_[gpu].gpu = machine_->add_gpu(options);
    gpus_[gpu].doorbells = static_cast<uint64_t*>(file_.map(doorbell_page(gpu), kMostQueues * sizeof(uint64_t)));
    if (!gpus_[gpu].doorbells) throw std::bad_alloc();
  }
  report_mismatches();
}

bool Device::wait_until_idle() {
  using namespace std::chrono_literals;
  uint64_t seen = 0;
  for (auto limit = std::chrono::steady_clock::now() + 1s; std::chrono::steady_clock::now() < limit;) {
    bool is_idle = true;
    uint64_t headway = 0;
    {
      const std::lock_guard lock(queues_mutex_);
      for (const auto& [id, queue] : queues_) {
        is_idle &= queue->is_idle();
        headway += queue->headway();
      }
    }
    if (is_idle) return true;
    if (std::exchange(seen, headway) != headway) limit = std::chrono::steady_clock::now() + 1s;
    std::this_thread::sleep_for(50us);
  }
  return false;
}

int Device::create_queue(kfd_ioctl_create_queue_args& args) {
  // Without copy engines, ROCr copies with its own kernels.
  if (args.queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL || !is_gpu(args.gpu_id)) return EINVAL;
  const std::lock_guard lock(queues_mutex_);
  uint32_t id = 0;
  while (queues_.contains(id)) ++id;
  if (id >= kMostQueues) return ENOMEM;
  const unsigned gpu = gpu_index(args.gpu_id);
  auto* const record = pointer_to<abi::AmdQueue>(args.read_pointer_address - offsetof(abi::AmdQueue, read_index));
  const auto* const save_area = sends_exceptions_ ? pointer_to<SaveAreaHeader>(args.ctx_save_restore_address) : nullptr;
  if (sends_exceptions_ && (!save_area || save_area->error_payload_address == 0)) return EINVAL;
  queues_.emplace(id, std::make_unique<Queue>(gpus_[gpu], *record, gpus_[gpu].doorbells + id, save_area, events_));
  args.queue_id = id;
  args.doorbell_offset = doorbell_page(gpu) + id * sizeof(uint64_t);
  return 0;
}

// Debian 12's kfd_ioctl.h is older than this call.
int Device::enable_runtime(void* argument) {
  struct Arguments {
    uint64_t r_debug;
    uint32_t mode_mask, capabilities_mask;
  };
  constexpr uint32_t kEnable = 1, kDriverDumpsCore = 1U << 31;
  auto& args = *static_cast<Arguments*>(argument);
  sends_exceptions_ = (args.mode_mask & kEnable) != 0;
  // Or ROCr would write a core file of the GPU at each error, through the debugger's interface.
  args.capabilities_mask = kDriverDumpsCore;
  return 0;
}

int Device::update_queue(const kfd_ioctl_update_queue_args& args) {
  const std::lock_guard lock(queues_mutex_);
  const auto queue = queues_.find(args.queue_id);
  if (queue == queues_.end()) return EINVAL;
  queue->second->suspend(args.queue_percentage == 0 || args.ring_base_address == 0);
  return 0;
}

int Device::destroy_queue(uint32_t id) {
  const std::lock_guard lock(queues_mutex_);
  return queues_.erase(id) ? 0 : EINVAL;
}

int Device::release_memory(uint64_t handle) {
  events_.forget_page(memory_.host_address(handle));
  return memory_.release(handle);
}

template <class Arguments>
int Device::set_access(Arguments& args, bool allowed) {
  uint64_t gpus = 0;
  for (const uint32_t id : std::span(pointer_to<uint32_t>(args.device_ids_array_ptr), args.n_devices)) {
    if (!is_gpu(id)) return EINVAL;
    gpus |= uint64_t{1} << gpu_index(id);
  }
  args.n_success = args.n_devices;
  return memory_.set_access(args.handle, gpus, allowed);
}

// The argument structures grow between releases, so only the command's number is compared.
int Device::ioctl(unsigned number, void* argument) {
#define AQLET_CALL(command) _IOC_NR(AMDKFD_IOC_##command)
#define AQLET_ARGS(name) (*static_cast<kfd_ioctl_##name##_args*>(argument))
  // ROCm 5 probes for a debugger interface at every start, and does without.
  constexpr unsigned kOldDebugTrap = 0x82;
  constexpr unsigned kExportDmaBuffer = 0x24, kRuntimeEnable = 0x25, kIpcImport = 0x80, kIpcExport = 0x81;
  switch (number) {
    case AQLET_CALL(GET_VERSION): return get_version(AQLET_ARGS(get_version));
    case AQLET_CALL(GET_CLOCK_COUNTERS): return get_clocks(AQLET_ARGS(get_clock_counters));
    case AQLET_CALL(GET_PROCESS_APERTURES_NEW): return get_apertures(AQLET_ARGS(get_process_apertures_new));
    case AQLET_CALL(SET_XNACK_MODE): return set_xnack(AQLET_ARGS(set_xnack_mode));

    case AQLET_CALL(AVAILABLE_MEMORY): {
      auto& args = AQLET_ARGS(get_available_memory);
      if (!is_gpu(args.gpu_id)) return EINVAL;
      args.available = memory_.available(gpu_index(args.gpu_id));
      return 0;
    }
    case AQLET_CALL(ALLOC_MEMORY_OF_GPU): {
      auto& args = AQLET_ARGS(alloc_memory_of_gpu);
      return is_gpu(args.gpu_id) ? memory_.allocate(args, gpu_index(args.gpu_id)) : EINVAL;
    }
    case AQLET_CALL(FREE_MEMORY_OF_GPU): return release_memory(AQLET_ARGS(free_memory_of_gpu).handle);
    case AQLET_CALL(MAP_MEMORY_TO_GPU): return set_access(AQLET_ARGS(map_memory_to_gpu), true);
    case AQLET_CALL(UNMAP_MEMORY_FROM_GPU): return set_access(AQLET_ARGS(unmap_memory_from_gpu), false);

    case kIpcExport: return export_to_process(memory_, argument);
    case kIpcImport: return import_from_process(memory_, argument);
    case kExportDmaBuffer: return export_dma_buffer(memory_, argument);
    case AQLET_CALL(GET_DMABUF_INFO): return describe_dma_buffer(AQLET_ARGS(get_dmabuf_info));
    case AQLET_CALL(IMPORT_DMABUF): return import_dma_buffer(memory_, AQLET_ARGS(import_dmabuf));

    case AQLET_CALL(CREATE_QUEUE): return create_queue(AQLET_ARGS(create_queue));
    case AQLET_CALL(UPDATE_QUEUE): return update_queue(AQLET_ARGS(update_queue));
    case AQLET_CALL(DESTROY_QUEUE): return destroy_queue(AQLET_ARGS(destroy_queue).queue_id);

    case AQLET_CALL(CREATE_EVENT): {
      auto& args = AQLET_ARGS(create_event);
      return events_.create(args, static_cast<uint64_t*>(memory_.host_address(args.event_page_offset)));
    }
    case AQLET_CALL(DESTROY_EVENT): return events_.destroy(AQLET_ARGS(destroy_event).event_id);
    case AQLET_CALL(SET_EVENT): return events_.set(AQLET_ARGS(set_event).event_id);
    case AQLET_CALL(RESET_EVENT): return events_.reset(AQLET_ARGS(reset_event).event_id);
    case AQLET_CALL(WAIT_EVENTS): return events_.wait(AQLET_ARGS(wait_events));

    // These configure hardware that a simulated GPU does not have.
    case AQLET_CALL(ACQUIRE_VM):
    case AQLET_CALL(SET_MEMORY_POLICY):
    case AQLET_CALL(SET_SCRATCH_BACKING_VA):
    case AQLET_CALL(SET_TRAP_HANDLER):
    case AQLET_CALL(SET_CU_MASK):
    case AQLET_CALL(GET_TILE_CONFIG): return 0;

    case AQLET_CALL(ALLOC_QUEUE_GWS):
      if (!offers_cooperative_launch()) break;
      AQLET_ARGS(alloc_queue_gws).first_gws = 0;
      return 0;

    case kRuntimeEnable:
      if (!settings().has_exceptions()) break;
      return enable_runtime(argument);

    case kOldDebugTrap: return EINVAL;
    default: break;
  }
  report_unsupported_call(number);
  return EINVAL;
#undef AQLET_ARGS
#undef AQLET_CALL
}

}  // namespace aqlet::kfd
