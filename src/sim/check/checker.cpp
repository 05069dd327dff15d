#include "sim/check/checker.hpp"

#include <algorithm>
#include <bit>

namespace aqlet::sim {

void Reporter::add(const Wave& wave, Finding finding) const {
  finding.group = wave.around->place.id;
  finding.reporter = this;
  findings_.add(finding);
}

void Reporter::add(const Wave& wave, LaneMask lanes, Finding finding) const {
  finding.actor.pc = wave.pc;
  finding.actor.item = work_item(wave, wave.index, first_lane(lanes));
  finding.count = std::max(std::popcount(lanes), 1);
  add(wave, finding);
}

void Reporter::stop(const Wave& wave, LaneMask lanes, const Halt& cause, const std::optional<Finding>& finding) const {
  if (findings_.stop(wave.pc, cause) && finding) add(wave, lanes, *finding);
}

}  // namespace aqlet::sim
