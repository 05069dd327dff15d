// What aqlet's launch is compared with: HIP, and the leanest loop that a person would write on HSA. Both are found at
// run time, so that one program times any ROCm release, and both use the ROCr that aqlet uses.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "support/shared_library.hpp"

namespace aqlet::bench {

constexpr uint32_t kGroups = 4, kBlock = 256, kItems = kGroups * kBlock;

struct SaxpyArgs {
  float* y;
  const float* x;
  float a;
  int n;
};

// It checks nothing, serves one thread, and counts on being drained before its ring is full.
class RawLoop {
 public:
  RawLoop(std::span<const std::byte> image, const SaxpyArgs& args);
  void launch(int count);
  void drain();

 private:
  static constexpr uint32_t kSlots = 4096;
  void find_agents();
  void load(std::span<const std::byte> image);

  const SharedLibrary rocr_;
  const SaxpyArgs args_;
  decltype(&hsa_signal_store_relaxed) ring_doorbell_ = nullptr;
  hsa_agent_t gpu_{};
  hsa_amd_memory_pool_t kernarg_pool_{};
  hsa_queue_t* queue_ = nullptr;
  hsa_signal_t done_{};
  uint64_t kernel_ = 0, next_ = 0;
  uint32_t kernarg_size_ = 0, stride_ = 0;
  std::byte *kernargs_ = nullptr, *next_kernarg_ = nullptr;
};

class HipLoop {
 public:
  HipLoop(std::span<const std::byte> image, const SaxpyArgs& args);
  void launch(int count);
  // A chain of kernel nodes, which is given no patching to do. `bundle` is the offload bundle of the same image.
  void make_graph(const std::string& bundle, int nodes);
  void launch_graph();
  void drain();

  hipStream_t stream() const { return stream_; }
  std::string version() const { return hip_.version(); }

 private:
  const void* register_kernel(const std::string& bundle) const;

  const SharedLibrary hip_;
  SaxpyArgs args_;
  decltype(&hipModuleLaunchKernel) launch_kernel_ = nullptr;
  hipStream_t stream_ = nullptr;
  hipFunction_t function_ = nullptr;
  hipGraphExec_t graph_ = nullptr;
};

}  // namespace aqlet::bench
