// Generated kernels give the same output with and without the plugin. AQLET_TEST_KERNELS sets how many are tried.
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "abi/simulated.hpp"
#include "generator.hpp"
#include "plugin.hpp"
#include "run.hpp"

namespace aqlet::test {
namespace {

constexpr unsigned kKernelsPerModule = 25;
const Launch kLaunch = {.groups = kGeneratedGroups, .block = kGeneratedBlock, .lds = 4 * kGeneratedBlock};

bool has_overlay(const KernelInfo& kernel) {
  uint32_t end = 0;
  for (const LdsVariable& variable : kernel.lds_layout.value().variables)
    if (variable.offset < std::exchange(end, variable.offset + variable.size)) return true;
  return false;
}

// LLVM 19 is no reference: it passes no kernel id to a callee that uses dynamic LDS, which then reads a stray address.
Path reference_for(const Path& source, Build build) {
  build.clang = 22;
  return compile(source, build);
}

struct Comparison {
  unsigned kernels = 0, overlaid = 0;
  // A line for each kernel that has a finding or other output.
  std::vector<std::string> failures;

  void add(const Path& reference_object, const Path& object, const std::string& target) {
    const Loaded reference(reference_object, target), tested(object, target);
    for (unsigned i = 0; i < kKernelsPerModule; ++i, ++kernels) {
      const std::string name = fmt::format("kernel{}", i), expected = reference.run(name, kLaunch);
      overlaid += has_overlay(tested.info(name));
      try {
        if (tested.run(name, kLaunch) != expected) failures.push_back(name + ": other output");
      } catch (const Error& error) {
        failures.push_back(fmt::format("{}: {}: {}", name, to_string(error.code()), error.what()));
      }
    }
  }
};

using Differential = PluginTest;

TEST_P(Differential, GeneratedKernelsGiveTheSameOutput) {
  const char* asked = std::getenv("AQLET_TEST_KERNELS");
  const unsigned count = asked ? std::stoul(asked) : full_run() ? 1000 : 100;
  Comparison comparison;
  for (unsigned i = 0; comparison.kernels < count; ++i) {
    const unsigned seed = GetParam() * 1000000 + i;
    // clang 19 does not know gfx950.
    Build build = stock(std::string(abi::kSimulatedBoards[seed % std::size(abi::kSimulatedBoards)].processor));
    if (build.target == "gfx950" && GetParam() == 19) build.target = "gfx90a";
    build.optimise = std::array{"-O2", "-O3", "-O1", "-O2", "-Os"}[i % 5];
    const Path source = cached_file(generate_kernels(seed, kKernelsPerModule), ".hip");
    SCOPED_TRACE(fmt::format("{} for {} at {}", source.string(), build.target, build.optimise));
    comparison.add(reference_for(source, build), compile(source, with_plugin(build, i % 7 == 1 ? "lower-noalias" : "")),
                   build.target);
    ASSERT_EQ(comparison.failures, Words());
  }
  fmt::print("{} of {} kernels have an overlay\n", comparison.overlaid, comparison.kernels);
  EXPECT_GE(comparison.overlaid * 4, comparison.kernels);
}

// With clang's new offload driver, the linker optimises what the compiler has lowered.
TEST_P(Differential, LoweredCodeSurvivesMoreOptimisation) {
  const Path source = cached_file(generate_kernels(2, kKernelsPerModule), ".hip");
  Build to_ir = with_plugin(stock());
  to_ir.flags = to_ir.flags + Words{"-c", "-emit-llvm"};
  Comparison comparison;
  comparison.add(reference_for(source, stock()), generate(optimise(compile(source, to_ir), "lto<O3>")), "gfx90a");
  EXPECT_EQ(comparison.failures, Words());
}

// The plugin is shown a barrier in every gap, and those barriers are taken out again before code generation. They are
// split ones, so that they can be told from the real ones.
TEST_P(Differential, CatchesAnUnsoundOverlay) {
  const Build build = stock("gfx1201");
  const Path source = cached_file(generate_kernels(1, kKernelsPerModule), ".hip");
  const auto deceived = [&](const std::string& options) {
    Build lying = with_plugin(build, options);
    lying.flags = lying.flags + Words{"-S", "-emit-llvm",
                                      "-DGAP=__builtin_amdgcn_fence(__ATOMIC_RELEASE, \"workgroup\");"
                                      "__builtin_amdgcn_s_barrier_signal(-1); __builtin_amdgcn_s_barrier_wait(-1);"
                                      "__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"workgroup\")"};
    std::istringstream lowered(read_file(compile(source, lying)));
    std::string ir;
    for (std::string line; std::getline(lowered, line);)
      if (line.find("@llvm.amdgcn.s.barrier.") == std::string::npos) ir += line + "\n";
    Comparison comparison;
    comparison.add(reference_for(source, build), generate(cached_file(ir, ".ll"), build.target), build.target);
    return comparison.failures;
  };
  const Words failures = deceived("");
  fmt::print("{} of {} kernels were caught\n", failures.size(), kKernelsPerModule);
  ASSERT_FALSE(failures.empty());
  EXPECT_NE(failures[0].find("lds-race"), std::string::npos) << failures[0];
  EXPECT_EQ(deceived("no-overlay"), Words());
}

AQLET_FOR_EACH_LLVM(Differential);

}  // namespace
}  // namespace aqlet::test
