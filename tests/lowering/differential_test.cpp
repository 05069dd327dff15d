// Generated kernels give the same output with and without the plugin, and their code lacks none of LLVM's waits.
// AQLET_TEST_KERNELS sets how many are tried.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "generator.hpp"
#include "plugin.hpp"
#include "run.hpp"
#include "waits.hpp"

namespace aqlet::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr unsigned kKernelsPerModule = 20;
const Launch kLaunch = {.groups = kGeneratedGroups, .block = kGeneratedBlock, .lds = 4 * kGeneratedBlock};

bool has_overlay(const KernelInfo& kernel) {
  uint32_t end = 0;
  for (const LdsVariable& variable : kernel.lds_layout.value().variables)
    if (variable.offset < std::exchange(end, variable.offset + variable.size)) return true;
  return false;
}

std::string without_lines(const Path& file, std::string_view part) {
  std::istringstream in(read_file(file));
  std::string text;
  for (std::string line; std::getline(in, line);)
    if (line.find(part) == std::string::npos) text += line + "\n";
  return text;
}

struct Comparison {
  unsigned kernels = 0, overlaid = 0, read_only = 0, dependences = 0, copies = 0;
  // A line for each finding, other output or missing wait.
  Words failures;

  // The reference is unoptimised. When it optimises, LLVM 19 loses stores to a `local` argument, and passes no
  // kernel id to a callee that uses dynamic LDS.
  void add_outputs(const Path& source, Build stock, const Path& object) {
    stock.optimise = "-O0";
    // LLVM 19, with or without the plugin, lets a wave pass a barrier before its direct copy to LDS has arrived.
    const Checks checks = stock.clang >= 22 ? Checks::all
                                            : Checks(
                                                  "bounds,lds-race,lds-init,missing-nop,barrier-mismatch,global-race,"
                                                  "stale-read,launch-race,global-uninitialised");
    const Loaded reference(compile(source, stock), stock.target, checks), tested(object, stock.target, checks);
    for (unsigned i = 0; i < kKernelsPerModule; ++i, ++kernels) {
      const std::string name = fmt::format("kernel{}", i),
                        expected = reference.run(name, kLaunch, kGeneratedLocalBytes);
      const KernelInfo info = tested.info(name);
      overlaid += has_overlay(info);
      if (!info.args[0].facts.value().may_write) failures.push_back(name + ": the note calls `out` read-only");
      read_only += !info.args[1].facts.value().may_write;
      try {
        if (tested.run(name, kLaunch, kGeneratedLocalBytes) != expected) failures.push_back(name + ": other output");
      } catch (const Error& error) {
        failures.push_back(fmt::format("{}: {}: {}", name, to_string(error.code()), error.what()));
      }
    }
  }

  void add_waits(const Path& source, const std::string& stock_assembly, const std::string& assembly) {
    const std::vector<std::set<std::string>> arrays = arrays_by_line(read_file(source));
    const auto share = [&](unsigned a, unsigned b) {
      return std::ranges::find_first_of(arrays.at(a), arrays.at(b)) != arrays[a].end();
    };
    const Orders reference = orders_in(stock_assembly, share), tested = orders_in(assembly, share);
    failures = failures + missing_waits(reference, tested);
    for (const auto& [dependence, order] : tested) {
      dependences += reference.contains(dependence);
      copies += dependence.is_copy;
    }
  }
};

enum class Pipeline : uint8_t { compiler, linker, optimised_again };

class Differential : public PluginTest {
 protected:
  static Path generated(unsigned seed) {
    // In an array of one element, the attributor of these versions takes each reader for the work-item that stored it.
    const bool miscompiles_single_elements = GetParam() == 20 || GetParam() == 21;
    return cached_file(generate_kernels(seed, kKernelsPerModule, miscompiles_single_elements ? 2 : 1), ".hip");
  }

  // `options` is nothing for a build without the plugin.
  static Path assembly_of(const Path& source, Build build, Pipeline pipeline,
                          const std::optional<std::string>& options) {
    if (options) build = with_plugin(build, *options);
    build.flags.emplace_back("-gline-tables-only");
    const auto compiled = [&](const Words& flags) {
      build.flags = build.flags + flags;
      return compile(source, build);
    };
    if (pipeline == Pipeline::compiler) return compiled({"-S"});
    if (pipeline == Pipeline::optimised_again) {
      const Path ir = optimise(compiled({"-c", "-emit-llvm"}), "default<O3>,lto<O3>", build.target);
      return cached_output({tool("llc"), "-O3", "-mcpu=" + build.target, ir}, {ir});
    }
    const Path unit = compiled({"-fgpu-rdc", "-c", "-emit-llvm"});
    const TempDir dir;
    Words link = {
        tool("ld.lld"), "-shared", "--lto-O3",    "--lto-CGO3", "--lto-emit-asm", "-plugin-opt=mcpu=" + build.target,
        unit,           "-o",      dir / "linked"};
    if (options) link.push_back("--load-pass-plugin=" + plugin().string());
    output_of(link);
    return cached_file(read_file(std::filesystem::directory_iterator(dir.path())->path()), ".s");
  }

