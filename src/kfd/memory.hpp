// The driver's memory. ROCm chooses every address; the driver supplies the pages and shows them to the GPUs.
// Thread-safe. The ioctls return 0 or an errno value.
#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "kfd/ticket.hpp"
#include "sim/machine.hpp"

namespace aqlet::kfd {

// A sparse memory file that stands in for a device node, so that ROCm's own mmap calls just work.
class DeviceFile {
 public:
  DeviceFile(const char* name, uint64_t size);
  DeviceFile(const DeviceFile&) = delete;
  DeviceFile& operator=(const DeviceFile&) = delete;

  int duplicate(int open_flags) const;
  bool is(int descriptor) const;
  int descriptor() const { return descriptor_; }
  // Null on failure.
  void* map(uint64_t offset, uint64_t size) const;
  void discard(uint64_t offset, uint64_t size) const;

 private:
  int descriptor_;
  uint64_t device_ = 0, inode_ = 0;
};

class Memory {
 public:
  // Each GPU's page of registers, in the KFD file.
  static constexpr uint64_t kRegisterPage = 0x1000;

  explicit Memory(sim::Machine& machine);

  const DeviceFile& render_node() const { return render_node_; }

  int allocate(kfd_ioctl_alloc_memory_of_gpu_args& args, unsigned gpu);
  int release(uint64_t handle);
  int set_access(uint64_t handle, uint64_t gpus, bool allowed);
  uint64_t available(unsigned gpu);
  // A descriptor of the buffer's ticket, which is closed when the buffer is released. It is -1 for memory that lies in
  // no file, such as the host's own.
  int lend(uint64_t handle, uint32_t rocm_flags);
  // Maps a lent buffer at `address`, for the host and the GPUs.
  int borrow(const Ticket& ticket, uint64_t address, __u64& handle);
  // Null for an unknown handle.
  void* host_address(uint64_t handle);

 private:
  struct Buffer {
    sim::Mapping mapping;
    unsigned gpu;
    bool is_vram = false;
    // Registered memory that the GPU also sees at its host address.
    bool is_shared = false;
    bool is_borrowed = false;
    std::optional<Ticket> ticket = {};
    int ticket_file = -1;
  };

  void share_address(Buffer& buffer);

  sim::Machine& machine_;
  const DeviceFile render_node_;

  std::mutex mutex_;
  std::map<uint64_t, Buffer> buffers_;
  std::vector<uint64_t> vram_used_;
  uint64_t next_handle_ = 1, next_offset_ = 0x1000;
};

}  // namespace aqlet::kfd
