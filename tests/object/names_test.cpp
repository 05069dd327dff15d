#include <fmt/format.h>

#include "samples.hpp"

namespace aqlet::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Target kNamedTarget{"gfx90a"};

// A bundle whose kernels have these symbols.
std::string unit(const Words& symbols) {
  std::string text = "target triple = \"amdgcn-amd-amdhsa\"\n";
  for (const std::string& symbol : symbols)
    text += fmt::format("define amdgpu_kernel void @\"{}\"() {{ ret void }}\n", symbol);
  return bundle({{"gfx90a", read_file(compile_text(text, ".ll"))}});
}

TEST(KernelNames, EverySpellingResolves) {
  const File file = File::open(compile("test/runtime.hip"));
  for (const char* name : {"_Z4fillIfEvPT_S0_", "_Z4fillIfEvPT_S0_.kd", "fill<float>", "fill<float>(float *, float)",
                           "void fill<float>(float*, float)", "fill<float>.kd",
                           "void fill<float>(float*, float) [clone .kd]", "void fill<float>(float*, float) (.kd)"})
    EXPECT_EQ(file.kernel(name, kNamedTarget).name, "_Z4fillIfEvPT_S0_") << name;
  EXPECT_EQ(&file.kernel("scale.kd", kNamedTarget), &file.kernel("scale", kNamedTarget));
}

TEST(KernelNames, AMissListsTheNearestAndAnAmbiguityListsTheChoices) {
  const File file = File::open(compile("test/runtime.hip"));
  EXPECT_THAT(expect_error(Errc::no_such_kernel, [&] { file.kernel("revrese", kNamedTarget); }).text("nearest"),
              testing::StartsWith("reverse"));
  EXPECT_THAT(expect_error(Errc::no_such_kernel, [&] { file.kernel("fill", kNamedTarget); }).what(),
              AllOf(HasSubstr("fill<float>"), HasSubstr("fill<int>")));
}

TEST(KernelNames, WhatTheCompilerAddedMayBeLeftOut) {
  const std::vector<std::pair<std::string, Words>> cases = {
      {"_ZL1aPi.intern.6cda8e9f", {"a", "a(int*)", "_ZL1aPi", "_ZL1aPi.kd", "a(int*) (.intern.6cda8e9f)"}},
      {"_ZN2nsL1bIiEEvv.llvm.123", {"ns::b", "ns::b<int>", "ns::b<int>()"}},
      {"_ZN2ns12_GLOBAL__N_11cEv.2", {"ns::c", "ns::c()", "ns::(anonymous namespace)::c"}},
      {"_Z1dB5cxx11v", {"d", "d()", "d[abi:cxx11]"}},
      {"e.static.ab12", {"e"}},
      {"f.__uniq.77.llvm.5", {"f"}},
      {"g.7", {"g"}},
  };
  Words symbols = {"h.part"};
  for (const auto& [symbol, names] : cases) symbols.push_back(symbol);
  const File file = open_bytes(unit(symbols));
  for (const auto& [symbol, names] : cases)
    for (const std::string& name : names) EXPECT_EQ(file.kernel(name, kNamedTarget).name, symbol) << name;
  expect_error(Errc::no_such_kernel, [&] { file.kernel("h", kNamedTarget); });
}

TEST(KernelNames, OnlyCopiesWithExternalLinkageAreOneKernel) {
  // An enumerator as a template argument is mangled with an L, as a static name is.
  const Words external = {"plain", "_Z1aIiEvv", "_Z1bIL4Kind1EEvv", "_Z1cIZ4hostvEUlvE_EvT_"};
  const Words internal = {"_ZL1dv", "_ZN2nsL1eEv", "_ZN12_GLOBAL__N_11fEv", "_Z1gIZL4hostvEUlvE_EvT_", "_Z1hI3$_0Evv"};
  const File file = open_bytes(unit(external + internal) + unit(external + internal));
  const auto names_of = [](const std::string& symbol) { return Words{symbol, demangle(symbol)}; };
  for (const std::string& symbol : external)
    for (const std::string& name : names_of(symbol))
      EXPECT_EQ(&file.kernel(name, kNamedTarget), &file.kernel(symbol + "@0", kNamedTarget)) << name;
  for (const std::string& symbol : internal) {
    for (const std::string& name : names_of(symbol))
      EXPECT_EQ(expect_error(Errc::no_such_kernel, [&] { file.kernel(name, kNamedTarget); }).number("count"), 2)
          << name;
    EXPECT_NE(&file.kernel(symbol + "@0", kNamedTarget), &file.kernel(symbol + "@1", kNamedTarget));
  }
}

TEST(KernelNames, AStaticKernelAndAnExternalOneShareNoName) {
  const File file = open_bytes(unit({"_Z1kv"}) + unit({"_ZL1kv"}));
  EXPECT_THAT(expect_error(Errc::no_such_kernel, [&] { file.kernel("k()", kNamedTarget); }).what(),
              AllOf(HasSubstr("_Z1kv@0"), HasSubstr("_ZL1kv@1")));
  EXPECT_EQ(file.kernel("_ZL1kv", kNamedTarget).name, "_ZL1kv");
}

}  // namespace
}  // namespace aqlet::test
