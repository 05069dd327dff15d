#include "sim/order/shadow.hpp"

#include "support/bits.hpp"

namespace aqlet::sim {

static_assert(sizeof(Touch) == 40, "the manual gives the size of the shadow");

GlobalShadow::Region& GlobalShadow::region(uint64_t number) {
  {
    const std::shared_lock lock(mutex_);
    if (const auto found = regions_.find(number); found != regions_.end()) return found->second;
  }
  const std::lock_guard lock(mutex_);
  return regions_[number];
}

void GlobalShadow::expand(Page& page) {
  page.lines_ = std::make_unique_for_overwrite<Page::Lines>();
  weight_ += page.weight_ = sizeof(Page::Lines);
  if (const PacketId upload = std::exchange(page.upload_, 0))
    for (Line& line : *page.lines_) line.push_back(Touch::of_transfer(upload, ~ByteMask{0}));
}

void GlobalShadow::grow(Page& page, Line& line) {
  const size_t before = line.capacity();
  line.reserve(before + 1);
  const size_t added = (line.capacity() - before) * sizeof(Touch);
  page.weight_ += added;
  weight_ += added;
}

// The range overlaps the page, and `begin` is inside it.
void GlobalShadow::reset(Page& page, uint64_t begin, uint64_t end, PacketId upload) {
  const std::lock_guard lock(page);
  end = std::min(end, align_down(begin, kPageBytes) + kPageBytes);
  if (end - begin == kPageBytes) {
    page.lines_.reset();
    weight_ -= std::exchange(page.weight_, 0);
    page.upload_ = upload;
    return;
  }
  if (!page.lines_ && page.upload_ == 0 && upload == 0) return;
  for (uint64_t address = align_down(begin, kLineBytes); address < end; address += kLineBytes) {
    Line& touches = line(page, address);
    const ByteMask bytes = bytes_between(address, begin, end);
    for (Touch& touch : touches) touch.bytes &= ~bytes;
    drop_empty(touches);
    if (upload != 0) append(page, touches, Touch::of_transfer(upload, bytes));
  }
}

// A thread may hold a page while it looks for a region, so the two locks are never held together here.
void GlobalShadow::reset(uint64_t address, uint64_t size, PacketId upload) {
  for (const uint64_t end = address + size; address < end;) {
    uint64_t number = address / kRegionBytes;
    Region* pages = upload != 0 ? &region(number) : nullptr;
    if (!pages) {
      const std::shared_lock lock(mutex_);
      const auto next = regions_.lower_bound(number);
      if (next == regions_.end()) return;
      std::tie(number, pages) = std::pair(next->first, &next->second);
    }
    address = std::max(address, number * kRegionBytes);
    for (; address < end && address / kRegionBytes == number; address = align_down(address, kPageBytes) + kPageBytes)
      reset((*pages)[address / kPageBytes % kRegionPages], address, end, upload);
  }
}

// All of it goes, and other threads wait meanwhile: data that outlived its flag would seem to race.
void GlobalShadow::start_afresh() {
  const std::lock_guard lock(clearing_);
  if (weight_ <= kMostBytes) return;
  constexpr uint64_t kStillFull = uint64_t{1} << 62;
  weight_ += kStillFull;
  reset(0, uint64_t{1} << 63);
  weight_ -= kStillFull;
}

}  // namespace aqlet::sim
