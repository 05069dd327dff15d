// What the checkers find, as plain facts. report.hpp turns them into errors.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/exec/launch.hpp"

namespace aqlet::sim {

struct Finding {
  // In the order in which they are reported: a cause comes before what it may lead to.
  enum class Kind : uint8_t {
    lds_overrun,
    lds_red_zone,
    lds_race,
    lds_uninitialised,
    global_overrun,
    misaligned_atomic,
    wild_jump,
    private_overrun,
    trap,
    unsupported,
    timeout,
  };

  // One work-item at one instruction.
  struct Actor {
    uint64_t pc = 0;
    Triple item{};
    MemoryOp::Action action = MemoryOp::Action::none;
  };

  Kind kind = Kind::trap;
  Actor actor = {};
  // The other side of a race, or the use of an uninitialised value, and what that use is.
  Actor other = {};
  std::string_view use = {};
  Triple group{};
  // Addresses in LDS, private or global memory.
  uint64_t first_byte = 0, last_byte = 0;
  // The end of the furthest access of all that were counted.
  uint64_t furthest = 0;
  Diagnosis diagnosis = {};
  // Once for each work-item, each time.
  uint64_t count = 1;
};

// The findings of one dispatch. Thread-safe.
class Findings {
 public:
  // Those of one kind and one instruction become one, which describes the lowest work-item and counts them all.
  void add(const Finding& finding);
  // Notes what ends the dispatch. Returns false if something else has already, and then the rest is only its echo.
  bool stop(uint64_t pc, const Halt& cause);

  bool is_stopped() const { return stopped_.load(std::memory_order_relaxed); }
  // These two are for when no wave runs any more.
  const Halt& cause() const { return cause_; }
  std::vector<Finding> sorted() const;

 private:
  std::mutex mutex_;
  std::map<std::pair<Finding::Kind, uint64_t>, Finding> findings_;
  std::atomic<bool> stopped_ = false;
  uint64_t stopped_at_ = 0;
  Halt cause_{};
};

// Fills in who and where, for the checkers of one work-group.
class Reporter {
 public:
  void assign(Findings& findings, const GroupPlace& place) {
    findings_ = &findings;
    place_ = &place;
  }

  Triple item(unsigned wave, unsigned lane, unsigned wave_size) const {
    return coordinates(uint64_t{wave} * wave_size + lane, place_->shape);
  }
  // The finding's actors and count are set.
  void add(Finding finding) const;
  // The actor is the first of `lanes`, at the wave's present instruction.
  void add(const Wave& wave, LaneMask lanes, Finding finding) const;
  // The same for something that ends the dispatch, with or without a finding.
  void stop(const Wave& wave, LaneMask lanes, const std::optional<Finding>& finding, const Halt& cause) const;

 private:
  Findings* findings_ = nullptr;
  const GroupPlace* place_ = nullptr;
};

}  // namespace aqlet::sim
