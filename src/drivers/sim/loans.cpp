#include "drivers/sim/loans.hpp"

#include <sys/mman.h>

#include "drivers/sim/pages.hpp"
#include "sim/quarantine.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

// The bytes of the pages that hold a range. Compilers widen loads, so whole pages are mapped.
size_t page_bytes(uint64_t address, size_t size) { return align_up(address % kPageBytes + size, kPageBytes); }

}  // namespace

void* Loans::add(void* host, size_t size, uint64_t gpus) {
  const size_t offset = address_of(host) % kPageBytes, mapped = page_bytes(offset, size);
  void* const reserved = mmap(nullptr, mapped + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (reserved == MAP_FAILED) throw std::bad_alloc();
  const uint64_t first_page = address_of(reserved) + kGuardBytes, device = first_page + offset;
  machine_.map({first_page, static_cast<std::byte*>(host) - offset, mapped, gpus, true});
  machine_.note_allocation(device, size, offset, mapped - offset - size);
  const std::lock_guard lock(mutex_);
  loans_.emplace(device, Loan{static_cast<std::byte*>(host), size});
  return pointer_to<void>(device);
}

void Loans::remove(void* device) noexcept {
  std::unique_lock lock(mutex_);
  const size_t size = loans_.extract(address_of(device)).mapped().size;
  lock.unlock();
  const uint64_t first_page = align_down(address_of(device), kPageBytes);
  machine_.unmap(first_page);
  munmap(pointer_to<void>(first_page - kGuardBytes), page_bytes(address_of(device), size) + 2 * kGuardBytes);
}

void* Loans::on_host(const void* device) {
  const std::lock_guard lock(mutex_);
  if (const auto after = loans_.upper_bound(address_of(device)); after != loans_.begin())
    if (const auto& [start, loan] = *std::prev(after); address_of(device) - start <= loan.size)
      return loan.host + (address_of(device) - start);
  return const_cast<void*>(device);
}

}  // namespace aqlet::sim
