#include "runtime/queue/checkpoints.hpp"

#include <algorithm>

namespace aqlet::runtime {
namespace {

// Launches end a span at each quarter of either ring, so they never have more than eight under way.
constexpr size_t kSpare = 10;

}  // namespace

Checkpoints::Checkpoints(Context& context, SignalHandle& counter) : context_(context), counter_(counter) {
  reserve();
  open_span();
}

void Checkpoints::open_span() noexcept {
  open_ = free_.back();
  free_.pop_back();
  counter_ = open_.signal;
}

void Checkpoints::reserve() {
  if (records_.size() < count_ + 2 * kSpare) {
    std::rotate(records_.begin(), records_.begin() + static_cast<ptrdiff_t>(first_), records_.end());
    first_ = 0;
    records_.resize(2 * (count_ + 2 * kSpare));
  }
  while (free_.size() < kSpare) {
    counters_.push_back(context_.take_signal(kCounterStart, Wakes::no));
    free_.reserve(counters_.capacity());
    free_.push_back({*counters_.back(), kCounterStart});
  }
}

void Checkpoints::close_span(RingPositions now) noexcept {
  if (now.packet == covered().packet || free_.empty() || count_ == records_.size()) return;
  records_[index_of(count_++)] = {now, open_milestone(now), true};
  open_span();
  open_start_ = now.packet;
}

// The open span goes on: the barrier bit keeps its later packets from being counted before its earlier ones.
void Checkpoints::add(RingPositions now, Milestone milestone) noexcept {
  skip(1);
  if (count_ < records_.size()) records_[index_of(count_++)] = {now, milestone, false};
}

void Checkpoints::retire_first() noexcept {
  const Record& record = records_[first_];
  retired_ = record.end;
  if (record.is_span) free_.push_back(record.milestone);
  first_ = index_of(1);
  --count_;
}

void Checkpoints::retire_closed() noexcept {
  while (count_ > 0 && records_[first_].milestone.reached()) retire_first();
}

void Checkpoints::retire_open(RingPositions now) noexcept {
  if (count_ == 0 && open_milestone(now).reached()) retired_ = now;
}

void Checkpoints::retire_up_to(uint64_t end) noexcept {
  while (count_ > 0 && records_[first_].end.packet <= end) retire_first();
}

}  // namespace aqlet::runtime
