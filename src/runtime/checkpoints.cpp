#include "runtime/checkpoints.hpp"

#include <algorithm>

namespace aqlet::runtime {

Checkpoints::Checkpoints(Context& context) : driver_(*context.driver), signal_(context.take_signal()), records_(16) {
  driver_.store_signal(*signal_, kStart);
}

Checkpoints::Record& Checkpoints::add(RingPositions end) {
  if (count_ == records_.size()) {
    std::rotate(records_.begin(), records_.begin() + static_cast<ptrdiff_t>(first_), records_.end());
    first_ = 0;
    records_.resize(2 * count_);
  }
  Record& record = records_[index_of(count_++)];
  record.end = end;
  return record;
}

Kept Checkpoints::retire(uint64_t up_to) {
  Kept dropped;
  for (; retired_count_ < up_to && count_ > 0; ++retired_count_, --count_, first_ = index_of(1)) {
    Record& record = records_[first_];
    retired_ = record.end;
    dropped.insert(dropped.end(), record.kept.begin(), record.kept.end());
    for (const Copy& copy : record.copies) dropped.insert(dropped.end(), {copy.ready, copy.done});
    for (const Dependency& dependency : record.dependencies) dropped.push_back(dependency.signal);
    record.kept.clear();
    record.copies.clear();
    record.dependencies.clear();
  }
  return dropped;
}

}  // namespace aqlet::runtime
