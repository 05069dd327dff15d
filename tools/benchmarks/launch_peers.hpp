// What aqlet's launch is compared with: HIP, and the leanest loop that a person would write on HSA. Both are found at
// run time, so that one program times any ROCm release, and both use the ROCr that aqlet uses.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "aqlet/detail/quick_launch.hpp"
#include "support/shared_library.hpp"

namespace aqlet::bench {

constexpr uint32_t kGroups = 4, kBlock = 256, kItems = kGroups * kBlock;
constexpr int kChain = 1000;

struct SaxpyArgs {
  float* y;
  const float* x;
  float a;
  int n;
};

template <class Arguments>
struct RawLaunch {
  uint32_t groups, block;
  Arguments args;
};
template <class Arguments>
RawLaunch(uint32_t, uint32_t, Arguments) -> RawLaunch<Arguments>;

// It checks nothing, serves one thread, and counts on being drained before its ring is full. Like aqlet, it prefetches
// the ring's slots, and leaves in its blocks the bytes that never change.
class RawLoop {
 public:
  enum Doorbell : uint8_t { kEach, kOnce };

  RawLoop(std::span<const std::byte> image, const std::string& kernel);

  // `next(i)` gives a RawLaunch. With Blank, it writes each block whole, as a loop over several kernels must.
  template <Doorbell Ring = kEach, bool Barrier = true, bool Blank = false, class Next>
  void launch(int count, Next next);
  void drain();

 private:
  static constexpr uint32_t kSlots = 4096;
  void find_agents();
  void load(std::span<const std::byte> image, const std::string& kernel);

  const SharedLibrary rocr_;
  decltype(&hsa_signal_store_relaxed) ring_doorbell_ = nullptr;
  hsa_agent_t gpu_{};
  hsa_amd_memory_pool_t kernarg_pool_{};
  hsa_queue_t* queue_ = nullptr;
  hsa_signal_t done_{};
  uint64_t kernel_ = 0, next_ = 0;
  uint32_t kernarg_size_ = 0, stride_ = 0;
  std::byte* kernargs_ = nullptr;
};

template <RawLoop::Doorbell Ring, bool Barrier, bool Blank, class Next>
void RawLoop::launch(int count, Next next) {
  constexpr size_t kArgBytes = sizeof(decltype(next(0).args)), kHiddenBytes = 256, kGridDims = 64;
  // Three dimensions; a dispatch with agent-scope fences.
  constexpr uint32_t kHeader = 0x00030a02 | Barrier << 8;
  auto* const ring = static_cast<hsa_kernel_dispatch_packet_t*>(queue_->base_address);
  auto& write_index = reinterpret_cast<amd_queue_t*>(queue_)->write_dispatch_id;
  const hsa_signal_t doorbell = queue_->doorbell_signal;
  const uint64_t kernel = kernel_, stride = stride_;
  const bool is_v5 = kernarg_size_ >= kArgBytes + kHiddenBytes, is_first = next_ == 0;
  std::byte* block = kernargs_;
  uint64_t index = next_;
  for (int i = 0; i < count; ++i, ++index, block += stride) {
    const auto launch = next(i);
    auto& packet = ring[index % kSlots];
    detail::prefetch_to_write<8 * sizeof packet>(&packet);
    if (Blank || is_first) {
      is_v5 ? std::memset(block + kArgBytes, 0, kHiddenBytes) : std::memset(block, 0, stride);
      if (is_v5) block[kArgBytes + kGridDims] = std::byte{3};
    }
    std::memcpy(block, &launch.args, kArgBytes);
    const uint64_t sizes = launch.block | uint64_t{0x100010000};
    if (is_v5) {
      const uint64_t groups = launch.groups | uint64_t{1} << 32, depth = 1 | sizes << 32;
      std::memcpy(block + kArgBytes, &groups, 8);
      std::memcpy(block + kArgBytes + 8, &depth, 8);
      block[kArgBytes + 16] = std::byte{1};
    }
    std::memcpy(&packet.workgroup_size_x, &sizes, 8);
    packet.grid_size_x = launch.groups * launch.block, packet.grid_size_y = packet.grid_size_z = 1;
    packet.private_segment_size = packet.group_segment_size = 0;
    packet.kernel_object = kernel, packet.kernarg_address = block;
    packet.reserved2 = packet.completion_signal.handle = 0;
    if (Ring == kEach || i + 1 == count) write_index = index + 1;
    std::atomic_ref(reinterpret_cast<uint32_t&>(packet)).store(kHeader, std::memory_order_release);
    if (Ring == kEach || i + 1 == count) ring_doorbell_(doorbell, static_cast<int64_t>(index));
  }
  next_ = index;
}

class HipLoop {
 public:
  HipLoop(std::span<const std::byte> image, const SaxpyArgs& args);
  // From hipMalloc, until exit.
  static float* allocate(size_t count);
  void launch(int count);
  // Registers the kernel in this offload bundle as a compiler would, for function().
  void register_function(std::string bundle) const;
  static void function(float*, const float*, float, int);
  // What function<<<groups, block, 0, stream>>>() compiles to.
  void launch_function(int count);
  // A chain of such launches, which is given no patching to do.
  void make_graph();
  void launch_graph();
  void drain();

  hipStream_t stream() const { return stream_; }
  std::string version() const { return hip_.version(); }

 private:
  const SharedLibrary hip_;
  SaxpyArgs args_;
  decltype(&hipModuleLaunchKernel) launch_kernel_ = nullptr;
  hipStream_t stream_ = nullptr;
  hipFunction_t function_ = nullptr;
  hipGraphExec_t graph_ = nullptr;
};

}  // namespace aqlet::bench
