// Compares two conformance reports.
#include "diff/changes.hpp"

namespace aqlet::diff {

Comparison compare_cases(const std::map<std::string, Saved::Outcome>& before,
                         const std::map<std::string, Saved::Outcome>& after) {
  Comparison comparison{"case"};
  const auto add = [&](const std::string& name, const std::string& was, const Saved::Outcome& now) {
    if (was == now.status) return comparison.add({name});
    const Verdict verdict = was == "pass" || now.status == "fail"   ? Verdict::regression
                            : now.status == "pass" && was == "fail" ? Verdict::improvement
                                                                    : Verdict::note;
    comparison.add(
        {name,
         "",
         "",
         {{verdict, "status", "status", was, now.status + (now.message.empty() ? "" : ": " + now.message)}}});
  };
  for (const auto& [name, outcome] : before)
    add(name, outcome.status, after.contains(name) ? after.at(name) : Saved::Outcome{"absent", ""});
  for (const auto& [name, outcome] : after)
    if (!before.contains(name)) add(name, "absent", outcome);
  comparison.sort();
  return comparison;
}

}  // namespace aqlet::diff
