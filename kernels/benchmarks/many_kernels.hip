// 2,000 kernels with the long names and argument lists of a maths library, for the load benchmark.
#include "../device.h"

namespace library::detail {

template <int Variant, class Element, class Accumulator>
__global__ void strided_batched_update(const Element* a, long stride_a, const Element* b, long stride_b, Element* c,
                                       long stride_c, Accumulator alpha, Accumulator beta, int rows, int columns) {
  const int i = global_id();
  if (i < rows) c[i * stride_c] = alpha * a[i * stride_a] + beta * b[columns * stride_b] + Variant;
}

#define ONE(n)                                                                                                     \
  template __global__ void strided_batched_update<n, float, float>(const float*, long, const float*, long, float*, \
                                                                   long, float, float, int, int);
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)
#define HALF(n, a, b, c, d, e) HUNDRED(n##a) HUNDRED(n##b) HUNDRED(n##c) HUNDRED(n##d) HUNDRED(n##e)
#define THOUSAND(n) HALF(n, 0, 1, 2, 3, 4) HALF(n, 5, 6, 7, 8, 9)

THOUSAND(1)
THOUSAND(2)

}  // namespace library::detail
