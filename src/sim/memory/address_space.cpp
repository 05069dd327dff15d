#include "sim/memory/address_space.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

bool allows(const Mapping& mapping, unsigned gpu) { return (mapping.gpus >> gpu & 1) != 0; }

}  // namespace

AddressSpace::Reader::Reader(AddressSpace& space) : space_(space) {
  const std::lock_guard lock(space_.readers_mutex_);
  space_.readers_.push_back(this);
}

AddressSpace::Reader::~Reader() {
  const std::lock_guard lock(space_.readers_mutex_);
  std::erase(space_.readers_, this);
}

void AddressSpace::map(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  mappings_[mapping.address] = mapping;
}

void AddressSpace::set_access(uint64_t address, uint64_t gpus) {
  const std::lock_guard lock(mutex_);
  if (const auto found = mappings_.find(address); found != mappings_.end()) found->second.gpus = gpus;
}

uint64_t AddressSpace::unmap(uint64_t address) {
  uint64_t size = 0;
  {
    const std::lock_guard lock(mutex_);
    const auto found = mappings_.find(address);
    if (found == mappings_.end()) return 0;
    size = found->second.size;
    allocations_.erase(allocations_.lower_bound(address), allocations_.lower_bound(address + size));
    unwritten_.forget(address, size);
    mappings_.erase(found);
  }
  wait_for_readers();
  return size;
}

// A reader that found the mapping pinned itself before it took the lock, so its pin is visible here.
void AddressSpace::wait_for_readers() {
  const std::lock_guard lock(readers_mutex_);
  for (const Reader* reader : readers_) {
    const uint64_t seen = reader->turns_.load(std::memory_order_acquire);
    while (seen % 2 != 0 && reader->turns_.load(std::memory_order_acquire) == seen)
      std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

void AddressSpace::note_allocation(uint64_t address, uint64_t size, uint64_t guard_before, uint64_t guard_after,
                                   std::shared_ptr<const HostStack> where) {
  const std::lock_guard lock(mutex_);
  // Whatever was here before has been given out again.
  auto first = allocations_.lower_bound(address);
  if (first != allocations_.begin() && address - std::prev(first)->first < std::prev(first)->second.size) --first;
  allocations_.erase(first, allocations_.lower_bound(address + size));
  allocations_[address] = {size, guard_before, guard_after, false, std::move(where), nullptr};
}

void AddressSpace::note_freed(uint64_t address, std::shared_ptr<const HostStack> where) {
  unwritten_.forget(address);
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.freed) return;
  found->second.freed = true;
  found->second.freed_at = std::move(where);
}

void AddressSpace::note_device_memory(uint64_t address, uint64_t size, Freshness freshness) {
  const std::shared_lock lock(mutex_);
  const auto found = mapping_at(address);
  if (found == mappings_.end() || !fits(address - found->first, size, found->second.size)) return;
  Mapping part = found->second;
  if (freshness == Freshness::to_be_dirtied && (part.file < 0 || address % 4096 != 0)) return;
  part.host = static_cast<std::byte*>(part.host) + (address - part.address);
  part.file_offset += address - part.address;
  part.address = address;
  part.size = size;
  unwritten_.add(part, freshness);
}

void AddressSpace::forget_allocation(uint64_t address) {
  unwritten_.forget(address);
  const std::lock_guard lock(mutex_);
  allocations_.erase(address);
}

AddressSpace::Mappings::const_iterator AddressSpace::mapping_at(uint64_t address) const {
  auto found = mappings_.upper_bound(address);
  if (found == mappings_.begin()) return mappings_.end();
  --found;
  return address - found->first < found->second.size ? found : mappings_.end();
}

Window AddressSpace::find(uint64_t address, unsigned gpu, bool exact) const {
  const std::shared_lock lock(mutex_);
  auto found = mapping_at(address);
  if (found == mappings_.end() || !allows(found->second, gpu)) return {};
  Window window{found->first, found->first + found->second.size, static_cast<std::byte*>(found->second.host),
                found->second.on_host};
  // An access may straddle two mappings that continue each other.
  ++found;
  if (found != mappings_.end() && found->first == window.end && found->second.host == window.at(window.end) &&
      allows(found->second, gpu))
    window.end += found->second.size;
  return exact ? narrow(window, address) : window;
}

// Guards reach no further than their allocation's mapping.
Window AddressSpace::narrow(Window window, uint64_t address) const {
  const uint64_t mapped_end = window.end;
  const auto next = allocations_.upper_bound(address);
  if (next != allocations_.begin()) {
    const auto& [begin, allocation] = *std::prev(next);
    const uint64_t end = begin + allocation.size;
    if (address < end) return allocation.freed ? Window{} : window.within(begin, end);
    if (end >= window.begin && begin >= window.begin) window = window.within(end + allocation.guard_after, mapped_end);
  }
  if (next != allocations_.end() && next->first < mapped_end)
    window = window.within(0, next->first - std::min(next->first, next->second.guard_before));
  return window.holds(address) ? window : Window{};
}

Diagnosis AddressSpace::diagnose(uint64_t address, unsigned gpu) const {
  using Cause = Diagnosis::Cause;
  const std::shared_lock lock(mutex_);
  const auto mapping = mapping_at(address);
  if (mapping != mappings_.end() && !allows(mapping->second, gpu))
    return {Cause::no_access, mapping->first, mapping->second.size};

  // Further off than this, a buffer is no better a guess than any other.
  constexpr uint64_t kNearby = 1 << 20;
  Diagnosis best;
  uint64_t best_distance = kNearby;
  const auto consider = [&](uint64_t begin, uint64_t size, Cause cause) {
    const uint64_t distance = address < begin ? begin - address : address - std::min(address, begin + size);
    if (distance >= best_distance) return;
    best = {cause, begin, size};
    best_distance = distance;
  };
  const auto next = allocations_.upper_bound(address);
  if (next != allocations_.begin()) {
    const auto& [begin, allocation] = *std::prev(next);
    const bool inside = address - begin < allocation.size;
    if (inside || !allocation.freed)
      consider(begin, allocation.size, allocation.freed ? Cause::freed : Cause::outside_allocation);
  }
  if (next != allocations_.end() && !next->second.freed)
    consider(next->first, next->second.size, Cause::outside_allocation);
  return best;
}

BufferInfo AddressSpace::buffer_at(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return {};
  const auto& [begin, allocation] = *std::prev(next);
  if (address - begin >= allocation.size) return {};
  return {begin, allocation.size, allocation.allocated_at, allocation.freed_at};
}

}  // namespace aqlet::sim
