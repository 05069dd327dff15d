#include "sim_gemm.hpp"

#include <immintrin.h>

#include <bit>
#include <numeric>
#include <random>

namespace aqlet::bench {
namespace {

constexpr size_t kHalfSide = HalfMatrices::kSide, kRows = 6, kColumns = 16, kLanes = 8;

[[gnu::target("avx2,fma,f16c")]] void multiply(const HalfMatrices& matrices, float* a, float* panel, float* c) {
  for (size_t at = 0; at < kHalfSide * kHalfSide; at += kLanes)
    _mm256_storeu_ps(&a[at], _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(&matrices.a[at]))));
  for (size_t column = 0; column < kHalfSide; column += kColumns) {
    for (size_t k = 0; k < kHalfSide; ++k)
      for (size_t j = 0; j < kColumns; ++j)
        panel[k * kColumns + j] = _cvtsh_ss(matrices.b[(column + j) * kHalfSide + k]);
    for (size_t row = 0; row < kHalfSide; row += kRows) {
      __m256 left[kRows] = {}, right[kRows] = {};
      for (size_t k = 0; k < kHalfSide; ++k) {
        const __m256 low = _mm256_loadu_ps(&panel[k * kColumns]), high = _mm256_loadu_ps(&panel[k * kColumns + kLanes]);
#pragma GCC unroll 6
        for (size_t i = 0; i < kRows; ++i) {
          const __m256 factor = _mm256_set1_ps(a[(row + i) * kHalfSide + k]);
          left[i] = _mm256_fmadd_ps(factor, low, left[i]);
          right[i] = _mm256_fmadd_ps(factor, high, right[i]);
        }
      }
#pragma GCC unroll 6
      for (size_t i = 0; i < kRows; ++i) {
        _mm256_storeu_ps(&c[(row + i) * kHalfSide + column], left[i]);
        _mm256_storeu_ps(&c[(row + i) * kHalfSide + column + kLanes], right[i]);
      }
    }
  }
}

}  // namespace

HalfMatrices::HalfMatrices() {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): every run is to be the same
  std::vector<int16_t> numbers[2];
  for (std::vector<uint16_t>* halves : {&a, &b}) {
    for (size_t i = 0; i < size_t{kHalfSide} * kHalfSide; ++i) {
      const int16_t number = numbers[halves == &b].emplace_back(static_cast<int>(random() % 7) - 3);
      halves->push_back(std::bit_cast<uint16_t>(static_cast<_Float16>(number)));
    }
  }
  for (size_t i = 0; i < kHalfSide; ++i) {
    const int16_t* const row = &numbers[0][i * kHalfSide];
    for (size_t j = 0; j < kHalfSide; ++j)
      product.push_back(static_cast<float>(std::inner_product(row, row + kHalfSide, &numbers[1][j * kHalfSide], 0)));
  }
}

SimGemm::SimGemm(const File& file, const DeviceOptions& options, const HalfMatrices& matrices)
    : device_(Device::open("sim:" + file.code_objects().front().target().processor, options)),
      kernel_(device_.load(file).kernel("half_gemm")),
      a_(device_.upload(matrices.a)),
      b_(device_.upload(matrices.b)),
      result_(device_.zeros<float>(matrices.product.size())) {}

void SimGemm::run() const {
  constexpr uint32_t kTiles = kHalfSide / 128;
  queue_.launch(kernel_, {.groups = {kTiles, kTiles}, .block = 256}, a_, b_, result_, HalfMatrices::kSide);
  queue_.wait();
}

NativeGemm::NativeGemm(const HalfMatrices& matrices)
    : matrices_(matrices), a_(kHalfSide * kHalfSide), panel_(kHalfSide * kColumns), result_(kHalfSide * kHalfSide) {}

void NativeGemm::run() const { multiply(matrices_, a_.data(), panel_.data(), result_.data()); }

}  // namespace aqlet::bench
