// Runs cases in child processes, so that a crash or a hang costs one case. The caller must not have opened a device.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "conform/kernels.hpp"
#include "conform/probe.hpp"

namespace aqlet::conform {

enum class Status : uint8_t { pass, fail, skip };

struct Result {
  const Case* which = nullptr;
  Status status = Status::pass;
  // What failed, or why it was skipped.
  std::string message = {}, expected = {}, actual = {};
  // These are as in Failure, and `where` has the place in numbers.
  std::string cause = {}, hint = {};
  cli::Json where = {}, evidence = {};
  bool hung = false;
  // Of --repeat, from 1: the one that failed.
  uint64_t round = 1;
  // It is in the list of expected failures.
  bool listed = false;

  bool is_bad() const { return status == (listed ? Status::pass : Status::fail); }
};

struct Listener {
  // Is called for each case, in order, and returns whether to go on. After a failure, no child process is left.
  std::function<bool(Result)> finished;
  // Is called once for a case that takes long.
  std::function<void()> slow = [] {};
};

// `runs_kernels` says that the ladder has passed.
void run_cases(std::span<const Case* const> cases, const RunSettings& settings, const KernelSource& kernels,
               bool runs_kernels, const Listener& listener);

// Ends at the first rung that fails. Each has a third of a case's time, and at least two seconds.
std::vector<Result> climb_ladder(RunSettings settings, const KernelSource& kernels);

// What went wrong, with the expected and the actual value.
std::string describe_failure(const Result& result);

}  // namespace aqlet::conform
