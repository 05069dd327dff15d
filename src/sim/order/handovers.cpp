#include "sim/order/handovers.hpp"

#include <algorithm>

namespace aqlet::sim {
namespace {

constexpr size_t kMostSightings = 8, kMostReleases = 48;

Handover judge_by(const Release& release, const Touch& earlier) {
  const bool is_own = earlier.wave == release.wave;
  if (earlier.time > (is_own ? release.time : release.fenced.ordered)) return Handover::none;
  // What has been seen to happen needs no fence.
  if (earlier.is_load() || earlier.learns() || (is_own && earlier.time == release.time)) return Handover::whole;
  // A compute unit keeps its waves' accesses in order, so compilers do not wait for those of the other waves.
  if (is_own && earlier.time > release.fenced.completed) return Handover::incomplete;
  return earlier.lingers && earlier.time > release.fenced.written_back ? Handover::not_written_back : Handover::whole;
}

}  // namespace

uint64_t Knowledge::latest_at(const Sighting& where) const {
  uint64_t latest = 0;
  for (const Sighting& sighting : sightings_)
    if (sighting.overlaps(where)) latest = std::max(latest, sighting.tick);
  return latest;
}

uint64_t Knowledge::latest_beside(const Sighting& where) const {
  uint64_t latest = 0;
  for (const Sighting& sighting : sightings_)
    if (!where.covers(sighting)) latest = std::max(latest, sighting.tick);
  return latest;
}

void Knowledge::add(const Sighting& sighting) {
  const auto implies = [](const Sighting& one, const Sighting& other) {
    return one.covers(other) && one.tick >= other.tick;
  };
  if (sighting.tick == 0 || std::ranges::any_of(sightings_, [&](const auto& old) { return implies(old, sighting); }))
    return;
  const auto implied = std::ranges::remove_if(sightings_, [&](const auto& old) { return implies(sighting, old); });
  sightings_.erase(implied.begin(), implied.end());
  if (sightings_.size() == kMostSightings) {
    sightings_[1].widen(sightings_[0]);
    sightings_[1].tick = std::max(sightings_[0].tick, sightings_[1].tick);
    sightings_.erase(sightings_.begin());
  }
  sightings_.push_back(sighting);
}

void Knowledge::add(const Knowledge& other) {
  for (const Sighting& sighting : other.sightings_) add(sighting);
}

void Handovers::append(Group& group, Release release) {
  auto& releases = group.releases;
  if (releases.size() == kMostReleases) {
    Release& merged = releases[0];
    merged.where.widen(releases[1].where);
    merged.time = std::max(merged.time, releases[1].time);
    merged.fenced = {merged.time, merged.time, merged.time};
    releases.erase(&releases[1]);
  }
  release.where.tick = ++tick_;
  releases.push_back(release);
}

void Handovers::release(Release release, const Knowledge& known, bool repeats) {
  const std::lock_guard lock(mutex_);
  relayed_.add({release.where.begin, release.where.end, known.latest_beside(release.where)});
  Group& group = groups_[release.group];
  // A wave that spins on a lock would fill the list.
  const auto is_own = [&](const Release& earlier) { return earlier.wave == release.wave; };
  const auto last = std::find_if(group.releases.rbegin(), group.releases.rend(), is_own);
  if (repeats && last != group.releases.rend() && last->where.covers(release.where) && last->fenced == release.fenced)
    last->time = release.time;
  else
    append(group, release);
}

void Handovers::read_flag(const Touch& flag, const Sighting& where, Knowledge& known) {
  const std::lock_guard lock(mutex_);
  Group& group = groups_[flag.group];
  const auto is_it = [&](const Release& release) {
    return release.wave == flag.wave && release.time == flag.last_time() && release.where.overlaps(where);
  };
  if (std::ranges::none_of(group.releases, is_it))
    append(group, {where, flag.group, static_cast<uint8_t>(flag.wave), flag.last_time(), flag.fenced()});
  known.add(group.known);
}

void Handovers::acquire(uint32_t group, Sighting where, Knowledge& known) {
  const std::lock_guard lock(mutex_);
  if (tick_ == 0) return;
  where.tick = tick_;
  known.add({0, UINT64_MAX, relayed_.latest_at(where)});
  known.add(where);
  groups_[group].known.add(known);
}

Handover Handovers::judge(const Touch& earlier, const Knowledge& known) {
  Handover best = Handover::none;
  if (known.is_empty()) return best;
  const std::lock_guard lock(mutex_);
  const auto group = groups_.find(earlier.group);
  if (group == groups_.end()) return best;
  for (const Release& release : group->second.releases)
    if (known.has(release.where)) best = std::max(best, judge_by(release, earlier));
  return best;
}

}  // namespace aqlet::sim
