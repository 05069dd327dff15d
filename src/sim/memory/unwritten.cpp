#include "sim/memory/unwritten.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <new>

#include "sim/isa/simd.hpp"
#include "support/bits.hpp"

namespace aqlet::sim {
namespace {

constexpr uint64_t kPage = 4096;

// A NaN in every float type, and unlike -1 nothing that a host would write itself.
constexpr uint32_t kRareDirt = 0x7ff5'7fa5;

// Hosts write small uploads straight into device memory, and a page that a host has touched can no longer be dirtied.
constexpr uint64_t kDirtiedAtOnce = 4 * kPage;

constexpr auto kRelaxed = std::memory_order_relaxed;

}  // namespace

UnwrittenBytes::UnwrittenBytes(const Mapping& memory, Freshness freshness)
    : memory_(memory),
      dirt_(freshness == Freshness::to_be_dirtied ? kRareDirt : ~0U),
      initial_(freshness == Freshness::written ? 0 : ~uint64_t{0}),
      shadow_size_(ceil_div(memory.size, 64) * 8 + ceil_div(memory.size, kPage)) {
  void* const shadow =
      mmap(nullptr, shadow_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shadow == MAP_FAILED) throw std::bad_alloc();
  madvise(shadow, shadow_size_, MADV_NOHUGEPAGE);
  bits_ = static_cast<uint64_t*>(shadow);
  if (freshness != Freshness::to_be_dirtied) return;
  is_ready_ = reinterpret_cast<uint8_t*>(bits_ + ceil_div(memory.size, 64));
  dirty_what_costs_nothing();
  // An upload would too often leave a single byte equal to its dirt.
  if (memory.size % 4 == 1) set(memory.address + memory.size - 1, 1, true);
}

UnwrittenBytes::~UnwrittenBytes() { munmap(bits_, shadow_size_); }

// The pages that the file already has, from the memory's earlier owners.
void UnwrittenBytes::dirty_what_costs_nothing() {
  const auto seek = [&](uint64_t offset, int what) {
    const off_t found = lseek(memory_.file, static_cast<off_t>(memory_.file_offset + offset), what);
    return found < 0 ? memory_.size : std::min(found - memory_.file_offset, memory_.size);
  };
  for (uint64_t begin = 0, end = std::min(kDirtiedAtOnce, memory_.size); begin < end; end = seek(begin, SEEK_HOLE)) {
    std::fill_n(static_cast<uint32_t*>(memory_.host) + begin / 4, ceil_div(end - begin, 4), dirt_);
    std::fill(is_ready_ + begin / kPage, is_ready_ + ceil_div(end, kPage), 1);
    begin = seek(end, SEEK_DATA);
  }
}

// A page that the file has by now was touched by the host, which may have written any of it.
void UnwrittenBytes::prepare_page(uint64_t page) {
  const std::lock_guard lock(dirtying_);
  if (is_ready_[page]) return;
  const auto start = static_cast<off_t>(memory_.file_offset + page * kPage);
  if (lseek(memory_.file, start, SEEK_DATA) == start) {
    set(memory_.address + page * kPage, kPage, true);
  } else {
    auto* const words = static_cast<uint32_t*>(memory_.host) + page * kPage / 4;
    // The host may be about to write its own part of the page.
    for (uint64_t i = 0; i < ceil_div(std::min(kPage, memory_.size - page * kPage), 4); ++i)
      for (uint32_t zero = 0; !std::atomic_ref(words[i]).compare_exchange_weak(zero, dirt_, kRelaxed) && zero == 0;)
        continue;
  }
  // Release: pairs with prepare(), after which another thread stores to the page.
  std::atomic_ref(is_ready_[page]).store(1, std::memory_order_release);
}

// Calls visit(word of bits, mask of the range's bits in it).
template <class Visit>
void UnwrittenBytes::for_each_word(uint64_t address, uint64_t size, Visit visit) const {
  const uint64_t end = std::min(address - memory_.address + size, memory_.size);
  for (uint64_t at = address - memory_.address; at < end; at = align_down(at, 64) + 64)
    visit(std::atomic_ref(bits_[at / 64]), low_bits(std::min(end - at, 64 - at % 64)) << at % 64);
}

bool UnwrittenBytes::prepare(uint64_t address, uint64_t size) {
  uint64_t any = 0;
  for_each_word(address, size, [&](auto word, uint64_t mask) { any |= (word.load(kRelaxed) ^ initial_) & mask; });
  if (any == 0) return false;
  const uint64_t offset = address - memory_.address, end = std::min(offset + size, memory_.size);
  for (uint64_t page = offset / kPage; is_ready_ && page * kPage < end; ++page)
    if (!std::atomic_ref(is_ready_[page]).load(std::memory_order_acquire)) prepare_page(page);
  return true;
}

uint64_t UnwrittenBytes::marked(uint64_t address, unsigned size) const {
  uint64_t bytes = 0;
  unsigned done = 0;
  for_each_word(address, size, [&](auto word, uint64_t mask) {
    bytes |= ((word.load(kRelaxed) ^ initial_) & mask) >> std::countr_zero(mask) << done;
    done += std::popcount(mask);
  });
  return bytes;
}

// Whole words are compared, so that a byte of an upload that happens to equal its dirt still counts as written.
uint64_t UnwrittenBytes::unwritten(uint64_t address, unsigned size) {
  if (marked(address, size) == 0) return 0;
  const uint64_t end = std::min(address + size, memory_.address + memory_.size);
  for (uint64_t at = align_down(address, 4); at < end; at += 4) {
    auto& word = static_cast<uint32_t*>(memory_.host)[(at - memory_.address) / 4];
    const uint32_t differs = std::atomic_ref(word).load(kRelaxed) ^ dirt_;
    if (differs == 0) continue;
    const uint64_t bytes = marked(at, 4);
    for (unsigned byte = 0; byte < 4; ++byte)
      if ((bytes >> byte & 1) != 0 && bit_field(differs, 8 * byte, 8) != 0) set(at, 4, true);
  }
  return marked(address, size);
}

void UnwrittenBytes::set(uint64_t address, uint64_t size, bool is_written) {
  const uint64_t wanted = is_written ? initial_ : ~initial_;
  for_each_word(address, size, [&](auto word, uint64_t mask) {
    if (((word.load(kRelaxed) ^ wanted) & mask) == 0) return;
    if (wanted != 0)
      word.fetch_or(mask, kRelaxed);
    else
      word.fetch_and(~mask, kRelaxed);
  });
}

void UnwrittenBytes::set_unwritten(uint64_t address, uint64_t bytes) {
  while (bytes != 0) {
    const unsigned first = std::countr_zero(bytes), count = std::countr_one(bytes >> first);
    set(address + first, count, false);
    bytes &= ~(low_bits(count) << first);
  }
}

void UnwrittenMemory::add(const Mapping& memory, Freshness freshness) {
  forget(memory.address, memory.size);
  const std::lock_guard lock(mutex_);
  Allocation& allocation = allocations_[memory.address] = {memory, nullptr};
  if (freshness != Freshness::written) start(allocation, freshness);
}

// With no room for its shadow, an allocation goes unchecked.
void UnwrittenMemory::start(Allocation& allocation, Freshness freshness) try {
  allocation.bytes = std::make_shared<UnwrittenBytes>(allocation.memory, freshness);
  ++partly_written_;
  ++generation_;
} catch (const std::bad_alloc&) {
  return;
}

void UnwrittenMemory::forget(uint64_t address, uint64_t size) {
  const std::lock_guard lock(mutex_);
  for (auto next = allocations_.lower_bound(address); next != allocations_.end() && next->first - address < size;) {
    partly_written_ -= next->second.bytes != nullptr;
    next = allocations_.erase(next);
    ++generation_;
  }
}

UnwrittenMemory::Stretch UnwrittenMemory::find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  Stretch gap{0, next == allocations_.end() ? UINT64_MAX : next->first};
  if (next == allocations_.begin()) return gap;
  const auto& [begin, allocation] = *std::prev(next);
  gap.begin = begin + allocation.memory.size;
  return address < gap.begin ? Stretch{begin, gap.begin, allocation.bytes} : gap;
}

std::shared_ptr<UnwrittenBytes> UnwrittenMemory::find_or_start(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return nullptr;
  auto& [begin, allocation] = *std::prev(next);
  if (address - begin >= allocation.memory.size) return nullptr;
  if (!allocation.bytes) start(allocation, Freshness::written);
  return allocation.bytes;
}

void UnwrittenMemory::note_transfer(uint64_t to, uint64_t from, uint64_t size) {
  if (const auto bytes = find(to).bytes) bytes->set(to, size, true);
  const std::shared_ptr<UnwrittenBytes> source = find(from).bytes;
  if (!source || !source->prepare(from, size)) return;
  const std::shared_ptr<UnwrittenBytes> destination = find_or_start(to);
  for (uint64_t done = 0; destination && done < size; done += 64)
    destination->set_unwritten(to + done, source->unwritten(from + done, std::min<uint64_t>(size - done, 64)));
}

}  // namespace aqlet::sim
