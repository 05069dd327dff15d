// The kernels whose launches are timed.
#include "../device.h"

KERNEL saxpy(float* y, const float* x, float a, int n) {
  const int i = global_id();
  if (i < n) y[i] += a * x[i];
}

struct Problem {
  float* y;
  const float* x;
  float a[11];
  int n;
};
KERNEL with_struct(Problem problem) {
  const int i = global_id();
  if (i < problem.n) problem.y[i] += problem.a[10] * problem.x[i];
}

KERNEL twenty(float* y0, const float* x0, float a0, int n0, float* y1, const float* x1, float a1, int n1, float* y2,
              const float* x2, float a2, int n2, float* y3, const float* x3, float a3, int n3, float* y4,
              const float* x4, float a4, int n4) {
  const int i = global_id();
  if (i < n0 + n1 + n2 + n3 + n4)
    y0[i] = y1[i] = y2[i] = y3[i] = y4[i] = a0 * x0[i] + a1 * x1[i] + a2 * x2[i] + a3 * x3[i] + a4 * x4[i];
}
