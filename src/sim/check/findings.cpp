#include "sim/check/findings.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "abi/error_codes.hpp"
#include "sim/check/checker.hpp"

namespace aqlet::sim {
namespace {

auto position(const Finding& finding) {
  const Triple &group = finding.group, &item = finding.actor.item;
  return std::tie(group[2], group[1], group[0], item[2], item[1], item[0]);
}

}  // namespace

void merge(Finding& kept, const Finding& another) {
  const uint64_t count = kept.count + another.count;
  if (position(another) < position(kept)) kept = another;
  kept.count = count;
}

void Findings::add(const Finding& finding) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = findings_.try_emplace({finding.actor.pc, finding.kind}, finding);
  if (!is_new) merge(entry->second, finding);
}

bool Findings::stop(uint64_t pc, const Halt& cause) {
  const std::lock_guard lock(mutex_);
  if (!stopped_.exchange(true)) {
    stopped_at_ = pc;
    cause_ = cause;
  }
  return pc == stopped_at_ && cause.cause == cause_.cause;
}

bool Findings::passes(const Finding& finding, const std::function<bool()>& decide) {
  const std::lock_guard lock(mutex_);
  const Key key{finding.actor.pc, finding.kind};
  const auto known = verdicts_.find(key);
  return known != verdicts_.end() ? known->second : (verdicts_[key] = decide());
}

std::vector<Finding> Findings::sorted() const {
  using Link = FindingKind::Link;
  std::set<uint64_t> has_cause;
  for (const auto& [key, finding] : findings_)
    if (finding.kind->link == Link::cause) has_cause.insert(finding.actor.pc);
  std::vector<Finding> all;
  for (const auto& [key, finding] : findings_)
    if (finding.kind->link != Link::consequence || !has_cause.contains(finding.actor.pc)) all.push_back(finding);
  std::ranges::stable_sort(all, {}, [](const Finding& finding) {
    return std::pair(!abi::queue_survives(finding.kind->code), finding.reporter->row());
  });
  return all;
}

}  // namespace aqlet::sim
