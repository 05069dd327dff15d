// Device memory that two processes share, or that is mapped twice.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.hpp"

__global__ void add(int* words, int amount) { words[threadIdx.x] += amount; }

namespace {

constexpr int kWords = 100;

void borrow(int from_parent) {
  hipIpcMemHandle_t handles[2];
  CHECK(read(from_parent, handles, sizeof handles) == sizeof handles);
  // The only flag that is allowed, whose value has changed since our headers.
  const unsigned lazy_peer_access = hip_major() < 6 ? 0 : 1;
  int* words = nullptr;
  HIP_OK(hipIpcOpenMemHandle(reinterpret_cast<void**>(&words), handles[0], lazy_peer_access));
  CHECK(fetch(words + kWords - 1) == 3);
  add<<<1, kWords>>>(words, 4);
  HIP_OK(hipDeviceSynchronize());
  HIP_OK(hipIpcCloseMemHandle(words));

  // The second handle is damaged past the process's number.
  handles[1].reserved[4] ^= 0x40;
  void* nothing = nullptr;
  CHECK(hipIpcOpenMemHandle(&nothing, handles[1], lazy_peer_access) != hipSuccess);
}

// The child is made before either process starts HIP.
void lend() {
  int ends[2];
  CHECK(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    close(ends[1]);
    borrow(ends[0]);
    std::exit(0);
  }
  int* const neighbour = device_array<int>(kWords);
  int* const words = device_array<int>(kWords);
  add<<<1, kWords>>>(words, 3);
  HIP_OK(hipDeviceSynchronize());
  hipIpcMemHandle_t handles[2];
  HIP_OK(hipIpcGetMemHandle(&handles[0], words));
  HIP_OK(hipIpcGetMemHandle(&handles[1], device_array<int>(1 << 20)));
  CHECK(write(ends[1], handles, sizeof handles) == sizeof handles);
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  add<<<1, kWords>>>(words, 5);
  CHECK(fetch(words) == 12 && fetch(words + kWords - 1) == 12 && fetch(neighbour) == 0);
}

// ROCr 5.2 cannot export one.
void dma_buffer() {
  int* const words = device_array<int>(kWords);
  void* const exporter = dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf");
  CHECK(exporter || hip_major() < 6);
  if (!exporter) return;
  hipExternalMemoryHandleDesc file{.type = hipExternalMemoryHandleTypeOpaqueFd};
  uint64_t offset = 0;
  using Export = int(const void*, size_t, int*, uint64_t*);
  CHECK(reinterpret_cast<Export*>(exporter)(words, kWords * sizeof(int), &file.handle.fd, &offset) == 0);
  file.size = offset + kWords * sizeof(int);
  hipExternalMemory_t memory = nullptr;
  HIP_OK(hipImportExternalMemory(&memory, &file));
  const hipExternalMemoryBufferDesc part{.offset = offset, .size = kWords * sizeof(int)};
  int* again = nullptr;
  HIP_OK(hipExternalMemoryGetMappedBuffer(reinterpret_cast<void**>(&again), memory, &part));
  add<<<1, kWords>>>(again, 6);
  CHECK(again != words && fetch(words + kWords - 1) == 6);
}

}  // namespace

int main(int count, char** words) { return run_scenarios({{"lend", lend}, {"dma_buffer", dma_buffer}}, count, words); }
