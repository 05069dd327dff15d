// The software GPU's peers: the benchmark kernel on whichever OpenCL platform has a given name.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aqlet::bench {

constexpr uint32_t kTile = 16;

// Two square matrices, and their product as the kernel rounds it.
struct Matrices {
  explicit Matrices(uint32_t side);

  uint32_t n;
  std::vector<float> a, b, product;
};

// Its handles last until the process ends. Throws std::runtime_error.
class OpenClMultiply {
 public:
  OpenClMultiply(std::string_view platform_name, const std::string& source, const Matrices& matrices);

  void run() const;
  std::vector<float> result() const;
  unsigned threads() const { return threads_; }

 private:
  const size_t n_;
  cl_uint threads_ = 0;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  cl_mem result_ = nullptr;
};

}  // namespace aqlet::bench
