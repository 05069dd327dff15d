// What a checker is made of. Each one is a file in sim/checkers and a row of its registry.
//
// A checker can keep state at three levels:
// - in its Checker, for the life of the machine. Every thread of every GPU calls it.
// - in a DispatchState, which the threads that run one dispatch share.
// - in its GroupCheckers. One thread at a time uses each, for one work-group after another, so storage can be reused.
#pragma once

#include <memory>
#include <optional>

#include "sim/check/findings.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

class DispatchState {
 public:
  virtual ~DispatchState() = default;
};

// One checker's part in one dispatch. Thread-safe; the launch and the findings outlive it.
class Reporter {
 public:
  Reporter(unsigned row, Events events, const Launch& launch, Findings& findings, std::unique_ptr<DispatchState> state)
      : row_(row), events_(events), launch_(launch), findings_(findings), state_(std::move(state)) {}

  // In the registry.
  unsigned row() const { return row_; }
  Events events() const { return events_; }
  const Launch& launch() const { return launch_; }
  // `State` is the type that the checker's make_state() returned.
  template <class State>
  State& state() const {
    return static_cast<State&>(*state_);
  }

  // For a finding that has its actors and its count, and is made when no wave of `group` is at hand.
  void add(const Triple& group, Finding finding) const;
  // For a finding that has its actors and its count. `wave` is any of the group.
  void add(const Wave& wave, Finding finding) const;
  // The actor is the first of `lanes`, at the wave's present instruction.
  void add(const Wave& wave, LaneMask lanes, Finding finding) const;
  // Ends the dispatch. The finding is dropped if another halt came first.
  void stop(const Wave& wave, LaneMask lanes, const Halt& cause, const std::optional<Finding>& finding) const;

  // With the first of `lanes` as its actor, at the wave's present instruction.
  Finding placed(const Wave& wave, LaneMask lanes, Finding finding) const;
  // For the placed finding of a stray access. Returns true if the host lets it pass, and otherwise ends the dispatch.
  bool passes_or_stops(const Wave& wave, const Halt& cause, const Finding& finding) const;

 private:
  unsigned row_;
  Events events_;
  const Launch& launch_;
  Findings& findings_;
  std::unique_ptr<DispatchState> state_;
};

// The work-item in one lane of the `index`th wave of `wave`'s group.
inline Triple work_item(const Wave& wave, unsigned index, unsigned lane) {
  return coordinates(uint64_t{index} * wave.lanes + lane, wave.around->place.shape);
}

class GroupChecker : public Observer {
 public:
  // The groups that start from now on belong to the reporter's dispatch.
  virtual void assign(const Reporter& reporter) { reporter_ = &reporter; }

 protected:
  const Reporter& reporter() const { return *reporter_; }

 private:
  const Reporter* reporter_ = nullptr;
};

class Checker {
 public:
  virtual ~Checker() = default;

  // What the checker needs to see of this dispatch. With no events it takes no part, and costs nothing more.
  virtual Events events(const Launch& launch) const = 0;
  virtual std::unique_ptr<DispatchState> make_state(const Launch& /*launch*/) { return nullptr; }
  virtual std::unique_ptr<GroupChecker> make_group_checker() = 0;
};

}  // namespace aqlet::sim
