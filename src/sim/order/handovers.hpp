// How the waves of one dispatch hand data over through flags, locks and counters in global memory.
//
// A vector clock over a million work-groups is out of the question. Instead each group keeps a short list of its
// releases, and each wave a short list of where it has acquired, and when. Full lists merge their entries, so that a
// wave only ever seems to know more than it does.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <mutex>
#include <unordered_map>

#include "sim/order/touch.hpp"

namespace aqlet::sim {

// Some addresses, at a moment of the dispatch's clock, which counts releases.
struct Sighting {
  bool overlaps(const Sighting& other) const { return begin < other.end && other.begin < end; }
  bool covers(const Sighting& other) const { return begin <= other.begin && other.end <= end; }
  void widen(const Sighting& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }

  uint64_t begin = 0, end = 0, tick = 0;
};

// The releases that a wave has seen. A plain value.
class Knowledge {
 public:
  bool is_empty() const { return sightings_.empty(); }
  bool has(const Sighting& release) const { return latest_at(release) >= release.tick; }
  // The last tick at which any of these addresses was seen, and any other one; 0 if never.
  uint64_t latest_at(const Sighting& where) const;
  uint64_t latest_beside(const Sighting& where) const;

  void add(const Sighting& sighting);
  void add(const Knowledge& other);
  void clear() { sightings_.clear(); }

 private:
  llvm::SmallVector<Sighting, 2> sightings_;
};

// A wave's atomic operation, or a store of its that another wave has read as a flag.
struct Release {
  Sighting where;
  uint32_t group;
  uint8_t wave;
  GroupTime time;
  Fenced fenced;
};

// How well an earlier access has been handed over, from worst to best.
enum class Handover : uint8_t { none, incomplete, not_written_back, whole };

// Thread-safe.
class Handovers {
 public:
  // `known` is the releasing wave's. `repeats` says that it has made no other access since its last release.
  void release(Release release, const Knowledge& known, bool repeats);
  // An atomic load or operation at `where` has read the store `flag`.
  void read_flag(const Touch& flag, const Sighting& where, Knowledge& known);
  // After the flags. `group` is the wave's own.
  void acquire(uint32_t group, Sighting where, Knowledge& known);

  Handover judge(const Touch& earlier, const Knowledge& known);

 private:
  struct Group {
    llvm::SmallVector<Release, 1> releases;
    // By any of its waves. It stands in for what they knew when they stored a flag.
    Knowledge known;
  };

  void append(Group& group, Release release);

  std::mutex mutex_;
  uint64_t tick_ = 0;
  std::unordered_map<uint32_t, Group> groups_;
  // Whoever acquires at such an address knows every release up to that tick, since a releaser there may have.
  Knowledge relayed_;
};

}  // namespace aqlet::sim
