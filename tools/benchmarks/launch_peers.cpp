#include "launch_peers.hpp"

#include <hsa/amd_hsa_queue.h>

#include <atomic>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace aqlet::bench {
namespace {

constexpr const char* kRocrNames[] = {"libhsa-runtime64.so.1"};
constexpr const char* kHipNames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"};

// Both use 0 for success.
void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}
#define CALL(library, function, ...) check(library.find<decltype(function)>(#function)(__VA_ARGS__), #function)

template <class Item>
hsa_status_t collect(Item item, void* items) {
  static_cast<std::vector<Item>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

// The start of code object v5's hidden arguments, for this one grid.
struct Hidden {
  uint32_t groups[3];
  uint16_t block[3], remainder[3];
  uint64_t reserved[2], offset[3];
  uint16_t dimensions;
};
constexpr Hidden kHidden{{kGroups, 1, 1}, {kBlock, 1, 1}, {}, {}, {}, 3};

}  // namespace

RawLoop::RawLoop(std::span<const std::byte> image, const SaxpyArgs& args)
    : rocr_(SharedLibrary::from_rocm(kRocrNames)), args_(args) {
  CALL(rocr_, hsa_init);
  rocr_.bind(ring_doorbell_, "hsa_signal_store_relaxed");
  find_agents();
  load(image);
  stride_ = (kernarg_size_ + 63) & ~63U;
  CALL(rocr_, hsa_queue_create, gpu_, kSlots, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0, &queue_);
  CALL(rocr_, hsa_signal_create, 0, 0, nullptr, &done_);
  CALL(rocr_, hsa_amd_memory_pool_allocate, kernarg_pool_, kSlots * stride_, 0, reinterpret_cast<void**>(&kernargs_));
  CALL(rocr_, hsa_amd_agents_allow_access, 1, &gpu_, nullptr, kernargs_);
  next_kernarg_ = kernargs_;
}

void RawLoop::find_agents() {
  std::vector<hsa_agent_t> agents;
  CALL(rocr_, hsa_iterate_agents, collect<hsa_agent_t>, &agents);
  for (const hsa_agent_t agent : agents) {
    hsa_device_type_t type{};
    CALL(rocr_, hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU && !gpu_.handle) gpu_ = agent;
    std::vector<hsa_amd_memory_pool_t> pools;
    if (type == HSA_DEVICE_TYPE_CPU)
      CALL(rocr_, hsa_amd_agent_iterate_memory_pools, agent, collect<hsa_amd_memory_pool_t>, &pools);
    for (const hsa_amd_memory_pool_t pool : pools) {
      uint32_t flags = 0;
      CALL(rocr_, hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
      if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT && !kernarg_pool_.handle) kernarg_pool_ = pool;
    }
  }
}

void RawLoop::load(std::span<const std::byte> image) {
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
  hsa_executable_symbol_t symbol{};
  CALL(rocr_, hsa_code_object_reader_create_from_memory, image.data(), image.size(), &reader);
  CALL(rocr_, hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
       &executable);
  CALL(rocr_, hsa_executable_load_agent_code_object, executable, gpu_, reader, nullptr, nullptr);
  CALL(rocr_, hsa_executable_freeze, executable, nullptr);
  CALL(rocr_, hsa_executable_get_symbol_by_name, executable, "saxpy.kd", &gpu_, &symbol);
  CALL(rocr_, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_);
  CALL(rocr_, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
       &kernarg_size_);
}

void RawLoop::launch(int count) {
  auto* const ring = static_cast<hsa_kernel_dispatch_packet_t*>(queue_->base_address);
  for (int i = 0; i < count; ++i, next_kernarg_ += stride_) {
    std::memcpy(next_kernarg_, &args_, sizeof args_);
    if (kernarg_size_ >= sizeof args_ + sizeof kHidden)
      std::memcpy(next_kernarg_ + sizeof args_, &kHidden, sizeof kHidden);
    const hsa_kernel_dispatch_packet_t packet{0, 0, kBlock, 1, 1, 0, kItems, 1, 1, 0, 0, kernel_, next_kernarg_, 0, {}};
    auto* const slot = reinterpret_cast<uint32_t*>(ring + next_ % kSlots);
    std::memcpy(slot + 1, reinterpret_cast<const std::byte*>(&packet) + 4, 60);
    reinterpret_cast<amd_queue_t*>(queue_)->write_dispatch_id = next_ + 1;
    // Three dimensions; a dispatch with the barrier bit and agent-scope fences.
    std::atomic_ref(*slot).store(0x00030b02, std::memory_order_release);
    ring_doorbell_(queue_->doorbell_signal, static_cast<int64_t>(next_++));
  }
}

