// The kernel that the benchmark registers with HIP as a program's own. No other code object has its name.
#include "../device.h"

KERNEL function(float* y, const float* x, float a, int n) {
  const int i = global_id();
  if (i < n) y[i] += a * x[i];
}
