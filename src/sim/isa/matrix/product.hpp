// D = A * B + C across a whole wave, whatever EXEC is: MFMA on CDNA and WMMA on RDNA, dense, sparse or scaled.
//
// Each operand is first unpacked to one row for each of the items that a lane holds, so an element's place is its item
// times 64 plus its lane. Decoding lists those places, and one routine then multiplies every shape where it lies.
// Sums run along k in single precision, or in double for doubles. Hardware's order of summation is not documented.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/isa/narrow_floats.hpp"

namespace aqlet::sim {

struct MatrixOp {
  // Where the operands are in Instruction::src. A sparse instruction's C is its destination.
  static constexpr unsigned kA = 0, kB = 1, kC = 2, kIndices = 3, kScaleOfA = 3, kScaleOfB = 4;
  static constexpr unsigned kMostItems = 32;
  // So many values of k have one scale.
  static constexpr unsigned kScaledDepth = 32;

  // xf32 is a float with ten bits of mantissa.
  enum class Format : uint8_t { f64, f32, xf32, f16, bf16, narrow, integer };

  struct Matrix {
    Format format = Format::f32;
    unsigned bits = 32;
    NarrowFloat narrow = {};
    bool is_signed = true;
    // In each lane.
    unsigned items = 0;
    // For even and for odd items.
    bool negate[2] = {};
    bool absolute = false, flushes_denormals = false;
  };
  // The places of A[i][0], B[0][0] and C[i][0] for one row of one block. The next column of B or C is in the next lane,
  // and so is the next row of A.
  struct RowPlaces {
    uint16_t a, b, c;
  };

  // D lies as C does.
  Matrix a, b, c;
  unsigned m = 0, n = 0;
  std::vector<RowPlaces> rows;
  // What each k adds to those places. A sparse A has two entries for every four of B.
  std::vector<uint16_t> a_by_k, b_by_k;

  // For each lane, the one whose B it takes. Empty if that is its own.
  std::vector<uint8_t> b_lanes;
  // gfx11 gives a 16-bit C one half of each register.
  unsigned first_c_item = 0, c_item_step = 1;
  bool is_sparse = false, is_scaled = false, saturates = false;
};

// For an instruction that has its operands and its MatrixOp.
Handler matrix_handler(const Instruction& instruction);

}  // namespace aqlet::sim
