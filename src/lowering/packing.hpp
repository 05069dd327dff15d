// Fits blocks into as few bytes as it can find. The answer depends only on the blocks and their order.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace aqlet::lowering {

// The most variables of one kernel that are considered for overlay.
constexpr size_t kMaxSharers = 256;
using SharerSet = std::bitset<kMaxSharers>;

// A block's licence to overlap others. It is symmetric.
struct Sharer {
  unsigned index = 0;
  SharerSet partners;
};

struct Block {
  uint64_t size = 0;
  uint64_t align = 1;
  // Borrowed. Null for a block that overlaps nothing.
  const Sharer* sharer = nullptr;
  // Set if the block has to lie here.
  std::optional<uint64_t> pin;
};

struct Packing {
  // In the order of the blocks.
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
};

// Places the blocks at or after `start`. The search stops early at a packing that ends by `good_enough`.
Packing pack(std::span<const Block> blocks, uint64_t start, uint64_t good_enough = 0);

}  // namespace aqlet::lowering
