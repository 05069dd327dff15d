// Kernels that share a name. UNIT 0 is the program, 1 another file of it, and 2 its library.
#include <aqlet/hip.hpp>

#include "check.hpp"

template <int N>
__constant__ long setting = 0;
template <int N>
__global__ void get(long* out) {
  *out = setting<N>;
}

// The two copies have the same code, and differ only in the variable that they read.
static __device__ long own = 0;
static __global__ void get_own(long* out) { *out = own; }
static __global__ void set_own(long value) { own = value; }

using Function = void (*)(long*);
Function prepare_other_file();
void prepare_library(long* out);

#if UNIT == 1
Function prepare_other_file() {
  set_own<<<1, 1>>>(11);
  return get_own;
}
#elif UNIT == 2
void prepare_library(long* out) {
  const long value = 42;
  HIP_OK(hipMemcpyToSymbol(setting<1>, &value, sizeof value));
  set_own<<<1, 1>>>(12);
  get_own<<<1, 1>>>(out);
  get<1><<<1, 1>>>(out);
}
#else
namespace {

long through_aqlet(Function function, long* out) {
  const aqlet::Device device = aqlet::hip::device(0);
  HIP_OK(hipDeviceSynchronize());
  const aqlet::Queue queue = device.queue();
  queue.launch(aqlet::hip::kernel(device, function), {.groups = 1, .block = 1}, out);
  queue.wait();
  return fetch(out);
}

void takes_the_copy_that_hip_takes() {
  long* const out = device_array<long>(1);
  prepare_library(out);
  CHECK(through_aqlet(get<1>, out) == 42);
  const Function other = prepare_other_file();
  set_own<<<1, 1>>>(10);
  get<1><<<1, 1>>>(out);
  CHECK(fetch(out) == 42 && through_aqlet(get<1>, out) == 42);
  CHECK(through_aqlet(get_own, out) == 10 && through_aqlet(other, out) == 11);
}

}  // namespace

int main(int count, char** words) { return run_scenarios({{"copies", takes_the_copy_that_hip_takes}}, count, words); }
#endif
