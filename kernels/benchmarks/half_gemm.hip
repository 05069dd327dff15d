// C = A * B' for square matrices of halves, with sums in floats, on the matrix instructions of CDNA. A work-group of
// four waves takes a tile of 128 by 128 through LDS. `n` is a multiple of 128.
#include "../device.h"

using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Half8 = _Float16 __attribute__((ext_vector_type(8)));
using Float16 = float __attribute__((ext_vector_type(16)));

constexpr u32 kTile = 128, kDepth = 32, kPieces = kDepth / 8;

KERNEL __launch_bounds__(256) half_gemm(const Half8* a, const Half8* b, float* c, u32 n) {
  __shared__ Half8 left[kTile][kPieces], right[kTile][kPieces];
  const u32 item = item_id(), lane = item % 64, top = item / 128 * 64, side = item / 64 % 2 * 64;
  const u32 first_row = group_id(1) * kTile, first_column = group_id(0) * kTile;
  Float16 sums[2][2] = {};
  for (u32 k = 0; k < n / 8; k += kPieces) {
    for (u32 first = 0; first < kTile * kPieces; first += 256) {
      const u32 at = first + item;
      left[at / kPieces][at % kPieces] = a[(first_row + at / kPieces) * (n / 8) + k + at % kPieces];
      right[at / kPieces][at % kPieces] = b[(first_column + at / kPieces) * (n / 8) + k + at % kPieces];
    }
    sync_group();
    for (u32 piece = 0; piece < kPieces; piece += 2) {
      for (u32 i = 0; i < 2; ++i) {
        for (u32 j = 0; j < 2; ++j) {
          const Half8 x = left[top + 32 * i + lane % 32][piece + lane / 32];
          const Half8 y = right[side + 32 * j + lane % 32][piece + lane / 32];
          sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x8f16(Half4(x.lo), Half4(y.lo), sums[i][j], 0, 0, 0);
          sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x8f16(Half4(x.hi), Half4(y.hi), sums[i][j], 0, 0, 0);
        }
      }
    }
    sync_group();
  }
#pragma unroll
  for (u32 at = 0; at < 64; ++at) {
    const u32 i = at / 32, j = at / 16 % 2, row = at % 16 / 4 * 8 + lane / 32 * 4 + at % 4;
    c[(first_row + top + 32 * i + row) * n + first_column + side + 32 * j + lane % 32] = sums[i][j][at % 16];
  }
}
