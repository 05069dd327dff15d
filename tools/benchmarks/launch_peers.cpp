#include "launch_peers.hpp"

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

}  // namespace

RawLoop::RawLoop(std::span<const std::byte> image, const std::string& kernel)
    : rocr_(SharedLibrary::from_rocm(kRocrNames)) {
  CALL(rocr_, hsa_init);
  rocr_.bind(ring_doorbell_, "hsa_signal_store_relaxed");
  find_agents();
  load(image, kernel);
  stride_ = (kernarg_size_ + 63) & ~63U;
  CALL(rocr_, hsa_queue_create, gpu_, kSlots, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0, &queue_);
  CALL(rocr_, hsa_signal_create, 0, 0, nullptr, &done_);
  CALL(rocr_, hsa_amd_memory_pool_allocate, kernarg_pool_, kSlots * stride_, 0, reinterpret_cast<void**>(&kernargs_));
  CALL(rocr_, hsa_amd_agents_allow_access, 1, &gpu_, nullptr, kernargs_);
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

void RawLoop::load(std::span<const std::byte> image, const std::string& kernel) {
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
  hsa_executable_symbol_t symbol{};
  CALL(rocr_, hsa_code_object_reader_create_from_memory, image.data(), image.size(), &reader);
  CALL(rocr_, hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
       &executable);
  CALL(rocr_, hsa_executable_load_agent_code_object, executable, gpu_, reader, nullptr, nullptr);
  CALL(rocr_, hsa_executable_freeze, executable, nullptr);
  CALL(rocr_, hsa_executable_get_symbol_by_name, executable, (kernel + ".kd").c_str(), &gpu_, &symbol);
  CALL(rocr_, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel_);
  CALL(rocr_, hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
       &kernarg_size_);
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
}

HipLoop::HipLoop(std::span<const std::byte> image, const SaxpyArgs& args)
    : hip_(SharedLibrary::from_rocm(kHipNames)), args_(args) {
  hipModule_t module = nullptr;
  hip_.bind(launch_kernel_, "hipModuleLaunchKernel");
  CALL(hip_, hipStreamCreateWithFlags, &stream_, hipStreamNonBlocking);
  CALL(hip_, hipModuleLoadData, &module, image.data());
  CALL(hip_, hipModuleGetFunction, &function_, module, "saxpy");
}

float* HipLoop::allocate(size_t count) {
  void* memory = nullptr;
  check(SharedLibrary::from_rocm(kHipNames).find<int(void**, size_t)>("hipMalloc")(&memory, count * sizeof(float)),
        "hipMalloc");
  return static_cast<float*>(memory);
}

void HipLoop::launch(int count) {
  void* values[] = {&args_.y, &args_.x, &args_.a, &args_.n};
  for (int i = 0; i < count; ++i)
    check(launch_kernel_(function_, kGroups, 1, 1, kBlock, 1, 1, 0, stream_, values, nullptr), "hipModuleLaunchKernel");
}

// Only its address matters.
void HipLoop::function(float*, const float*, float, int) { std::abort(); }

void HipLoop::register_function(std::string bundle) const {
  static const std::string bytes = std::move(bundle);
  static const struct {
    uint32_t magic, version;
    const void *bundle, *unused;
  } wrapper = {0x48495046, 1, bytes.data(), nullptr};
  void* const module = hip_.find<void*(const void*)>("__hipRegisterFatBinary")(&wrapper);
  using Register = void(void*, decltype(&function), const char*, const char*, int, void*, void*, void*, void*, void*);
  hip_.find<Register>("__hipRegisterFunction")(module, function, "function", "function", -1, {}, {}, {}, {}, {});
}

void HipLoop::launch_function(int count) {
  static auto* const push = hip_.find<decltype(__hipPushCallConfiguration)>("__hipPushCallConfiguration");
  static auto* const pop = hip_.find<decltype(__hipPopCallConfiguration)>("__hipPopCallConfiguration");
  static auto* const launch = hip_.find<decltype(hipLaunchKernel)>("hipLaunchKernel");
  void* values[] = {&args_.y, &args_.x, &args_.a, &args_.n};
  for (int i = 0; i < count; ++i) {
    dim3 groups, block;
    size_t lds = 0;
    hipStream_t stream = nullptr;
    check(push(kGroups, kBlock, 0, stream_) || pop(&groups, &block, &lds, &stream), "a call configuration");
    check(launch(reinterpret_cast<const void*>(function), groups, block, values, lds, stream), "hipLaunchKernel");
  }
}

void HipLoop::make_graph() {
  hipGraph_t graph = nullptr;
  CALL(hip_, hipStreamBeginCapture, stream_, hipStreamCaptureModeGlobal);
  launch_function(kChain);
  CALL(hip_, hipStreamEndCapture, stream_, &graph);
  size_t captured = 0;
  CALL(hip_, hipGraphGetNodes, graph, nullptr, &captured);
  if (captured != kChain) throw std::runtime_error("HIP captured " + std::to_string(captured) + " nodes");
  CALL(hip_, hipGraphInstantiate, &graph_, graph, nullptr, nullptr, 0);
}

void HipLoop::launch_graph() { CALL(hip_, hipGraphLaunch, graph_, stream_); }
void HipLoop::drain() { CALL(hip_, hipStreamSynchronize, stream_); }

}  // namespace aqlet::bench
