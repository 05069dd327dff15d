#include "kfd/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "kfd/settings.hpp"
#include "support/error.hpp"

namespace aqlet::kfd {

DeviceFile::DeviceFile(const char* name, uint64_t size) : descriptor_(memfd_create(name, MFD_CLOEXEC)) {
  struct stat status{};
  if (descriptor_ < 0 || ftruncate(descriptor_, static_cast<off_t>(size)) != 0 || fstat(descriptor_, &status) != 0)
    throw make_error(Errc::no_such_device, "cannot create the virtual GPU's memory file: {cause}",
                     {{"cause", std::generic_category().message(errno)}});
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

int DeviceFile::duplicate(int open_flags) const {
  return fcntl(descriptor_, open_flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 3);
}

bool DeviceFile::is(int descriptor) const {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

void* DeviceFile::map(uint64_t offset, uint64_t size) const {
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, static_cast<off_t>(offset));
  return start == MAP_FAILED ? nullptr : start;
}

void DeviceFile::discard(uint64_t offset, uint64_t size) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

// The file is so large that offsets never need to be reused.
Memory::Memory(sim::Machine& machine)
    : machine_(machine), render_node_("aqlet-render", uint64_t{1} << 56), vram_used_(settings().gpus) {}

int Memory::allocate(kfd_ioctl_alloc_memory_of_gpu_args& args, unsigned gpu) {
  const std::lock_guard lock(mutex_);
  const uint64_t size = align_up(args.size, 4096);
  Buffer buffer{{args.va_addr, nullptr, size, 0}, gpu};
  if (args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
    buffer.mapping.host = pointer_to(args.mmap_offset);
  } else if (args.flags & KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP) {
    args.mmap_offset = kRegisterPage * (gpu + 1);
  } else if (args.flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT)) {
    buffer.is_vram = (args.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0;
    if (size > kVramBytes - (buffer.is_vram ? vram_used_[gpu] : 0)) return ENOMEM;
    // The GPU sees VRAM through a mapping of its own, so what ROCm hides from the host stays hidden.
    buffer.mapping.host = buffer.is_vram ? render_node_.map(next_offset_, size) : pointer_to(args.va_addr);
    if (!buffer.mapping.host) return ENOMEM;
    if (buffer.is_vram) vram_used_[gpu] += size;
    if (buffer.is_vram) buffer.mapping.file = render_node_.descriptor();
    args.mmap_offset = buffer.mapping.file_offset = next_offset_;
    buffer.ticket = {.process = getpid(),
                     .file = render_node_.descriptor(),
                     .handle = next_handle_,
                     .offset = next_offset_,
                     .size = size,
                     .gpu_id = args.gpu_id,
                     .flags = args.flags};
    next_offset_ += size;
  }
  buffer.mapping.on_host = !buffer.is_vram;
  if (buffer.mapping.host && buffer.mapping.address) machine_.map(buffer.mapping);
  if (args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) share_address(buffer);
  args.handle = next_handle_++;
  buffers_.emplace(args.handle, buffer);
  return 0;
}

// A current driver has shared virtual memory, with which registered memory keeps its host address. The virtual one
// has only this much of it, which HIP 7 relies on for __managed__ variables.
void Memory::share_address(Buffer& buffer) {
  const uint64_t start = address_of(buffer.mapping.host), size = buffer.mapping.size;
  const auto is_taken = [&](const auto& entry) {
    const sim::Mapping& other = entry.second.mapping;
    const uint64_t seen_at = entry.second.is_shared ? address_of(other.host) : other.address;
    return seen_at < start + size && start < seen_at + other.size;
  };
  if (!settings().has_exceptions() || start == buffer.mapping.address || std::ranges::any_of(buffers_, is_taken))
    return;
  buffer.is_shared = true;
  machine_.map({start, buffer.mapping.host, size, 0, true});
}

int Memory::lend(uint64_t handle, uint32_t rocm_flags) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return -1;
  Buffer& buffer = found->second;
  if (buffer.ticket && buffer.ticket_file < 0) {
    buffer.ticket->rocm_flags = rocm_flags;
    buffer.ticket_file = buffer.ticket->write();
  }
  return buffer.ticket_file;
}

// ROCm has reserved the addresses, and unmaps them. To the checks it is host memory, which others may write unseen.
int Memory::borrow(const Ticket& ticket, uint64_t address, __u64& handle) {
  if (address == 0 || !ticket.map(pointer_to(address))) return EINVAL;
  const std::lock_guard lock(mutex_);
  const Buffer buffer{
      .mapping = {address, pointer_to(address), ticket.size, 0, true}, .gpu = 0, .is_borrowed = true, .ticket = ticket};
  machine_.map(buffer.mapping);
  handle = next_handle_++;
  buffers_.emplace(handle, buffer);
  return 0;
}

int Memory::release(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.extract(handle);
  if (!found) return EINVAL;
  const Buffer& buffer = found.mapped();
  if (buffer.mapping.host && buffer.mapping.address) machine_.unmap(buffer.mapping.address);
  if (buffer.is_shared) machine_.unmap(address_of(buffer.mapping.host));
  if (buffer.ticket_file >= 0) close(buffer.ticket_file);
  if (buffer.mapping.file_offset) render_node_.discard(buffer.mapping.file_offset, buffer.mapping.size);
  if (!buffer.is_vram) return 0;
  munmap(buffer.mapping.host, buffer.mapping.size);
  vram_used_[buffer.gpu] -= buffer.mapping.size;
  return 0;
}

int Memory::set_access(uint64_t handle, uint64_t gpus, bool allowed) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return EINVAL;
  sim::Mapping& mapping = found->second.mapping;
  // Since the import, ROCm has mapped this process's own render node there.
  if (allowed && found->second.is_borrowed && found->second.ticket && !found->second.ticket->map(mapping.host))
    return EINVAL;
  mapping.gpus = allowed ? mapping.gpus | gpus : mapping.gpus & ~gpus;
  if (mapping.host && mapping.address) machine_.set_access(mapping.address, mapping.gpus);
  if (found->second.is_shared) machine_.set_access(address_of(mapping.host), mapping.gpus);
  return 0;
}

uint64_t Memory::available(unsigned gpu) {
  const std::lock_guard lock(mutex_);
  return kVramBytes - vram_used_[gpu];
}

void* Memory::host_address(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  const auto found = buffers_.find(handle);
  return found == buffers_.end() ? nullptr : found->second.mapping.host;
}

}  // namespace aqlet::kfd