void RawLoop::drain() {
  ring_doorbell_(done_, 1);
  auto& packet = static_cast<hsa_barrier_and_packet_t*>(queue_->base_address)[next_ % kSlots];
  packet = {HSA_PACKET_TYPE_INVALID, 0, 0, {}, 0, done_};
  reinterpret_cast<amd_queue_t*>(queue_)->write_dispatch_id = next_ + 1;
  // A barrier with system-scope fences.
  std::atomic_ref(packet.header).store(0x1503, std::memory_order_release);
  ring_doorbell_(queue_->doorbell_signal, static_cast<int64_t>(next_++));
  const auto wait = rocr_.find<decltype(hsa_signal_wait_scacquire)>("hsa_signal_wait_scacquire");
  while (wait(done_, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) != 0) continue;
  // As aqlet and HIP do, it goes back to memory that is still in the cache.
  next_kernarg_ = kernargs_;
}

HipLoop::HipLoop(std::span<const std::byte> image, const SaxpyArgs& args)
    : hip_(SharedLibrary::from_rocm(kHipNames)), args_(args) {
  hipModule_t module = nullptr;
  hip_.bind(launch_kernel_, "hipModuleLaunchKernel");
  CALL(hip_, hipStreamCreateWithFlags, &stream_, hipStreamNonBlocking);
  CALL(hip_, hipModuleLoadData, &module, image.data());
  CALL(hip_, hipModuleGetFunction, &function_, module, "saxpy");
}

void HipLoop::launch(int count) {
  void* values[] = {&args_.y, &args_.x, &args_.a, &args_.n};
  for (int i = 0; i < count; ++i)
    check(launch_kernel_(function_, kGroups, 1, 1, kBlock, 1, 1, 0, stream_, values, nullptr), "hipModuleLaunchKernel");
}

// HIP 5.2 captures only a program's own kernels, so this one is registered as a compiler would do it.
const void* HipLoop::register_kernel(const std::string& bundle) const {
  static const std::string bytes = bundle;
  static const struct {
    uint32_t magic, version;
    const void *bundle, *unused;
  } wrapper = {0x48495046, 1, bytes.data(), nullptr};
  void* const module = hip_.find<void*(const void*)>("__hipRegisterFatBinary")(&wrapper);
  using Register = void(void*, const void*, const char*, const char*, int, void*, void*, void*, void*, void*);
  hip_.find<Register>("__hipRegisterFunction")(module, &bytes, "saxpy", "saxpy", -1, {}, {}, {}, {}, {});
  return &bytes;
}

void HipLoop::make_graph(const std::string& bundle, int nodes) {
  const void* const kernel = register_kernel(bundle);
  void* values[] = {&args_.y, &args_.x, &args_.a, &args_.n};
  hipGraph_t graph = nullptr;
  CALL(hip_, hipStreamBeginCapture, stream_, hipStreamCaptureModeGlobal);
  for (int i = 0; i < nodes; ++i) CALL(hip_, hipLaunchKernel, kernel, dim3(kGroups), dim3(kBlock), values, 0, stream_);
  CALL(hip_, hipStreamEndCapture, stream_, &graph);
  size_t captured = 0;
  CALL(hip_, hipGraphGetNodes, graph, nullptr, &captured);
  if (captured != static_cast<size_t>(nodes))
    throw std::runtime_error("HIP captured " + std::to_string(captured) + " nodes");
  CALL(hip_, hipGraphInstantiate, &graph_, graph, nullptr, nullptr, 0);
}

void HipLoop::launch_graph() { CALL(hip_, hipGraphLaunch, graph_, stream_); }
void HipLoop::drain() { CALL(hip_, hipStreamSynchronize, stream_); }

}  // namespace aqlet::bench
