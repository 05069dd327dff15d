// Each frame is first packed as if its kernel were alone. A variable that callees use for several kernels is then
// pinned to one address if no frame grows by it, which spares those callees a table.
#include "lowering/frames.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "abi/occupancy.hpp"

namespace aqlet::lowering {
namespace {

// The widest LDS access.
constexpr uint64_t kWidestAccess = 16;
// A larger group that cannot be pinned as a whole is not tried one variable at a time.
constexpr size_t kMaxGroupToSplit = 16;

uint32_t resident_groups(const Frame& frame, uint64_t static_size) {
  const auto& [processor, wgp_mode, waves_per_group] = frame.residency;
  return abi::resident_groups(*processor, wgp_mode, processor->waves_per_simd, waves_per_group,
                              rounded_size(static_size, frame.dynamic_align));
}

// A frame while it is being worked on. The blocks are in the order of the slots.
struct Draft {
  std::vector<Block> blocks;
  Packing packing;
};

Draft draft_for_accesses(const Frame& frame, uint64_t width) {
  Draft draft;
  for (const Slot& slot : frame.slots) {
    const uint64_t wanted = slot.may_raise ? std::min(std::bit_ceil(slot.size), width) : 1;
    const Sharer* sharer = slot.sharer ? &*slot.sharer : nullptr;
    draft.blocks.push_back({slot.size + frame.gap, std::max(slot.align, wanted), sharer, std::nullopt});
  }
  draft.packing = pack(draft.blocks, frame.start);
  return draft;
}

// Aligns for the widest accesses that cost no occupancy.
Draft first_draft(const Frame& frame) {
  Draft draft = draft_for_accesses(frame, kWidestAccess);
  uint64_t least = frame.start;
  for (const Slot& slot : frame.slots) least += slot.sharer ? 0 : slot.size;
  if (resident_groups(frame, draft.packing.end) == resident_groups(frame, least)) return draft;

  for (uint64_t width = kWidestAccess / 2; width > 0; width /= 2) {
    Draft narrower = draft_for_accesses(frame, width);
    if (resident_groups(frame, narrower.packing.end) > resident_groups(frame, draft.packing.end))
      draft = std::move(narrower);
  }
  return draft;
}

// Variables that callees use for exactly the same kernels.
struct Group {
  std::vector<unsigned> frames;
  // For each variable, its slot in each of those frames.
  std::vector<std::vector<unsigned>> members;
};

// The most widely shared come first, because they are the hardest to fit.
std::vector<Group> shared_groups(std::span<const Frame> frames) {
  struct Places {
    std::vector<unsigned> frames, slots;
  };
  std::map<unsigned, Places> variables;
  for (unsigned frame = 0; frame < frames.size(); ++frame) {
    for (unsigned slot = 0; slot < frames[frame].slots.size(); ++slot) {
      if (!frames[frame].slots[slot].through_call) continue;
      Places& places = variables[frames[frame].slots[slot].variable];
      places.frames.push_back(frame);
      places.slots.push_back(slot);
    }
  }
  std::map<std::vector<unsigned>, std::vector<std::vector<unsigned>>> by_frames;
  for (auto& [variable, places] : variables)
    if (places.frames.size() > 1) by_frames[places.frames].push_back(std::move(places.slots));

  std::vector<Group> groups;
  groups.reserve(by_frames.size());
  for (auto& [sharing, members] : by_frames) groups.push_back({sharing, std::move(members)});
  std::sort(groups.begin(), groups.end(), [](const Group& a, const Group& b) {
    return a.frames.size() != b.frames.size() ? a.frames.size() > b.frames.size() : a.frames < b.frames;
  });
  return groups;
}

// The lowest addresses for the group's members that no pin of any of its frames has taken.
std::vector<uint64_t> free_addresses(const Group& group, std::span<const Frame> frames, std::span<const Draft> drafts) {
  std::vector<Block> blocks(group.members.size());
  std::map<uint64_t, uint64_t> pins;
  uint64_t start = 0;
  for (size_t i = 0; i < group.frames.size(); ++i) {
    const Draft& draft = drafts[group.frames[i]];
    start = std::max(start, frames[group.frames[i]].start);
    for (size_t member = 0; member < group.members.size(); ++member) {
      const Block& block = draft.blocks[group.members[member][i]];
      blocks[member].size = std::max(blocks[member].size, block.size);
      blocks[member].align = std::max(blocks[member].align, block.align);
    }
    for (const Block& block : draft.blocks)
      if (block.pin) pins[*block.pin] = std::max(pins[*block.pin], block.size);
  }
  for (const auto& [address, size] : pins) blocks.push_back({size, 1, nullptr, address});
  return pack(blocks, start).offsets;
}

// Changes nothing and returns false if a frame would grow.
bool pin_group(const Group& group, std::span<const Frame> frames, std::span<Draft> drafts) {
  const std::vector<uint64_t> addresses = free_addresses(group, frames, drafts);
  std::vector<Draft> revised;
  for (size_t i = 0; i < group.frames.size(); ++i) {
    Draft& draft = revised.emplace_back(drafts[group.frames[i]]);
    const uint64_t end = draft.packing.end;
    bool moved = false;
    for (size_t member = 0; member < group.members.size(); ++member) {
      const unsigned slot = group.members[member][i];
      if (addresses[member] + draft.blocks[slot].size > end) return false;
      draft.blocks[slot].pin = addresses[member];
      moved |= draft.packing.offsets[slot] != addresses[member];
    }
    if (moved) draft.packing = pack(draft.blocks, frames[group.frames[i]].start, end);
    if (draft.packing.end > end) return false;
  }
  for (size_t i = 0; i < group.frames.size(); ++i) drafts[group.frames[i]] = std::move(revised[i]);
  return true;
}

}  // namespace

uint64_t rounded_size(uint64_t static_size, uint64_t dynamic_align) {
  return align_up(static_size, std::max<uint64_t>(dynamic_align, 1));
}

void lay_out(std::span<Frame> frames) {
  std::vector<Draft> drafts;
  drafts.reserve(frames.size());
  for (const Frame& frame : frames) drafts.push_back(first_draft(frame));

  for (const Group& group : shared_groups(frames)) {
    if (pin_group(group, frames, drafts) || group.members.size() == 1 || group.members.size() > kMaxGroupToSplit)
      continue;
    for (const auto& member : group.members) pin_group({group.frames, {member}}, frames, drafts);
  }

  for (size_t i = 0; i < frames.size(); ++i) {
    frames[i].end = drafts[i].packing.end;
    for (size_t slot = 0; slot < frames[i].slots.size(); ++slot) {
      frames[i].slots[slot].offset = drafts[i].packing.offsets[slot];
      frames[i].slots[slot].align = drafts[i].blocks[slot].align;
    }
  }
}

}  // namespace aqlet::lowering