  static Path assemble(const Path& assembly, const Build& build) {
    return compile_text(read_file(assembly), ".s", build);
  }
};

// The lengths of the lists have no common factor, so a long run meets every combination.
TEST_P(Differential, GeneratedKernelsGiveTheSameOutputAndKeepTheirWaits) {
  const char* asked = std::getenv("AQLET_TEST_KERNELS");
  const unsigned count = asked ? std::stoul(asked) : full_run() ? 2000 : 140;
  const std::array targets = {"gfx942", "gfx90a", "gfx1100", "gfx950", "gfx1030", "gfx1201", "gfx942"};
  const std::array pipelines = {Pipeline::compiler, Pipeline::linker, Pipeline::optimised_again};
  const std::array levels = {"-O3", "-O2", "-O1", "-O3", "-Os"};
  const std::array options = {"", "", "lower-noalias", ""};
  Comparison comparison;
  for (unsigned i = 0; comparison.kernels < count; ++i) {
    Build build = stock(targets[i % targets.size()]);
    // clang 19 does not know gfx950.
    if (build.target == "gfx950" && GetParam() == 19) build.target = "gfx90a";
    build.optimise = levels[i % levels.size()];
    const Pipeline pipeline = pipelines[i % pipelines.size()];
    const Path source = generated(GetParam() * 1000000 + i),
               theirs = assembly_of(source, build, pipeline, std::nullopt),
               ours = assembly_of(source, build, pipeline, options[i % options.size()]);
    SCOPED_TRACE(fmt::format("{} for {} at {}: {} against {}", source.string(), build.target, build.optimise,
                             ours.string(), theirs.string()));
    comparison.add_outputs(source, build, assemble(ours, build));
    comparison.add_waits(source, read_file(theirs), read_file(ours));
    EXPECT_EQ(std::exchange(comparison.failures, {}), Words());
  }
  fmt::print(
      "{} of {} kernels have an overlay; {} pairs of a write and an access were compared, {} with a direct copy\n",
      comparison.overlaid, comparison.kernels, comparison.dependences, comparison.copies);
  EXPECT_GE(comparison.overlaid * 4, comparison.kernels);
  EXPECT_GE(comparison.read_only * 2, comparison.kernels) << "no kernel writes `in`";
  EXPECT_GE(comparison.dependences, 10 * comparison.kernels);
  EXPECT_GE(comparison.copies * 2, comparison.kernels);
}

TEST_P(Differential, CatchesAMissingWaitOrBarrier) {
  const Path source = generated(GetParam() * 1000000);
  Build build = stock("gfx942");
  build.optimise = "-O3";
  const Path assembly = assembly_of(source, build, Pipeline::compiler, "");
  const auto failures_without = [&](std::string_view instruction) {
    Comparison comparison;
    comparison.add_waits(source, read_file(assembly), without_lines(assembly, instruction));
    return comparison.failures;
  };
  EXPECT_THAT(failures_without("vmcnt"), Contains(HasSubstr("no wait between the copy")));
  EXPECT_THAT(failures_without("lgkmcnt"), Contains(HasSubstr("no wait and barrier between the write")));
  EXPECT_THAT(failures_without("s_barrier"), Contains(HasSubstr("no wait and barrier between the write")));
}

// The plugin is shown a barrier in every gap, and those barriers are taken out again before code generation. They are
// split ones, so that they can be told from the real ones.
TEST_P(Differential, CatchesAnUnsoundOverlay) {
  const Build build = stock("gfx1201");
  const Path source = generated(1);
  const auto deceived = [&](const std::string& options) {
    Build lying = with_plugin(build, options);
    lying.flags = lying.flags + Words{"-S", "-emit-llvm",
                                      "-DGAP=__builtin_amdgcn_fence(__ATOMIC_RELEASE, \"workgroup\");"
                                      "__builtin_amdgcn_s_barrier_signal(-1); __builtin_amdgcn_s_barrier_wait(-1);"
                                      "__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, \"workgroup\")"};
    const std::string ir = without_lines(compile(source, lying), "@llvm.amdgcn.s.barrier.");
    Comparison comparison;
    comparison.add_outputs(source, build, generate(cached_file(ir, ".ll"), build.target));
    return comparison.failures;
  };
  EXPECT_THAT(deceived(""), Contains(HasSubstr("lds-race")));
  EXPECT_EQ(deceived("no-overlay"), Words());
}

AQLET_FOR_EACH_LLVM(Differential);

}  // namespace
}  // namespace aqlet::test
