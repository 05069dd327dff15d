#include "sim/check/findings.hpp"

#include <algorithm>
#include <tuple>

namespace aqlet::sim {
namespace {

auto position(const Finding& finding) {
  const Triple &group = finding.group, &item = finding.actor.item;
  return std::tie(group[2], group[1], group[0], item[2], item[1], item[0]);
}

}  // namespace

void Findings::add(const Finding& finding) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = findings_.try_emplace({finding.kind, finding.actor.pc}, finding);
  if (is_new) return;
  Finding& kept = entry->second;
  const uint64_t count = kept.count + finding.count, furthest = std::max(kept.furthest, finding.furthest);
  if (position(finding) < position(kept)) kept = finding;
  kept.count = count;
  kept.furthest = furthest;
}

bool Findings::stop(uint64_t pc, const Halt& cause) {
  const std::lock_guard lock(mutex_);
  if (!stopped_.exchange(true)) {
    stopped_at_ = pc;
    cause_ = cause;
  }
  return pc == stopped_at_ && cause.cause == cause_.cause;
}

std::vector<Finding> Findings::sorted() const {
  using Kind = Finding::Kind;
  std::vector<Finding> all;
  for (const auto& [key, finding] : findings_) {
    const auto also_is = [pc = key.second](Kind kind) { return std::pair(kind, pc); };
    // A read that races, or misses its variable, finds nothing written only as a consequence.
    if (finding.kind == Kind::lds_uninitialised &&
        (findings_.contains(also_is(Kind::lds_race)) || findings_.contains(also_is(Kind::lds_red_zone))))
      continue;
    all.push_back(finding);
  }
  return all;
}

void Reporter::add(Finding finding) const {
  finding.group = place_->id;
  findings_->add(finding);
}

void Reporter::add(const Wave& wave, LaneMask lanes, Finding finding) const {
  finding.actor.pc = wave.pc;
  finding.actor.item = item(wave.index, first_lane(lanes), wave.lanes);
  finding.count = std::max(std::popcount(lanes), 1);
  add(finding);
}

void Reporter::stop(const Wave& wave, LaneMask lanes, const std::optional<Finding>& finding, const Halt& cause) const {
  if (findings_->stop(wave.pc, cause) && finding) add(wave, lanes, *finding);
}

}  // namespace aqlet::sim
