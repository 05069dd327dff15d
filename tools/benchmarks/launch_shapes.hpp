// The shapes of call that the launch benchmark times, each beside the raw loop that writes the same bytes.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "aqlet/aqlet.hpp"
#include "launch_peers.hpp"

namespace aqlet::bench {

// `submit` enqueues `launches` kernels and is timed. `drain` waits for them and is not. Both keep what they use.
struct Launcher {
  std::string name;
  int launches;
  std::function<void()> submit, drain;
};

struct Setup {
  Device device;
  std::string path;
  // For each sample.
  int launches;
  SaxpyArgs args;
};

// Each NAME is followed by NAME_raw, except that "aqlet" is by "raw".
std::vector<Launcher> direct_launchers(const Setup& setup);
// For the JSON of Triton's `rms`.
std::vector<Launcher> triton_launchers(const Setup& setup);
// Recordings of kChain launches.
std::vector<Launcher> replay_launchers(const Setup& setup);

}  // namespace aqlet::bench
