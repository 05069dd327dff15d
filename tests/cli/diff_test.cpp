// aqlet diff
#include <fmt/format.h>

#include "command.hpp"
#include "samples.hpp"

namespace aqlet::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using Changes = std::map<std::string, Words>;

Path hip(const std::string& source, const Words& flags = {"-g"}, const std::string& target = "gfx90a") {
  return compile_text("#include \"device.h\"\n" + source, ".hip", {.target = target, .flags = flags});
}

// By the name of the kernel, as in "regression LDS bytes: 4 -> 8". Registers are left out, as the compiler's business.
Changes changes(int status, const Words& words) {
  Changes found;
  for (const Json json = Json::parse(expect_status(status, Words{"diff", "--json"} + words).out);
       const Json& kernel : json["changed"])
    for (const std::map<std::string, std::string> change : kernel["changes"])
      if (!change.at("code").ends_with("gprs"))
        found[kernel["demangled"]].push_back(fmt::format("{} {}: {} -> {}", change.at("verdict"), change.at("what"),
                                                         change.at("old"), change.at("new")));
  return found;
}

// Each kernel has one change between OLD and NEW.
std::pair<Path, Path> two_builds(const std::string& source, const Words& flags = {"-g"}) {
  return {hip("#define PICK(old, new) old\n" + source, flags), hip("#define PICK(old, new) new\n" + source, flags)};
}

TEST(Diff, NamesEachChangeOfTheArguments) {
  const auto [before, after] = two_builds(R"(
struct Params { PICK(int n; float alpha, float alpha; int n); };
struct Padded { char tag; PICK(, char extra;) int n : PICK(4, 5); };
typedef PICK(float, int) real;
KERNEL fields(Params p) {}
KERNEL behind_pointer(const Padded* p) { (void)p->tag; }
KERNEL swapped(float* PICK(a, b), float* PICK(b, a)) {}
KERNEL through_typedef(real* x) {}
KERNEL sign(PICK(int, unsigned) n) {}
KERNEL wider(PICK(int, long) n) {}
KERNEL writable(PICK(const, ) float* x) {}
#if PICK(1, 0)
KERNEL more(int a, int c) {}
KERNEL removed() {}
#else
KERNEL more(int a, int b, int c) {}
#endif
__global__ void mangled(PICK(float, double)* x) {})");
  Changes found = changes(1, {before, after});
  EXPECT_THAT(found["fields"],
              ElementsAre("regression argument 0 (p), field n: int at offset 0 -> int at offset 4",
                          "regression argument 0 (p), field alpha: float at offset 4 -> float at offset 0"));
  EXPECT_THAT(found["behind_pointer"],
              ElementsAre("regression argument 0 (p), field n: int : 4 at bit 8 -> int : 5 at bit 16",
                          "regression argument 0 (p), field extra: absent -> char at offset 1"));
  EXPECT_THAT(found["swapped"], ElementsAre("regression argument 0 (a): position 0, offset 0 -> position 1, offset 8",
                                            "regression argument 1 (b): position 1, offset 8 -> position 0, offset 0"));
  EXPECT_THAT(found["through_typedef"], ElementsAre("regression argument 0 (x): type: float* -> int*"));
  EXPECT_THAT(found["sign"], ElementsAre("regression argument 0 (n): type: int -> unsigned int"));
  EXPECT_THAT(found["wider"],
              ElementsAre("regression argument 0 (n): bytes: 4 -> 8", "regression argument 0 (n): type: int -> long"));
  EXPECT_THAT(found["writable"], ElementsAre("regression argument 0 (x): type: const float* -> float*"));
  EXPECT_THAT(found["more"],
              ElementsAre(HasSubstr("argument 1 (c): position 1"), "regression argument 1 (b): absent -> int"));
  EXPECT_THAT(found["removed"], ElementsAre("regression kernel: present -> gone"));
  EXPECT_THAT(found["mangled(float*)"], ElementsAre("regression symbol: _Z7mangledPf -> _Z7mangledPd",
                                                    "regression argument 0 (x): type: float* -> double*"));
}

TEST(Diff, WhatNoCallerNoticesPasses) {
  const std::string source = R"(
struct PICK(Old, New) { int PICK(n, count); struct PICK(A, B) { float x; } inner; };
typedef unsigned long size;
KERNEL renamed(float* PICK(a, b), PICK(Old, New) p, PICK(size, unsigned long) n, PICK(long, long long) m, PICK(, const) int* q) {}
KERNEL smaller(int i) { __shared__ volatile int a[PICK(8, 4)]; a[i] = 1; }
KERNEL uses_hidden(u32* out) { *out = PICK(1, block_size()); }
PICK(, KERNEL added() {}))";
  const auto [before, after] = two_builds(source);
  Changes found = changes(0, {before, after});
  EXPECT_THAT(found["renamed"], testing::Contains("note argument 1 (p), field n: name: n -> count"));
  EXPECT_THAT(found["smaller"], ElementsAre("improvement LDS bytes: 32 -> 16"));
  EXPECT_THAT(found["added"], ElementsAre("note kernel: absent -> added"));

  const Path plain = two_builds(source, {}).first;
  EXPECT_THAT(changes(0, {before, plain}), IsEmpty());
  EXPECT_THAT(expect_status(0, {"diff", plain, before}).out, HasSubstr("build with -g"));
}

