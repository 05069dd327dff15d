// The functions of arithmetic.h with operands that differ by lane, for the vector unit, and with operands that do not,
// for the scalar unit.
#include "arithmetic.h"
#include "portable/portable.h"

using namespace arithmetic;

template <Family Which>
BOTH void evaluate_case(Bits* __restrict out, const Bits* __restrict in, u32 index) {
  Bits* next = out + index * kMostResults;
  auto put = [&](const char*, auto value) { *next++ = to_bits(value); };
  evaluate<Which>(in[3 * index], in[3 * index + 1], in[3 * index + 2], put);
}

#define FAMILY(number)                                                                            \
  extern "C" __global__ void by_lane_##number(Bits* __restrict out, const Bits* __restrict in) {  \
    evaluate_case<Family(number)>(out, in, GID);                                                  \
  }                                                                                               \
  extern "C" __global__ void by_group_##number(Bits* __restrict out, const Bits* __restrict in) { \
    evaluate_case<Family(number)>(out, in, BX);                                                   \
  }

FAMILY(0)
FAMILY(1)
FAMILY(2)
FAMILY(3)
FAMILY(4)
FAMILY(5)
FAMILY(6)
FAMILY(7)
FAMILY(8)
FAMILY(9)
FAMILY(10)
