#include "diff/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "abi/target.hpp"
#include "common/numbers.hpp"
#include "testing/testing.hpp"

namespace aqlet::diff {
namespace {

using std::to_string;
using Kernels = std::span<const KernelFacts>;

// Without what depends on the folder of the build: the hash of a static name, and the device and inode in OpenMP's.
std::string lasting_name(std::string_view symbol) {
  constexpr std::string_view kOpenMp = "__omp_offloading_";
  symbol = testing::without_suffix(symbol);
  if (!symbol.starts_with(kOpenMp)) return std::string(symbol);
  const size_t end = symbol.find('_', symbol.find('_', kOpenMp.size()) + 1);
  return end == std::string_view::npos ? std::string(symbol) : std::string(kOpenMp).append(symbol.substr(end));
}

// std::stable_partition of libstdc++ 12 uses what clang warns of as deprecated.
template <class Thing, class Test>
void move_to_front(std::vector<Thing>& things, Test is_first) {
  std::vector<Thing> first, rest;
  for (Thing& thing : things) (is_first(thing) ? first : rest).push_back(std::move(thing));
  std::ranges::move(rest, std::back_inserter(first));
  things = std::move(first);
}

std::string yes_or_no(bool value) { return value ? "yes" : "no"; }

void compare_measures(const KernelFacts& before, const KernelFacts& after, const Thresholds& thresholds,
                      std::vector<Change>& changes) {
  for (size_t i = 0; i < std::size(kMeasures); ++i) {
    if (!before.measures[i] || before.measures[i] == after.measures[i]) continue;
    // A kernel that can no longer be launched has no waves.
    const uint64_t was = *before.measures[i], now = after.measures[i].value_or(0);
    const bool is_occupancy = static_cast<Measure>(i) == Measure::occupancy, is_worse = (now > was) != is_occupancy;
    const Verdict verdict = !is_worse                                                            ? Verdict::improvement
                            : thresholds.allows(i, was, std::max(was, now) - std::min(was, now)) ? Verdict::note
                                                                                                 : Verdict::regression;
    Change& change = changes.emplace_back(Change{verdict, std::string(kMeasures[i].threshold),
                                                 std::string(kMeasures[i].label), to_string(was), to_string(now)});
    if (is_occupancy)
      change.after += after.measures[i] ? ", limited by " + after.limited_by : ", as it cannot be launched";
  }
  const auto need = [&](Measure measure, const char* what, bool was, bool now) {
    if (was == now) return;
    const Verdict verdict = was                              ? Verdict::improvement
                            : thresholds.allows_any(measure) ? Verdict::note
                                                             : Verdict::regression;
    changes.push_back({verdict, std::string(kMeasures[static_cast<size_t>(measure)].threshold), what, yes_or_no(was),
                       yes_or_no(now)});
  };
  need(Measure::scratch, "scratch for a dynamic stack", before.dynamic_stack, after.dynamic_stack);
  if (before.dynamic_lds && after.dynamic_lds)
    need(Measure::lds, "dynamic LDS", *before.dynamic_lds, *after.dynamic_lds);
}

void compare_shapes(const KernelFacts& before, const KernelFacts& after, std::vector<Change>& changes) {
  const auto note = [&](const char* code, const char* what, auto text_of) {
    if (const std::string was = text_of(before), now = text_of(after); was != now)
      changes.push_back({Verdict::note, code, what, was, now});
  };
  note("target", "target", [](const KernelFacts& kernel) { return kernel.target; });
  note("wave-size", "wave size", [](const KernelFacts& kernel) { return to_string(kernel.wave_size); });
  note("block", "block", [](const KernelFacts& kernel) {
    return kernel.required_block[0] != 0 ? fmt::format("exactly {}", fmt::join(kernel.required_block, "x"))
                                         : fmt::format("at most {}", kernel.max_block_size);
  });
  note("block", "whole groups only", [](const KernelFacts& kernel) { return yes_or_no(kernel.uniform_groups); });
}

// Pairs each old kernel with a new one. A name can repeat, in one file and in many, and files can be renamed. So it
// takes the likeliest pairs first.
class Matcher {
 public:
  Matcher(Kernels before, Kernels after) : old_(before), new_(after) {
    const auto name = [](const Side& side, size_t i) { return side.names[i] + '\0' + side.kernels[i].target; };
    const auto in_file = [&](const Side& side, size_t i) { return name(side, i) + '\0' + side.kernels[i].file; };
    const auto alike = [](auto key) {
      return [key](const Side& side, size_t i) {
        const KernelFacts& kernel = side.kernels[i];
        std::string text = fmt::format("{}{}", key(side, i), fmt::ptr(kernel.arguments));
        for (const std::optional<uint64_t>& measure : kernel.measures) text += ' ' + to_string(measure.value_or(0));
        return text;
      };
    };
    pair_by(alike(in_file));
    pair_by(in_file);
    pair_by(alike(name));
    pair_by(name);
    pair_copies(old_, in_file);
    pair_copies(new_, in_file);
    pair_other_targets();
    // Other parameter types give another symbol.
    pair_by([](const Side& side, size_t i) {
      return testing::kernel_names(side.names[i]).brief + '\0' + side.kernels[i].target;
    });
  }

