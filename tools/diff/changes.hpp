// How two sets of kernels differ, and which of the differences are regressions. Plain values.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "diff/baseline.hpp"

namespace aqlet::diff {

// From the worst.
enum class Verdict : uint8_t { regression, note, improvement };

struct Change {
  Verdict verdict;
  // For programs, as in "lds"; and for people, as in "argument 2 (p), field n: offset".
  std::string code, what;
  std::string before, after;
};

// A kernel, or a conformance case.
struct Subject {
  std::string name, target = {}, file = {};
  std::vector<Change> changes = {};

  bool has_regressed() const;
};

struct Comparison {
  // "kernel" or "case".
  std::string_view noun;
  // Those that changed, with the regressions first.
  std::vector<Subject> changed = {};
  size_t unchanged = 0;
  // Kernels with two arguments that could change places unseen.
  size_t blind = 0;

  void add(Subject subject);
  void sort();
  size_t regressions() const;
};

// How much worse each measure may get.
class Thresholds {
 public:
  // Each is WHAT=N, WHAT=N% or WHAT=any. Throws invalid_argument.
  explicit Thresholds(std::span<const std::string> settings);

  bool allows(size_t measure, uint64_t before, uint64_t worse_by) const;
  bool allows_any(Measure measure) const { return limits_[static_cast<size_t>(measure)].is_any; }

 private:
  struct Limit {
    bool is_any = false;
    uint64_t amount = 0;
    double percent = 0;
  };
  std::array<Limit, std::size(kMeasures)> limits_;
};

Comparison compare_kernels(std::span<const KernelFacts> before, std::span<const KernelFacts> after,
                           const Thresholds& thresholds);
void compare_arguments(const Arguments& before, const Arguments& after, std::vector<Change>& changes);
// True if two of them look alike.
bool could_swap_unseen(const Arguments& arguments);

// A case that passed must still pass, and none may newly fail.
Comparison compare_cases(const std::map<std::string, Saved::Outcome>& before,
                         const std::map<std::string, Saved::Outcome>& after);

}  // namespace aqlet::diff
