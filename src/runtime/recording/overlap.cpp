#include "runtime/recording/overlap.hpp"

#include <algorithm>

namespace aqlet::detail {
namespace {

using Ranges = std::map<uint64_t, uint64_t>;

bool meets(const Ranges& ranges, const Accesses::Range& range) {
  const auto after = ranges.lower_bound(range.end);
  return range.start < range.end && after != ranges.begin() && std::prev(after)->second > range.start;
}

void insert(Ranges& ranges, uint64_t start, uint64_t end) {
  auto after = ranges.upper_bound(end);
  while (after != ranges.begin() && std::prev(after)->second >= start) {
    const auto joined = std::prev(after);
    start = std::min(start, joined->first), end = std::max(end, joined->second);
    after = ranges.erase(joined);
  }
  ranges.emplace(start, end);
}

}  // namespace

std::optional<Accesses::Range> Overlap::conflict_with(const Accesses& next) const {
  for (const Accesses::Range& range : next.ranges)
    if (meets(written_, range) || (range.is_written && meets(read_, range))) return range;
  return std::nullopt;
}

void Overlap::add(const Accesses& next, bool has_barrier) {
  if (has_barrier) read_.clear(), written_.clear(), is_complete_ = true;
  is_complete_ &= next.is_complete;
  for (const auto& [start, end, is_written] : next.ranges)
    if (start < end) insert(is_written ? written_ : read_, start, end);
}

}  // namespace aqlet::detail
