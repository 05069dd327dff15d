// The observer of one resident work-group: it reports what is out of bounds, and passes events on to the checkers
// that Checks::all adds.
#pragma once

#include "sim/check/findings.hpp"
#include "sim/check/polling.hpp"
#include "sim/check/races.hpp"
#include "sim/check/uninitialised.hpp"
#include "sim/isa/observer.hpp"

namespace aqlet::sim {

class Checkers final : public Observer {
 public:
  explicit Checkers(const Reporter& reporter) : reporter_(reporter), races_(reporter), uninitialised_(reporter) {}

  void assign(const Launch& launch);
  // For as long as the group runs on this thread.
  void attach(PollDetector& polls) { polls_ = &polls; }
  // Enters itself as the group's observer, as far as there is something to check.
  void begin_group(Surroundings& around, unsigned waves);
  void halted(Wave& wave, const Halt& cause);

  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  bool outside(Wave& wave, const Instruction& instruction, Space space, LaneMask lanes,
               const uint64_t* addresses) override;
  void executing(Wave& wave, const Instruction& instruction) override;
  void barrier_signalled(const Wave& wave) override;
  void barrier_passed() override;

 private:
  void check_red_zones(const Wave& wave, const Instruction& instruction, const Access& access) const;

  const Reporter& reporter_;
  const Launch* launch_ = nullptr;
  PollDetector* polls_ = nullptr;
  const std::vector<bool>* lds_gaps_ = nullptr;
  bool finds_races_ = false, finds_uninitialised_ = false;
  RaceChecker races_;
  UninitialisedChecker uninitialised_;
};

}  // namespace aqlet::sim
