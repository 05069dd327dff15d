// Runs kernels on a software GPU through the public interface.
#pragma once

#include <string>
#include <vector>

#include "abi/simulated.hpp"
#include "aqlet/aqlet.hpp"
#include "harness/errors.hpp"
#include "harness/targets.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {

// A device with the code of one build on it.
class Gpu {
 public:
  // `target` is the device's, which the code may only fit.
  Gpu(const std::string& target, const Path& code, Checks checks = Checks::all)
      : device(Device::open("sim:" + target, {.checks = checks, .kernel_deadline = std::chrono::minutes(2)})),
        module(device.load(code)) {}

  // All that one launch finds. It has a queue of its own, because some findings stop the queue.
  template <class... Args>
  std::vector<Error> findings(std::string_view kernel, const Launch& launch, const Args&... args) const {
    const Queue queue = device.queue({.slots = 64, .kernarg_bytes = 4096});
    queue.launch(module.kernel(kernel), launch, args...);
    try {
      queue.wait();
    } catch (const Error& first) {
      std::vector<Error> all = {first};
      all.insert(all.end(), first.others().begin(), first.others().end());
      return all;
    }
    return {};
  }

  template <class... Args>
  void run(std::string_view kernel, const Launch& launch, const Args&... args) const {
    for (const Error& error : findings(kernel, launch, args...)) ADD_FAILURE() << error.what();
  }

  // The launch must find this and nothing else.
  template <class... Args>
  Error finding(Errc code, std::string_view kernel, const Launch& launch, const Args&... args) const {
    const std::vector<Error> all = findings(kernel, launch, args...);
    for (size_t i = 1; i < all.size(); ++i) ADD_FAILURE() << "a further finding: " << all[i].what();
    return expect_error(code, [&] {
      if (!all.empty()) throw Error(all.front());
    });
  }

  Device device;
  Module module;
};

inline void expect_numbers(const Error& error, const std::vector<std::pair<std::string_view, int64_t>>& expected) {
  for (const auto& [field, value] : expected)
    EXPECT_EQ(error.number(field), static_cast<uint64_t>(value)) << field << " of: " << error.what();
}

inline bool is_cdna(std::string_view target) { return target.starts_with("gfx9"); }

inline Build wave64(Build build) {
  build.flags.emplace_back("-mwavefrontsize64");
  return build;
}
inline unsigned wave_size_of(const Build& build) {
  const bool asks = std::find(build.flags.begin(), build.flags.end(), "-mwavefrontsize64") != build.flags.end();
  return asks || is_cdna(build.target) ? 64 : 32;
}

// Each sampled target at each of these levels, and RDNA also as wave64 at the first one.
inline std::vector<Build> every_target(const Words& levels = {"-O2"}) {
  std::vector<Build> builds;
  for (const abi::SimulatedBoard& board : abi::kSimulatedBoards) {
    const std::string target(board.processor);
    if (!is_sampled(target)) continue;
    for (const std::string& level : levels) builds.push_back({.target = target, .optimise = level});
    if (!is_cdna(target)) builds.push_back(wave64({.target = target, .optimise = levels.front()}));
  }
  return builds;
}

// The same, and also the instruction sets that most tests leave to a full run.
inline std::vector<Build> every_instruction_set(const Words& levels = {"-O2"}) {
  std::vector<Build> builds = every_target(levels);
  for (const abi::SimulatedBoard& board : abi::kSimulatedBoards)
    if (is_widely_sampled(board.processor) && !is_sampled(board.processor))
      builds.push_back({.target = std::string(board.processor)});
  return builds;
}

inline void PrintTo(const Build& build, std::ostream* stream) {
  *stream << build.target << "_wave" << wave_size_of(build) << "_clang" << build.clang << "_"
          << build.optimise.substr(1);
}

}  // namespace aqlet::test
