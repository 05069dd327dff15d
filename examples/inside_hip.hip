// aqlet in a HIP program, one call site at a time.
//   hipcc -std=c++20 --offload-arch=gfx90a inside_hip.hip $(pkg-config --cflags --libs aqlet) -o inside_hip
//   aqlet exec -- ./inside_hip       (or just ./inside_hip, with a GPU)
#include <hip/hip_runtime.h>

#include <aqlet/hip.hpp>
#include <iostream>

__global__ void add(int* values, int amount) { values[blockIdx.x * blockDim.x + threadIdx.x] += amount; }

int main() try {
  hipStream_t raw = nullptr;
  int* values = nullptr;
  if (hipStreamCreate(&raw) || hipMalloc(&values, 1024 * sizeof(int)) ||
      hipMemsetAsync(values, 0, 1024 * sizeof(int), raw))
    return 1;

  const aqlet::hip::Stream stream(raw);
  const aqlet::Kernel kernel = aqlet::hip::kernel(stream.device(), add);
  const aqlet::Launch shape{.groups = 4, .block = 256};

  // As before; then with aqlet's checks; then a hundred launches for the price of a few.
  add<<<4, 256, 0, raw>>>(values, 1);
  stream.launch(kernel, shape, values, 10);
  aqlet::Recorder recorder(stream.device());
  for (int i = 0; i < 100; ++i) recorder.launch(kernel, shape, values, 100);
  stream.submit(recorder.finish());

  int first = 0;
  if (hipMemcpyAsync(&first, values, sizeof first, hipMemcpyDeviceToHost, raw)) return 1;
  stream.wait();
  std::cout << "The result is " << first << "\n";
} catch (const aqlet::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
