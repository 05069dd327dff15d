// Each block goes to the lowest address where it fits, so the only freedom is their order, and some order gives the
// best packing there is. Finding it is NP-hard. A few blocks that just follow each other are solved exactly; for the
// rest, this tries some natural orders and then improves the best one by single moves.
#include "lowering/packing.hpp"

#include <llvm/Support/OptimizedStructLayout.h>

#include <algorithm>
#include <map>
#include <utility>

#include "support/bits.hpp"

namespace aqlet::lowering {
namespace {

// Each allows at most about a million steps, which is a few milliseconds.
constexpr size_t kMaxBlocksToSolve = 16;
constexpr uint64_t kMaxSearchSteps = 1 << 20;

using Order = std::vector<unsigned>;

uint64_t padding_of(const Block& block) { return align_up(block.size, block.align) - block.size; }

class Packer {
 public:
  Packer(std::span<const Block> blocks, uint64_t start, uint64_t good_enough) : blocks_(blocks), start_(start) {
    for (unsigned i = 0; i < blocks.size(); ++i) {
      (blocks[i].pin ? pinned_ : movable_).push_back(i);
      widest_ = std::max(widest_, blocks[i].align);
    }
    goal_ = std::max(good_enough, lower_bound());
    best_.end = UINT64_MAX;
  }

  Packing run() {
    attempt(sorted_by([](const Block& block) { return std::pair(block.align, block.size); }));
    if (!done()) attempt(sorted_by([](const Block& block) { return std::pair(block.align, ~padding_of(block)); }));
    if (!done() && is_small_and_plain()) {
      attempt(optimal_order());
      return std::move(best_);
    }
    if (!done()) attempt(order_of_llvm());
    if (!done()) attempt(sorted_by([](const Block& block) { return std::pair(block.size, block.align); }));
    // Blocks come in program order, which is the best order for a chain of phases.
    if (!done()) attempt(movable_);
    while (!done() && improve()) continue;
    return std::move(best_);
  }

 private:
  struct Span {
    uint64_t begin = 0, end = 0;
    const Sharer* sharer = nullptr;
  };

  bool done() const { return best_.end <= goal_; }

  // The blocks that overlap nothing need their bytes. Those of the widest alignment also lie whole multiples of it
  // apart.
  uint64_t lower_bound() const {
    uint64_t exclusive = 0, largest_shared = 0, padded = 0, most_padding = 0;
    for (const unsigned i : movable_) {
      const Block& block = blocks_[i];
      if (block.sharer)
        largest_shared = std::max(largest_shared, block.size);
      else
        exclusive += block.size;
      if (block.sharer || block.align != widest_) continue;
      padded += block.size + padding_of(block);
      most_padding = std::max(most_padding, padding_of(block));
    }
    return start_ + std::max(exclusive + largest_shared, padded - most_padding);
  }

  template <class Key>
  Order sorted_by(Key key) const {
    Order order = movable_;
    std::sort(order.begin(), order.end(),
              [&](unsigned a, unsigned b) { return std::pair(key(blocks_[b]), a) < std::pair(key(blocks_[a]), b); });
    return order;
  }

  bool is_small_and_plain() const {
    return blocks_.size() <= kMaxBlocksToSolve &&
           std::none_of(blocks_.begin(), blocks_.end(), [](const Block& block) { return block.pin || block.sharer; });
  }

  // The earliest end of a set of blocks is that of some member, placed after the earliest end of the others. Blocks of
  // one alignment whose sizes differ by multiples of the widest are alike in that, so a set is just a count of each
  // kind.
  Order optimal_order() const {
    struct Kind {
      Order members;
      // A set's number has a digit for each kind, of this weight.
      unsigned weight = 0, count = 0;
    };
    std::map<std::pair<uint64_t, uint64_t>, Order> alike;
    for (const unsigned i : movable_) alike[{blocks_[i].align, blocks_[i].size % widest_}].push_back(i);
    std::vector<Kind> kinds;
    unsigned sets = 1;
    for (const auto& [key, members] : alike)
      kinds.push_back({members, std::exchange(sets, sets * (members.size() + 1))});

    struct Best {
      uint64_t end = UINT64_MAX;
      unsigned last = 0, others = 0;
    };
    std::vector<Best> best(sets);
    best[0].end = start_;
    for (unsigned set = 1; set < sets; ++set) {
      for (auto kind = kinds.begin(); ++kind->count > kind->members.size(); ++kind) kind->count = 0;
      for (const Kind& kind : kinds) {
        if (kind.count == 0) continue;
        const unsigned last = kind.members[kind.count - 1], others = set - kind.weight;
        const uint64_t end = align_up(best[others].end, blocks_[last].align) + blocks_[last].size;
        if (end < best[set].end) best[set] = {end, last, others};
      }
    }
    Order order;
    for (unsigned set = sets - 1; set != 0; set = best[set].others) order.insert(order.begin(), best[set].last);
    return order;
  }

  // The order that LLVM's own pass would choose for one struct of these blocks.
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
    // The last place matters most, because the padding after it is free.
    for (size_t to = best_order_.size(); to-- > 0;) {
      for (size_t from = 0; from < best_order_.size() && steps_ < kMaxSearchSteps; ++from) {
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
      steps_ += taken_.size() + 1;
      place(i, lowest_fit(blocks_[i]));
      if (packing.end >= best_.end) return false;
    }
    best_ = std::move(packing);
    best_order_ = order;
    return true;
  }

  uint64_t lowest_fit(const Block& block) const {
    uint64_t offset = align_up(start_, block.align);
    for (const Span& span : taken_) {
      if (span.begin >= offset + block.size) break;
      const bool may_overlap = block.sharer && span.sharer && block.sharer->partners[span.sharer->index];
      if (!may_overlap) offset = std::max(offset, align_up(span.end, block.align));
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
  uint64_t widest_ = 1, goal_ = 0, steps_ = 0;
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