  static constexpr size_t kNone = SIZE_MAX;

  struct Side {
    explicit Side(Kernels all) : kernels(all), partners(all.size(), kNone) {
      for (const KernelFacts& kernel : all) names.push_back(lasting_name(kernel.symbol));
    }
    Kernels kernels;
    std::vector<std::string> names;
    // Positions on the other side.
    std::vector<size_t> partners;
  };

  const Side& before() const { return old_; }
  const Side& after() const { return new_; }

 private:
  using Key = std::function<std::string(const Side&, size_t)>;

  static bool is_done(const Side& side) { return std::ranges::count(side.partners, kNone) == 0; }

  void pair_by(const Key& key) {
    if (is_done(old_) || is_done(new_)) return;
    // Each list is in reverse, so that copies pair in their order.
    std::unordered_map<std::string, std::vector<size_t>> free;
    for (size_t j = new_.kernels.size(); j-- > 0;)
      if (new_.partners[j] == kNone) free[key(new_, j)].push_back(j);
    for (size_t i = 0; i < old_.kernels.size(); ++i) {
      const auto found = old_.partners[i] == kNone ? free.find(key(old_, i)) : free.end();
      if (found == free.end() || found->second.empty()) continue;
      new_.partners[old_.partners[i] = found->second.back()] = i;
      found->second.pop_back();
    }
  }

  // How many translation units have a copy of a template is no change.
  static void pair_copies(Side& side, const Key& key) {
    if (is_done(side)) return;
    std::unordered_map<std::string, size_t> paired;
    for (size_t i = 0; i < side.kernels.size(); ++i)
      if (side.partners[i] != kNone) paired.try_emplace(key(side, i), side.partners[i]);
    for (size_t i = 0; i < side.kernels.size(); ++i)
      if (const auto found = side.partners[i] == kNone ? paired.find(key(side, i)) : paired.end();
          found != paired.end() && !testing::kernel_names(side.kernels[i].symbol).is_internal)
        side.partners[i] = found->second;
  }

  // As from gfx90a:xnack- to gfx90a, or from gfx1100 to gfx11-generic: the new code serves every GPU that the old did.
  void pair_other_targets() {
    if (is_done(old_)) return;
    std::unordered_map<std::string_view, std::map<std::string_view, size_t>> by_name;
    for (size_t j = 0; j < new_.kernels.size(); ++j) by_name[new_.names[j]].try_emplace(new_.kernels[j].target, j);
    for (size_t i = 0; i < old_.kernels.size(); ++i) {
      if (old_.partners[i] != kNone) continue;
      const std::optional<Target> was = abi::split_target(old_.kernels[i].target);
      for (const auto& [target, j] : by_name[old_.names[i]]) {
        const std::optional<Target> now = abi::split_target(target);
        if (!was || !now || was == now || !was->runs(*now)) continue;
        old_.partners[i] = j;
        if (new_.partners[j] == kNone) new_.partners[j] = i;
      }
    }
  }

