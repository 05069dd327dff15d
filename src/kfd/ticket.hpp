// What another process needs in order to map a buffer. A ticket is kept in a small memory file, whose descriptor stands
// in for a DMA buffer's.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace aqlet::kfd {

struct Ticket {
  static constexpr uint64_t kMark = 0x7265'6666'7562'7161;

  // A new descriptor, which the caller owns, or -1.
  int write() const;
  // Empty if that descriptor of that process is no ticket.
  static std::optional<Ticket> read(pid_t holder, int descriptor);
  // Maps the buffer, over whatever is at `address`. It fails if the buffer's owner has ended.
  bool map(void* address) const;

  uint64_t mark = kMark;
  // The owner, its descriptor for the memory's file, and its handle for the buffer.
  pid_t process;
  int file;
  uint64_t handle;
  uint64_t offset, size;
  // As the buffer was allocated, and the flags that ROCm asks to have back.
  uint32_t gpu_id, flags, rocm_flags = 0;
};

}  // namespace aqlet::kfd
