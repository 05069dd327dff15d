#include "sim/order/past.hpp"

#include <algorithm>

namespace aqlet::sim {

bool PacketSet::contains(PacketId id) const {
  const auto* const found = std::ranges::upper_bound(ranges_, id, {}, &Range::end);
  return found != ranges_.end() && found->begin <= id;
}

void PacketSet::add(PacketId begin, PacketId end) {
  if (begin == end) return;
  auto* const first = std::ranges::lower_bound(ranges_, begin, {}, &Range::end);
  auto* const last = std::ranges::upper_bound(ranges_, end, {}, &Range::begin);
  if (first == last) {
    ranges_.insert(first, {begin, end});
    return;
  }
  *first = {std::min(begin, first->begin), std::max(end, std::prev(last)->end)};
  ranges_.erase(first + 1, last);
}

void PacketSet::add(const PacketSet& other) {
  for (const Range& range : other.ranges_) add(range.begin, range.end);
}

void Past::join(const Past& other) {
  finished_.add(other.finished_);
  for (const unsigned scope : {0, 1}) {
    released_[scope].add(other.released_[scope]);
    acquired_[scope].add(other.acquired_[scope]);
  }
}

void Past::release(abi::FenceScope scope) { std::fill_n(released_, static_cast<unsigned>(scope), finished_); }

void Past::acquire(abi::FenceScope scope) { std::copy_n(released_, static_cast<unsigned>(scope), acquired_); }

void Past::add_released(PacketId begin, PacketId end) {
  finished_.add(begin, end);
  for (PacketSet& set : released_) set.add(begin, end);
}

void Past::add_visible(const PacketSet& packets) {
  for (PacketSet* set : {&finished_, &released_[0], &released_[1], &acquired_[0], &acquired_[1]}) set->add(packets);
}

}  // namespace aqlet::sim
