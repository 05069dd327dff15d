// Which touches a line of the shadow keeps: enough that a later access which races with any of the past finds one.
// The line's page is locked.
#pragma once

#include <bit>
#include <optional>
#include <ranges>

#include "sim/order/shadow.hpp"

namespace aqlet::sim {

// Where an earlier touch stands to the one that is being made.
enum class Relation : uint8_t { before, same_group, same_launch, other_launch };

// Counts to two for each byte.
struct Coverage {
  void add(ByteMask bytes) {
    twice |= once & bytes;
    once |= bytes;
  }

  ByteMask once = 0, twice = 0;
};

class LineKeeper {
 public:
  LineKeeper(GlobalShadow& shadow, GlobalShadow::Page& page, uint64_t address)
      : shadow_(shadow), page_(page), line_(shadow.line(page, address)) {}

  const GlobalShadow::Line& touches() const { return line_; }

  // For a load or an atomic operation, which leaves other kinds as they are. Two other waves are enough to tell that
  // somebody else was there, and so are two other groups and two other launches. Returns whether it was kept.
  template <class Relate>
  bool share(Touch mine, GroupTime mergeable_after, Relate relate) {
    Coverage waves, groups, launches;
    std::optional<uint32_t> first_group;
    for (Touch& other : std::views::reverse(line_)) {
      if (other.kind != mine.kind || (other.bytes & mine.bytes) == 0) continue;
      switch (relate(other)) {
        case Relation::before: strip(other, mine.bytes); break;
        case Relation::same_group: waves.add(other.bytes); break;
        case Relation::same_launch:
          if (first_group.value_or(other.group) == other.group) {
            first_group = other.group;
            groups.once |= other.bytes;
          } else {
            groups.add(other.bytes);
          }
          break;
        case Relation::other_launch: strip(other, launches.twice & mine.bytes); launches.add(other.bytes);
      }
    }
    mine.bytes &= ~waves.twice & ~groups.twice;
    return keep(mine, mergeable_after);
  }

  // For a store, which takes the place of all else. Where it `agrees` with the stores of other waves, they stay too.
  template <class Relate>
  bool replace(Touch mine, ByteMask agrees, GroupTime mergeable_after, Relate relate) {
    Coverage stores;
    for (Touch& other : line_) {
      const bool stays = agrees != 0 && relate(other) != Relation::before;
      strip(other, stays ? mine.bytes & ~agrees : mine.bytes);
      if (other.is_store()) stores.add(other.bytes);
    }
    mine.bytes &= ~stores.twice;
    return keep(mine, mergeable_after);
  }

 private:
  void strip(Touch& touch, ByteMask bytes) {
    touch.bytes &= ~bytes;
    has_empty_ |= touch.bytes == 0;
  }

  static bool continues(const Touch& earlier, const Touch& mine) {
    if (earlier.pc != mine.pc || earlier.packet != mine.packet || earlier.group != mine.group) return false;
    const int first = std::countr_zero(mine.bytes), last = std::bit_width(mine.bytes) - 1;
    return earlier.wave == mine.wave && earlier.kind == mine.kind && mine.time - earlier.time <= Touch::kLongestSpan &&
           first >= earlier.origin && earlier.lane_at(first) == mine.lane_at(first) &&
           earlier.lane_at(last) == mine.lane_at(last);
  }

  bool keep(const Touch& mine, GroupTime mergeable_after) {
    if (has_empty_) drop_empty(line_);
    if (mine.bytes == 0) return false;
    for (Touch& earlier : line_) {
      if (earlier.time <= mergeable_after || !continues(earlier, mine)) continue;
      earlier.bytes |= mine.bytes;
      earlier.span = mine.time - earlier.time;
      earlier.set_fenced(mine.fenced());
      return true;
    }
    shadow_.append(page_, line_, mine);
    return true;
  }

  GlobalShadow& shadow_;
  GlobalShadow::Page& page_;
  GlobalShadow::Line& line_;
  bool has_empty_ = false;
};

}  // namespace aqlet::sim
