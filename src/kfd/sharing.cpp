#include "kfd/sharing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace aqlet::kfd {
namespace {

// The 16 bytes by which processes name a buffer. The owner's handle tells a descriptor that has been used again.
struct ShareHandle {
  pid_t holder;
  int descriptor;
  uint64_t handle;
};

}  // namespace

int export_to_process(Memory& memory, void* argument) {
  struct Arguments {
    uint64_t handle;
    ShareHandle share;
    uint32_t gpu_id, flags;
  };
  auto& args = *static_cast<Arguments*>(argument);
  args.share = {getpid(), memory.lend(args.handle, args.flags), 0};
  const std::optional<Ticket> ticket = Ticket::read(args.share.holder, args.share.descriptor);
  if (!ticket) return EINVAL;
  args.share.handle = ticket->handle;
  return 0;
}

int import_from_process(Memory& memory, void* argument) {
  struct Arguments {
    __u64 handle, va_addr, mmap_offset;
    ShareHandle share;
    uint32_t gpu_id, flags;
  };
  auto& args = *static_cast<Arguments*>(argument);
  const std::optional<Ticket> ticket = Ticket::read(args.share.holder, args.share.descriptor);
  if (!ticket || ticket->handle != args.share.handle) return EINVAL;
  // Without an offset, ROCm would not note the buffer's GPU.
  args.mmap_offset = ticket->offset;
  args.flags = ticket->rocm_flags;
  return memory.borrow(*ticket, args.va_addr, args.handle);
}

int export_dma_buffer(Memory& memory, void* argument) {
  struct Arguments {
    uint64_t handle;
    uint32_t flags;
    int descriptor;
  };
  auto& args = *static_cast<Arguments*>(argument);
  args.descriptor = fcntl(memory.lend(args.handle, 0), args.flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 3);
  return args.descriptor < 0 ? EINVAL : 0;
}

int describe_dma_buffer(kfd_ioctl_get_dmabuf_info_args& args) {
  const std::optional<Ticket> ticket = Ticket::read(getpid(), static_cast<int>(args.dmabuf_fd));
  if (!ticket) return EINVAL;
  args.size = ticket->size;
  args.metadata_size = 0;
  args.gpu_id = ticket->gpu_id;
  args.flags = ticket->flags;
  return 0;
}

int import_dma_buffer(Memory& memory, kfd_ioctl_import_dmabuf_args& args) {
  const std::optional<Ticket> ticket = Ticket::read(getpid(), static_cast<int>(args.dmabuf_fd));
  return ticket ? memory.borrow(*ticket, args.va_addr, args.handle) : EINVAL;
}

}  // namespace aqlet::kfd
