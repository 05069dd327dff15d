#include "kfd/ticket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

namespace aqlet::kfd {
namespace {

int open_descriptor_of(pid_t process, int descriptor, int flags) {
  return open(fmt::format("/proc/{}/fd/{}", process, descriptor).c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

}  // namespace

int Ticket::write() const {
  const int descriptor = memfd_create("aqlet-ticket", MFD_CLOEXEC);
  if (descriptor < 0 || pwrite(descriptor, this, sizeof *this, 0) == sizeof *this) return descriptor;
  close(descriptor);
  return -1;
}

std::optional<Ticket> Ticket::read(pid_t holder, int descriptor) {
  const int own = open_descriptor_of(holder, descriptor, O_RDONLY);
  if (own < 0) return {};
  Ticket ticket{};
  const bool is_whole = pread(own, &ticket, sizeof ticket, 0) == sizeof ticket;
  close(own);
  return is_whole && ticket.mark == kMark ? std::optional(ticket) : std::nullopt;
}

bool Ticket::map(void* address) const {
  const int own = open_descriptor_of(process, file, O_RDWR);
  if (own < 0) return false;
  void* const start =
      mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, own, static_cast<off_t>(offset));
  close(own);
  return start != MAP_FAILED;
}

}  // namespace aqlet::kfd