  Side old_, new_;
};

}  // namespace

bool Subject::has_regressed() const { return std::ranges::count(changes, Verdict::regression, &Change::verdict) != 0; }

void Comparison::add(Subject subject) {
  for (const Verdict verdict : {Verdict::note, Verdict::regression})
    move_to_front(subject.changes, [&](const Change& change) { return change.verdict == verdict; });
  if (subject.changes.empty())
    ++unchanged;
  else
    changed.push_back(std::move(subject));
}

void Comparison::sort() { move_to_front(changed, std::mem_fn(&Subject::has_regressed)); }

size_t Comparison::regressions() const { return std::ranges::count_if(changed, &Subject::has_regressed); }

Thresholds::Thresholds(std::span<const std::string> settings) {
  for (size_t i = 0; i < limits_.size(); ++i) limits_[i].is_any = !kMeasures[i].fails_by_default;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    const std::string what = lower_case(trim(setting.substr(0, equals)));
    if (equals == std::string::npos || std::ranges::count(kMeasures, what, &MeasureRow::threshold) == 0)
      cli::bad_value(setting, "--threshold",
                     "lds, scratch, spills, occupancy, vgprs, agprs or sgprs, and then =N, =N% or =any");
    const std::string value = lower_case(trim(setting.substr(equals + 1)));
    Limit limit{.is_any = value == "any"};
    if (value.ends_with('%'))
      limit.percent = cli::parse_real(value.substr(0, value.size() - 1), "--threshold");
    else if (!limit.is_any)
      limit.amount = cli::parse_count(value, "--threshold");
    if (!(limit.percent >= 0)) cli::bad_value(setting, "--threshold", "a percentage of 0 or more");
    for (size_t i = 0; i < limits_.size(); ++i)
      if (kMeasures[i].threshold == what) limits_[i] = limit;
  }
}

bool Thresholds::allows(size_t measure, uint64_t before, uint64_t worse_by) const {
  const Limit& limit = limits_[measure];
  return limit.is_any || worse_by <= limit.amount ||
         100 * static_cast<double>(worse_by) <= limit.percent * static_cast<double>(before);
}

Comparison compare_kernels(Kernels before, Kernels after, const Thresholds& thresholds) {
  const Matcher matcher(before, after);
  Comparison comparison{"kernel"};
  std::unordered_map<const Arguments*, bool> is_blind;
  const auto can_miss_a_swap = [&](const KernelFacts& kernel) {
    const auto [entry, is_new] = is_blind.try_emplace(kernel.arguments);
    if (is_new) entry->second = could_swap_unseen(*kernel.arguments);
    return entry->second;
  };
  const auto compare = [&](size_t i, size_t j) {
    const KernelFacts &was = before[i], &now = after[j];
    Subject subject{was.symbol, was.target, now.file};
    if (matcher.before().names[i] != matcher.after().names[j])
      subject.changes.push_back({Verdict::regression, "gone", "symbol", was.symbol, now.symbol});
    compare_arguments(*was.arguments, *now.arguments, subject.changes);
    compare_measures(was, now, thresholds, subject.changes);
    compare_shapes(was, now, subject.changes);
    comparison.blind += can_miss_a_swap(was) || can_miss_a_swap(now);
    comparison.add(std::move(subject));
  };

  for (size_t i = 0; i < before.size(); ++i) {
    if (const size_t j = matcher.before().partners[i]; j != Matcher::kNone)
      compare(i, j);
    else
      comparison.add({before[i].symbol,
                      before[i].target,
                      before[i].file,
                      {{Verdict::regression, "gone", "kernel", "present", "gone"}}});
  }
  for (size_t j = 0; j < after.size(); ++j) {
    const size_t i = matcher.after().partners[j];
    if (i == Matcher::kNone)
      comparison.add(
          {after[j].symbol, after[j].target, after[j].file, {{Verdict::note, "added", "kernel", "absent", "added"}}});
    else if (matcher.before().partners[i] != j)
      compare(i, j);
  }
  comparison.sort();
  return comparison;
}

}  // namespace aqlet::diff
