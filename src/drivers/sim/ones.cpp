#include "drivers/sim/ones.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "drivers/sim/pages.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

// A process can have only some 65,000 mappings, so small buffers get none, and the file is not too small.
constexpr size_t kSmallestMapped = 1 << 20, kFileSize = 4 << 20;

int make_file() {
  const int file = memfd_create("aqlet-ones", MFD_CLOEXEC);
  const std::vector<std::byte> ones(kFileSize, std::byte{0xff});
  if (file < 0 || write(file, ones.data(), kFileSize) == static_cast<ssize_t>(kFileSize)) return file;
  close(file);
  return -1;
}

}  // namespace

Ones::~Ones() {
  if (file_ >= 0) close(file_);
}

bool Ones::fill(void* memory, size_t size) {
  auto* const bytes = static_cast<std::byte*>(memory);
  const size_t mapped = size < kSmallestMapped ? 0 : align_down(size, kPageBytes);
  std::memset(bytes + mapped, 0xff, size - mapped);
  if (mapped == 0) return true;
  const std::lock_guard lock(mutex_);
  if (file_ < 0) file_ = make_file();
  for (size_t done = 0; done < mapped; done += kFileSize)
    if (mmap(bytes + done, std::min(kFileSize, mapped - done), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file_,
             0) == MAP_FAILED)
      return false;
  return true;
}

}  // namespace aqlet::sim
