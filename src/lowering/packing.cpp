// Each block goes to the lowest address where it fits, so the only freedom is their order, and some order gives the
// best packing there is. Finding it is NP-hard; this tries a few natural orders and then improves the best by single
// moves.
#include "lowering/packing.hpp"

#include <llvm/Support/OptimizedStructLayout.h>

#include <algorithm>

#include "abi/bits.hpp"

namespace aqlet::lowering {
namespace {

// One round of single moves takes time in the fourth power of the count.
constexpr size_t kMaxBlocksToImprove = 16;

using Order = std::vector<unsigned>;

class Packer {
 public:
  Packer(std::span<const Block> blocks, uint64_t start, uint64_t good_enough) : blocks_(blocks), start_(start) {
    uint64_t exclusive = 0, largest_shared = 0;
    for (unsigned i = 0; i < blocks.size(); ++i) {
      (blocks[i].pin ? pinned_ : movable_).push_back(i);
      if (blocks[i].pin) continue;
      if (blocks[i].sharer)
        largest_shared = std::max(largest_shared, blocks[i].size);
      else
        exclusive += blocks[i].size;
    }
    goal_ = std::max(good_enough, start + exclusive + largest_shared);
    best_.end = UINT64_MAX;
  }

  Packing run() {
    attempt(sorted_by([](const Block& block) { return std::pair(block.align, block.size); }));
    if (!done()) attempt(order_of_llvm());
    if (!done()) attempt(sorted_by([](const Block& block) { return std::pair(block.size, block.align); }));
    // Blocks come in program order, which is the best order for a chain of phases.
    if (!done()) attempt(movable_);
    while (!done() && movable_.size() <= kMaxBlocksToImprove && improve()) continue;
    return std::move(best_);
  }

 private:
  struct Span {
    uint64_t begin = 0, end = 0;
    const Sharer* sharer = nullptr;
  };

  bool done() const { return best_.end <= goal_; }

  template <class Key>
  Order sorted_by(Key key) const {
    Order order = movable_;
    std::sort(order.begin(), order.end(),
              [&](unsigned a, unsigned b) { return std::pair(key(blocks_[b]), a) < std::pair(key(blocks_[a]), b); });
    return order;
  }

  // The order that LLVM's own pass would choose. Trying it means that our frame is never the larger one.
  Order order_of_llvm() const {
    std::vector<llvm::OptimizedStructLayoutField> fields;
    for (const unsigned i : movable_)
      fields.emplace_back(&blocks_[i], std::max<uint64_t>(blocks_[i].size, 1), llvm::Align(blocks_[i].align));
    llvm::performOptimizedStructLayout(fields);
    Order order;
    for (const auto& field : fields) order.push_back(static_cast<const Block*>(field.Id) - blocks_.data());
    return order;
  }

  bool improve() {
    for (size_t from = 0; from < best_order_.size(); ++from) {
      for (size_t to = 0; to < best_order_.size(); ++to) {
        Order order = best_order_;
        order.erase(order.begin() + from);
        order.insert(order.begin() + to, best_order_[from]);
        if (to != from && attempt(order)) return true;
      }
    }
    return false;
  }

  // True if this order is the best so far.
  bool attempt(const Order& order) {
    taken_.clear();
    Packing packing{std::vector<uint64_t>(blocks_.size()), start_};
    const auto place = [&](unsigned i, uint64_t offset) {
      packing.offsets[i] = offset;
      packing.end = std::max(packing.end, offset + blocks_[i].size);
      take({offset, offset + blocks_[i].size, blocks_[i].sharer});
    };
    for (const unsigned i : pinned_) place(i, *blocks_[i].pin);
    for (const unsigned i : order) {
      place(i, lowest_fit(blocks_[i]));
      if (packing.end >= best_.end) return false;
    }
    best_ = std::move(packing);
    best_order_ = order;
    return true;
  }

  uint64_t lowest_fit(const Block& block) const {
    uint64_t offset = abi::align_up(start_, block.align);
    for (const Span& span : taken_) {
      if (span.begin >= offset + block.size) break;
      const bool may_overlap = block.sharer && span.sharer && block.sharer->partners[span.sharer->index];
      if (!may_overlap) offset = std::max(offset, abi::align_up(span.end, block.align));
    }
    return offset;
  }

  // Joining neighbours keeps a frame of many variables linear.
  void take(const Span& span) {
    const auto next = std::upper_bound(taken_.begin(), taken_.end(), span.begin,
                                       [](uint64_t begin, const Span& other) { return begin < other.begin; });
    if (next != taken_.begin() && next[-1].end == span.begin && !next[-1].sharer && !span.sharer)
      next[-1].end = span.end;
    else
      taken_.insert(next, span);
  }

  std::span<const Block> blocks_;
  uint64_t start_;
  uint64_t goal_ = 0;
  Order pinned_, movable_, best_order_;
  Packing best_;
  // Sorted by where they begin.
  std::vector<Span> taken_;
};

}  // namespace

Packing pack(std::span<const Block> blocks, uint64_t start, uint64_t good_enough) {
  return Packer(blocks, start, good_enough).run();
}

}  // namespace aqlet::lowering