std::pair<Path, Path> heavier_builds() {
  return two_builds(R"(
template <int N> DEVICE_INLINE void hold(volatile float* y) {
  float a[N];
  _Pragma("unroll") for (int i = 0; i < N; ++i) a[i] = y[i];
  _Pragma("unroll") for (int i = 0; i < N; ++i) y[i] = a[N - 1 - i];
}
KERNEL lds(int i) { __shared__ volatile int a[PICK(100, 110)]; a[i] = 1; }
KERNEL dynamic(int i) { extern __shared__ volatile int d[]; PICK(((volatile int*)64), d)[i] = block_size(); }
KERNEL scratch(int i) { volatile int a[PICK(8, 16)]; a[i] = 1; }
KERNEL __attribute__((amdgpu_num_vgpr(PICK(32, 12)))) spills(float* y) { hold<40>(y); }
KERNEL occupancy(float* y) { hold<PICK(40, 90)>(y); }
KERNEL registers(float* y) { hold<PICK(10, 20)>(y); })",
                    {});
}

TEST(Diff, MoreOfAResourceFailsUnlessAThresholdAllowsIt) {
  const auto [before, after] = heavier_builds();
  Changes found = changes(1, {before, after});
  EXPECT_THAT(found["lds"], ElementsAre("regression LDS bytes: 400 -> 440"));
  EXPECT_THAT(found["dynamic"], ElementsAre("regression dynamic LDS: no -> yes"));
  EXPECT_THAT(found["scratch"], ElementsAre(testing::StartsWith("regression scratch bytes: ")));
  EXPECT_THAT(found["spills"], testing::Contains(testing::StartsWith("regression VGPR spills: 0 -> ")));
  EXPECT_THAT(found["occupancy"], ElementsAre("regression occupancy: 8 -> 5, limited by vgprs"));
  expect_status(0, {"diff", after, before});

  const Words both = {"diff", before, after};
  for (const auto& [kernel, threshold, status] : {std::tuple{"lds", "lds=40", 0},
                                                  {"lds", "lds=39", 1},
                                                  {"lds", "LDS=10%", 0},
                                                  {"lds", "lds=9.9%", 1},
                                                  {"dyn*", "lds=any", 0},
                                                  {"occupancy", "occupancy=3", 0},
                                                  {"occupancy", "occupancy=2", 1},
                                                  {"registers", "lds=0", 0},
                                                  {"registers", "vgprs=0", 1}})
    expect_status(status, both + Words{"--kernel", kernel, "--threshold", threshold});
  for (const char* threshold : {"lds", "speed=1", "lds=-1%", "lds=much"})
    expect_failure(2, "invalid-argument", both + Words{"--threshold", threshold});
  expect_failure(2, "no-such-kernel", both + Words{"--kernel", "lds", "--kernel", "typo"});
  expect_failure(2, "no-such-kernel", both + Words{"--target", "gfx1100"});
}

// A static kernel's symbol has a hash of the path under -fgpu-rdc, and DWARF names a lambda by its path.
TEST(Diff, TwoBuildsOfOneSourceInDifferentFoldersAreEqual) {
  const TempDir dir;
  for (const char* folder : {"one", "two (2)"}) {
    fs::create_directories(dir / folder);
    write_file(dir / folder / "k.hip", R"(
template <class F> struct Each { F f; int n; };
template <class F> __attribute__((global)) void apply(Each<F> each, F* more) {}
static __attribute__((global, used)) void own(int n) {}
inline auto scale = [] {};
template __attribute__((global)) void apply(Each<decltype(scale)>, decltype(scale)*);)");
    const Path source = dir / folder / "k.hip", bitcode = dir / "k.bc";
    output_of({"clang-22", "-xhip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib",
               "-std=c++17", "-g", "-fgpu-rdc", "--offload-arch=gfx90a", "-c", source, "-o", bitcode});
    output_of({"ld.lld-22", "-shared", "-plugin-opt=mcpu=gfx90a", bitcode, "-o", dir / folder / "k.hsaco"});
  }
  EXPECT_NE(json_of({"inspect", dir / "one"}), json_of({"inspect", dir / "two (2)"}));
  EXPECT_EQ(expect_status(0, {"diff", dir / "one", dir / "two (2)"}).out,
            "2 kernels: 0 regressed, 0 changed otherwise, 2 unchanged\n");
}

