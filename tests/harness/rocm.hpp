// The ROCm releases under test, HIP programs built for them, and Triton's samples.
#pragma once

#include <string>
#include <vector>

#include "harness/process.hpp"

namespace aqlet::test {

struct Rocm {
  // Empty for the system's.
  Path prefix;
  // Of HIP.
  int major = 5;

  std::string name() const { return prefix.empty() ? "the system's ROCm" : prefix.string(); }
  // For a release under a prefix, as in library("amdhip64").
  Path library(const std::string& name) const;
  // Those of the simulated targets that it knows, and the code object versions that its ROCr loads.
  Words targets() const;
  std::vector<int> versions() const;
  // The one that its HIP programs use.
  int hip_version() const { return major < 6 ? 4 : 5; }
};

// The system's, then every prefix in $AQLET_TEST_ROCM.
std::vector<Rocm> rocm_releases();

Path aqlet_command();
Outcome aqlet(const Words& arguments, const Environment& environment = {});
// `aqlet exec OPTIONS -- COMMAND` on that release.
Outcome exec(const Rocm& rocm, const Words& command, const Words& options = {}, Environment environment = {});

// Device code with HIP's headers and the device libraries. A relative path starts from kernels/.
Path compile_with_hip(const Path& source, const std::string& target = "gfx90a", int version = 5);
// A whole program, linked with that release's HIP and with libaqlet. Relative paths start from the source folder.
Path build_hip_program(const std::vector<Path>& sources, const Rocm& rocm, const std::string& target = "gfx90a",
                       const Words& flags = {});
// Its two steps.
Path compile_hip_unit(const Path& source, const Rocm& rocm, const std::string& target, const Words& flags);
Path link_hip_program(const std::vector<Path>& objects, const Rocm& rocm, const Words& flags = {});

// Assembles one of the samples in harness/triton into `folder`, with its side files, and returns its NAME.json.
Path triton_sample(const std::string& target, const std::string& name, const Path& folder);

}  // namespace aqlet::test
