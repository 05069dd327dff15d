// Frame sizes against LLVM's own pass, and against the least that is sound.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <set>
#include <sstream>

#include "aqlet/file.hpp"
#include "plugin.hpp"

namespace aqlet::test {
namespace {

// A row of cases/expected.tsv.
struct Case {
  std::string file, kernel, target;
  uint32_t upstream22 = 0, best = 0, upstream19 = 0;
};

Path cases_dir() { return source_dir() / "tests/lowering/cases"; }

std::vector<Case> read_cases() {
  std::istringstream in(read_file(cases_dir() / "expected.tsv"));
  std::vector<Case> cases;
  std::string rest;
  for (Case row; std::getline(in, rest) &&
                 in >> row.file >> row.kernel >> row.target >> row.upstream22 >> row.best >> row.upstream19;)
    cases.push_back(row);
  return cases;
}

KernelInfo kernel_in(const Path& object, const std::string& name, const std::string& target = "gfx90a") {
  return File::open(object).kernel(name, Target::parse(target));
}

class Sizes : public PluginTest {
 protected:
  static Path build_case(const Case& row, bool lowered) {
    const Path source = cases_dir() / row.file;
    if (source.extension() == ".ll")
      return generate(lowered ? optimise(source, "aqlet-lower-lds,aqlet-verify-lds", row.target) : source, row.target);
    const Build build = lowered ? with_plugin(stock()) : stock();
    if (read_file(source).find("#include <hip/") == std::string::npos) return compile(source, build);

    // Debian's HIP headers predate clang 22, which no longer links hip.bc for them.
    const std::string libraries = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
    const Words command = {tool("clang"),
                           "-xhip",
                           "--cuda-device-only",
                           "--offload-arch=" + row.target,
                           "-O2",
                           "-mcode-object-version=5",
                           "--rocm-path=/usr",
                           "--rocm-device-lib-path=" + libraries,
                           "-Xclang",
                           "-mlink-builtin-bitcode",
                           "-Xclang",
                           libraries + "/hip.bc",
                           source};
    return cached_output(command + build.flags, {source, plugin()});
  }
};

TEST_P(Sizes, CasesLieBetweenTheSoundMinimumAndLlvm22) {
  // The best figure of these takes sharing across calls, a proof that a loop rewrites an array, or no padding at all.
  const std::map<std::string, uint32_t> above_best = {{"both", 2048},        {"bytes", 41},
                                                      {"triples", 60},       {"picks_small", 2048},
                                                      {"picks_huge", 17408}, {"full_rewrite", 2048}};
  const std::vector<Case> cases = read_cases();
  ASSERT_EQ(cases.size(), 41);
  for (const Case& row : cases) {
    SCOPED_TRACE(row.file + ": " + row.kernel);
    const uint32_t bytes = kernel_in(build_case(row, true), row.kernel, row.target).static_lds;
    EXPECT_LE(bytes, row.upstream22);
    EXPECT_GE(bytes, row.best);
    EXPECT_EQ(bytes, above_best.contains(row.kernel) ? above_best.at(row.kernel) : row.best);
  }
}

TEST_P(Sizes, TheTableHasLlvmsOwnFigures) {
  for (const Case& row : read_cases())
    EXPECT_EQ(kernel_in(build_case(row, false), row.kernel, row.target).static_lds,
              GetParam() == 19 ? row.upstream19 : row.upstream22)
        << row.file << ": " << row.kernel;
}

// A module of kernels that use variables of awkward sizes, some through helpers. Nothing in it can be overlaid.
struct RandomModule {
  explicit RandomModule(unsigned seed) : random(seed) {
    constexpr unsigned kHelpers = 6;
    std::vector<std::set<std::string>> helpers(kHelpers);
    for (unsigned i = 0; i < kHelpers; ++i) {
      const std::string body = use_new_variables(1 + below(3), helpers[i]);
      text += fmt::format("define internal void @helper{}() noinline {{\n{}  ret void\n}}\n", i, body);
    }
    for (unsigned i = 0; i < 40; ++i) {
      std::set<std::string>& reached = kernels[fmt::format("kernel{}", i)];
      std::string body = use_new_variables(below(9), reached);
      for (unsigned calls = below(4); calls > 0; --calls) {
        const unsigned helper = below(kHelpers);
        body += fmt::format("  call void @helper{}()\n", helper);
        reached.insert(helpers[helper].begin(), helpers[helper].end());
      }
      text += fmt::format("define amdgpu_kernel void @kernel{}() {{\n{}  ret void\n}}\n", i, body);
    }
  }

  unsigned below(unsigned bound) { return random() % bound; }

  std::string use_new_variables(unsigned count, std::set<std::string>& names) {
    std::string uses;
    for (; count > 0; --count) {
      const std::string name = fmt::format("v{}", variables++);
      const unsigned size = 1 + below(below(2) ? 10 : 100);
      text += fmt::format("@{} = internal addrspace(3) global [{} x i8] poison, align {}\n", name, size,
                          1 << below(below(4) ? 3 : 8));
      uses += fmt::format("  store volatile i8 0, ptr addrspace(3) @{}\n", name);
      names.insert(name);
    }
    return uses;
  }

  std::mt19937 random;
  unsigned variables = 0;
  std::string text = "target triple = \"amdgcn-amd-amdhsa\"\n";
  // With the variables that each reaches.
  std::map<std::string, std::set<std::string>> kernels;
};

TEST_P(Sizes, RandomFramesHoldTheirVariablesAndAreNeverLargerThanLlvms) {
  for (unsigned seed = 0; seed < (full_run() ? 300 : 10); ++seed) {
    const RandomModule module(seed);
    const Path source = cached_file(module.text, ".ll");
    const File ours = File::open(generate(optimise(source, "aqlet-lower-lds,aqlet-verify-lds")));
    const File theirs = File::open(generate(source));
    for (const KernelInfo& kernel : ours.code_objects()[0].kernels()) {
      SCOPED_TRACE(fmt::format("seed {}, {}", seed, kernel.name));
      EXPECT_LE(kernel.static_lds, theirs.kernel(kernel.name, Target::parse("gfx90a")).static_lds);
      std::set<std::string> names;
      uint32_t end = 0;
      for (const LdsVariable& variable : kernel.lds_layout.value().variables) {
        EXPECT_GE(variable.offset, end);
        EXPECT_EQ(variable.offset % variable.align, 0);
        end = variable.offset + variable.size;
        names.insert(variable.name);
      }
      EXPECT_EQ(end, kernel.static_lds);
      EXPECT_EQ(names, module.kernels.at(std::string(kernel.name)));
    }
  }
}

AQLET_FOR_EACH_LLVM(Sizes);

}  // namespace
}  // namespace aqlet::test