TEST(Diff, KernelsArePairedAcrossFilesCopiesAndTargets) {
  const TempDir dir;
  const auto with_lds = [](int words, const char* name = "k", const char* target = "gfx90a") {
    const std::string source =
        fmt::format("kernel void {}(int i) {{ volatile local int a[{}]; a[i] = 1; }}", name, words);
    return bundle({{target, read_file(compile_text(source, ".cl", {.target = target, .flags = {"-w"}}))}});
  };
  int folders = 0;
  const auto folder = [&](const std::map<std::string, std::string>& files) {
    const Path path = dir / std::to_string(++folders);
    fs::create_directories(path);
    for (const auto& [name, bytes] : files) write_file(path / name, bytes);
    return path.string();
  };
  const std::string small = with_lds(1), large = with_lds(2), two = folder({{"a", small}, {"b", large}});
  EXPECT_THAT(changes(0, {two, folder({{"renamed", small}, {"also", large}})}), IsEmpty());
  EXPECT_THAT(changes(1, {two, folder({{"a", large}, {"b", large}})})["k"],
              ElementsAre("regression LDS bytes: 4 -> 8"));
  EXPECT_THAT(changes(1, {two, folder({{"a", small}})})["k"], ElementsAre("regression kernel: present -> gone"));
  expect_status(1, {"diff", two, folder({})});
  expect_failure(2, "no-such-kernel", {"diff", folder({}), two});
  expect_failure(2, "bad-file", {"diff", folder({{"a", small}, {"cut.hsaco", ""}}), two});

  EXPECT_THAT(changes(0, {folder({{"a", small + small}}), folder({{"a", small}})}), IsEmpty());
  expect_status(1, {"diff", folder({{"a", small}}), folder({{"a", small + large}})});
  const std::string own = with_lds(1, "_ZL1ki");
  expect_status(1, {"diff", folder({{"a", own + own}}), folder({{"a", own}})});

  const std::string narrow = folder({{"a", with_lds(1, "k", "gfx90a:xnack-")}});
  EXPECT_THAT(changes(0, {narrow, folder({{"a", small}})})["k"], ElementsAre("note target: gfx90a:xnack- -> gfx90a"));
  expect_status(1, {"diff", narrow, folder({{"a", with_lds(1, "k", "gfx942")}})});
}

TEST(Diff, ABaselineStandsForItsFileHoweverItWasSaved) {
  const TempDir dir;
  const Path baseline = dir / "baseline.json";
  const auto [lighter, heavier] = heavier_builds();
  const auto [before, after] = two_builds("struct P { u8 a : PICK(1, 2); }; KERNEL k(P p, PICK(const u32, int)* q) {}");
  for (const auto& [first, second] : {std::pair{lighter, heavier}, {before, after}}) {
    expect_status(0, {"inspect", first, "--save", baseline});
    EXPECT_EQ(expect_status(1, {"diff", baseline, second}).out, expect_status(1, {"diff", first, second}).out);
    EXPECT_THAT(changes(0, {first, baseline}), IsEmpty());
  }

  const std::string saved = read_file(baseline), sorted = Json::parse(saved).dump(1, '\t');
  std::string wide = "\xff\xfe";
  for (const char c : saved) wide += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
  for (const std::string& text : {sorted, "\xef\xbb\xbf" + saved, wide}) {
    write_file(baseline, text);
    EXPECT_THAT(changes(0, {baseline, before}), IsEmpty());
  }
  for (const auto& [text, cause] :
       {std::pair{saved.substr(0, saved.size() / 2), "parse error"},
        {replaced(replaced(sorted, "\"format_version\": 1", "\"format_version\": 2"), "vgpr_count", "renamed"),
         "format 2"},
        {replaced(saved, "\"static_lds\":0", "\"static_lds\":-1"), "static_lds"},
        {replaced(replaced(saved, "format_version", "x"), "vgpr_spills", "x"), "aqlet 0.1"},
        {"{\"a\":" + std::string(100000, '['), "nested"}}) {
    write_file(baseline, text);
    EXPECT_THAT(expect_failure(2, "bad-file", {"diff", baseline, before}), HasSubstr(cause));
  }
  expect_failure(2, "invalid-argument", {"diff", baseline, before, "--junit", baseline});

  const Path triton = triton_sample("gfx942", "rms", dir.path());
  EXPECT_THAT(changes(0, {triton, Path(triton).replace_extension(".hsaco")}), IsEmpty());
}

TEST(Diff, NamesStayTextInEveryFormat) {
  const TempDir dir;
  std::string bytes = read_file(compile_text("kernel void aaaaaaaaaa() {}", ".cl"));
  while (bytes.find("aaaaaaaaaa") != std::string::npos) bytes = replaced(bytes, "aaaaaaaaaa", "\x1b|`<b>&\n\"@");
  write_file(dir / "old", bytes);
  const Words both = {"diff", dir / "old", compile_text("kernel void k() {}", ".cl")};
  EXPECT_THAT(expect_status(1, both + Words{"--junit", dir / "diff.xml"}).out,
              AllOf(HasSubstr("\\x1b|"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(expect_status(1, both + Words{"--markdown"}).out,
              HasSubstr("\n| REGRESSION | `` \\x1b\\|`<b>&\\x0a\"@ (gfx90a) `` | `kernel` | `present` | `gone` |\n"));
  EXPECT_EQ(
      output_of(
          {"python3", "-c",
           "import sys, xml.etree.ElementTree as x; print(x.parse(sys.argv[1]).find('.//failure/..').get('name'))",
           dir / "diff.xml"}),
      "\\x1b|`<b>&\\x0a\"@ (gfx90a)\n");
}

}  // namespace
}  // namespace aqlet::test
