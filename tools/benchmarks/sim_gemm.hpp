// A product of matrices of halves, on the software GPU's matrix instructions and as a tuned loop on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "aqlet/aqlet.hpp"

namespace aqlet::bench {

// Small whole numbers, so that every order of summation gives `product`. B lies by columns.
struct HalfMatrices {
  static constexpr uint32_t kSide = 768;

  HalfMatrices();

  std::vector<uint16_t> a, b;
  std::vector<float> product;
};

class SimGemm {
 public:
  SimGemm(const File& file, const DeviceOptions& options, const HalfMatrices& matrices);

  void run() const;
  std::vector<float> result() const { return result_.download(); }

 private:
  Device device_;
  Kernel kernel_;
  Buffer<uint16_t> a_, b_;
  Buffer<float> result_;
  Queue queue_ = device_.queue();
};

// As a BLAS does it: the factors are widened and packed, and a tile of 6 by 16 sums stays in AVX2's registers.
class NativeGemm {
 public:
  // Borrows the matrices.
  explicit NativeGemm(const HalfMatrices& matrices);

  void run() const;
  std::vector<float> result() const { return result_; }

 private:
  const HalfMatrices& matrices_;
  mutable std::vector<float> a_, panel_, result_;
};

}  // namespace aqlet::bench
