// The portable kernels, whose hashes and verdicts come from an NVIDIA H100.
#include "harness/portable.hpp"

#include "gpu.hpp"

namespace aqlet::test {
namespace {

void check_all_rows(const std::string& device, const Build& build) {
  for (const PortableCase& row : portable_cases()) {
    SCOPED_TRACE(row.kernel);
    // Optimising clang 19 does not tell the callee which kernel it is in, and no GPU could run the result.
    if (build.clang == 19 && build.optimise != "-O0" && row.kernel == "dynamic_in_callee") continue;
    const Gpu gpu(device, compile(row.source, build));
    const auto out = gpu.device.zeros<uint32_t>(kPortableWords);
    const Launch launch{.groups = {row.groups[0], row.groups[1], row.groups[2]},
                        .block = {row.block[0], row.block[1], row.block[2]},
                        .lds = row.dynamic_lds};
    const auto findings = gpu.findings(row.kernel, launch, out, gpu.device.upload(portable_input()), kPortableWords);
    for (const Error& error : findings) EXPECT_EQ(to_string(error.code()), row.verdict) << error.what();
    ASSERT_EQ(findings.empty(), row.verdict == "clean");
    if (!findings.empty()) continue;
    const std::vector<uint32_t> words = out.download();
    EXPECT_EQ(sha256({reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]}), row.sha256);
  }
}

class Portable : public testing::TestWithParam<Build> {};

TEST_P(Portable, GivesEveryHashAndVerdict) { check_all_rows(GetParam().target, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, Portable, testing::ValuesIn(every_instruction_set({"-O2", "-O0"})),
                         testing::PrintToStringParamName());

TEST(GenericCode, RunsOnEachTargetOfItsFamily) {
  for (const auto& [device, generic] : {std::pair("gfx942", "gfx9-4-generic"),
                                        {"gfx950", "gfx9-4-generic"},
                                        {"gfx906", "gfx9-generic"},
                                        {"gfx1030", "gfx10-3-generic"},
                                        {"gfx1100", "gfx11-generic"},
                                        {"gfx1201", "gfx12-generic"}}) {
    SCOPED_TRACE(device);
    check_all_rows(device, {.target = generic, .version = 6});
  }
}

TEST(OlderCompilers, TheirCodeRunsToo) {
  for (const char* level : {"-O2", "-O0"}) {
    check_all_rows("gfx1201", {.target = "gfx1201", .clang = 19, .optimise = level});
    check_all_rows("gfx1030", {.target = "gfx1030", .clang = 19, .version = 4, .optimise = level});
  }
}

TEST(PreloadedArguments, ArriveInRegisters) {
  for (const int clang : {19, 22})
    check_all_rows("gfx942",
                   {.target = "gfx942", .clang = clang, .flags = {"-mllvm", "-amdgpu-kernarg-preload-count=16"}});
}

}  // namespace
}  // namespace aqlet::test
