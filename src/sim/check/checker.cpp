#include "sim/check/checker.hpp"

#include <algorithm>
#include <bit>

#include "sim/check/report.hpp"

namespace aqlet::sim {

Finding Reporter::placed(const Wave& wave, LaneMask lanes, Finding finding) const {
  finding.actor.pc = wave.pc;
  finding.actor.item = work_item(wave, wave.index, first_lane(lanes));
  finding.count = std::max(std::popcount(lanes), 1);
  finding.group = wave.around->place.id;
  finding.reporter = this;
  finding.calls = wave.calls;
  return finding;
}

void Reporter::add(const Triple& group, Finding finding) const {
  if (launch_.is_skipped) return;
  finding.group = group;
  finding.reporter = this;
  findings_.add(finding);
}

void Reporter::add(const Wave& wave, Finding finding) const {
  if (finding.actor.pc == wave.pc) finding.calls = wave.calls;
  add(wave.around->place.id, std::move(finding));
}

void Reporter::add(const Wave& wave, LaneMask lanes, Finding finding) const {
  if (!launch_.is_skipped) findings_.add(placed(wave, lanes, std::move(finding)));
}

void Reporter::stop(const Wave& wave, LaneMask lanes, const Halt& cause, const std::optional<Finding>& finding) const {
  if (findings_.stop(wave.pc, cause) && finding) findings_.add(placed(wave, lanes, *finding));
}

bool Reporter::passes_or_stops(const Wave& wave, const Halt& cause, const Finding& finding) const {
  const auto ask = [&] { return launch_.lenient->lets_pass(Report::write(finding, *wave.around->memory)); };
  const bool passes = launch_.lenient && findings_.passes(finding, ask);
  if (passes || findings_.stop(finding.actor.pc, cause)) findings_.add(finding);
  return passes;
}

}  // namespace aqlet::sim
