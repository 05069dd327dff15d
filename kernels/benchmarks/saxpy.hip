// The four-argument kernel whose launch is timed.
#include "../device.h"

KERNEL saxpy(float* y, const float* x, float a, int n) {
  const int i = global_id();
  if (i < n) y[i] += a * x[i];
}
