// What HIP's copies and fills, and the host itself, do to fresh device memory. Only the kernel `wrong` uses bytes that
// nothing wrote.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

#define HIP(call) \
  if ((call) != hipSuccess) std::exit(std::printf("line %d failed\n", __LINE__))

constexpr size_t kWords = 64, kBytes = 4 * kWords;

__global__ void right(unsigned* out, const unsigned* in) { out[threadIdx.x] = in[threadIdx.x] * 3; }
template <int Case>
__global__ void wrong(unsigned* out, const unsigned* in) {
  out[threadIdx.x] = in[threadIdx.x] * (2 * Case + 1) + 1;
}
__global__ void skipped(unsigned* out, unsigned value) { out[threadIdx.x] = value; }

namespace {

unsigned* fresh(size_t bytes = kBytes) {
  unsigned* memory = nullptr;
  HIP(hipMalloc(&memory, bytes));
  return memory;
}

unsigned first_word(const unsigned* memory) {
  std::vector<unsigned> words(kWords);
  HIP(hipMemcpy(words.data(), memory, kBytes, hipMemcpyDeviceToHost));
  return words[0];
}

size_t resident_mebibytes() {
  size_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident >> 8;
}

}  // namespace

int main() {
  unsigned* const out = fresh();
  const unsigned dirt = first_word(fresh());
  std::printf("fresh memory is %s\n", dirt == 0 ? "clean" : "dirty");

  unsigned *const filled = fresh(), *const uploaded = fresh(), *const copied = fresh(), *const by_kernel = fresh();
  HIP(hipMemset(filled, 0, kBytes));
  const std::vector<unsigned> ones(kWords, ~0U);
  HIP(hipMemcpy(uploaded, ones.data(), kBytes, hipMemcpyHostToDevice));
  HIP(hipMemcpy(copied, uploaded, kBytes, hipMemcpyDeviceToDevice));
  skipped<<<1, kWords>>>(by_kernel, dirt);
  for (const unsigned* in : {filled, uploaded, copied, by_kernel}) right<<<1, kWords>>>(out, in);

  unsigned* const half = fresh();
  HIP(hipMemcpy(half, ones.data(), kBytes / 2, hipMemcpyHostToDevice));
  wrong<1><<<1, kWords>>>(out, half);
  HIP(hipMemcpy(copied, half, kBytes, hipMemcpyDeviceToDevice));
  wrong<2><<<1, kWords>>>(out, copied);
  HIP(hipDeviceSynchronize());

  const size_t before = resident_mebibytes();
  for (int i = 0; i < 3; ++i) {
    unsigned* const middle = fresh(size_t{1} << 30) + (1 << 27);
    // The virtual GPU shows all its memory to the host, which writes one page before any kernel has, and one after.
    std::memset(middle, 0, kBytes);
    right<<<1, kWords>>>(out, middle);
    skipped<<<1, kWords>>>(middle + 1024, 1);
    HIP(hipDeviceSynchronize());
    std::memset(middle + 1024 + kWords, 0, kBytes);
    right<<<1, kWords>>>(out, middle + 1024 + kWords);
    if (i == 0) wrong<3><<<1, kWords>>>(out, middle + 2048);
    HIP(hipDeviceSynchronize());
  }
  std::printf("large buffers are %s\n", resident_mebibytes() < before + 64 ? "sparse" : "resident");
}
