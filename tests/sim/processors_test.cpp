// The processor table against the code that LLVM generates.
#include <gmock/gmock.h>

#include <regex>

#include "abi/occupancy.hpp"
#include "abi/target.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

constexpr uint32_t kVgprs = 97;
constexpr std::string_view kProbe = R"(
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) inreg %out) "amdgpu-flat-work-group-size"="128,128" {
  %array = alloca [999 x i32], addrspace(5)
  %item = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  store volatile i32 %item, ptr addrspace(5) %array
  store volatile i32 %group, ptr addrspace(1) %out
  fence syncscope("agent") acq_rel
  call void asm sideeffect "", "~{v96},~{s40}"()
  ret void
})";

void expect_agreement(const abi::Processor& processor, const std::string& assembly) {
  const auto has = [&](const std::string& pattern) { return std::regex_search(assembly, std::regex(pattern)); };
  const std::pair<abi::Trait, const char*> marks[] = {
      {abi::kPackedIds, "v0, 10, 10"},
      {abi::kKernargPreload, "kernarg_preload_length 2"},
      {abi::kArchitectedScratch, "amdhsa_enable_private_segment"},
      {abi::kGroupIdsInTtmps, "ttmp7"},
      {abi::kAllocatedSgprs, "SGPRBlocks: [1-9]"},
      {abi::kUnifiedAgprs, "amdhsa_accum_offset"},
      {abi::kWgpMode, "amdhsa_workgroup_processor_mode 1"},
  };
  for (const auto& [trait, mark] : marks) EXPECT_EQ(processor.has(trait), has(mark)) << mark;

  using enum abi::WaitCounters;
  EXPECT_EQ(processor.wait_counters, has("s_wait_storecnt") ? by_kind : has("s_waitcnt_vscnt") ? stores_apart : shared);
  // In the order of CacheModel.
  const char* const invalidations[] = {"buffer_wbinvl1_vol", "buffer_inv sc1", "buffer_gl1_inv", "global_inv scope"};
  EXPECT_TRUE(has(invalidations[static_cast<size_t>(processor.caches)]));

  EXPECT_TRUE(has("VGPRBlocks: " + std::to_string(ceil_div(kVgprs, processor.vgpr_block) - 1) + "\n"));
  EXPECT_TRUE(has("Occupancy: " + std::to_string(abi::waves_by_vgprs(processor, processor.wave_size, kVgprs)) + "\n"));
}

TEST(Processors, TraitsAgreeWithLlc) {
  const std::string known = run({"llc-22", "-mtriple=amdgcn", "-mcpu=help"}).err;
  unsigned compared = 0;
  for (const abi::Processor& processor : abi::kProcessors) {
    const std::string name(processor.name);
    if (known.find("  " + name + " ") == std::string::npos) continue;
    SCOPED_TRACE(name);
    const Path probe = cached_file(kProbe, ".ll");
    const Words command = {"llc-22", "-mcpu=" + name, "--amdhsa-code-object-version=6", probe};
    expect_agreement(processor, read_file(cached_output(command, {probe})));
    ++compared;
  }
  EXPECT_GE(compared, 44);
}

// The numbers are those of LLVM 23's ELF.h.
TEST(Processors, ThoseAfterLlvm22AreKnownByNumberAndFamily) {
  const std::pair<uint32_t, std::string_view> numbers[] = {
      {0x57, "gfx1154"}, {0x5d, "gfx1170"},         {0x5e, "gfx1171"},         {0x5c, "gfx1172"},
      {0x50, "gfx1310"}, {0x62, "gfx11-7-generic"}, {0x5b, "gfx12-5-generic"}, {0x63, "gfx13-generic"}};
  for (const auto& [mach, name] : numbers)
    EXPECT_EQ(abi::find_processor_by_mach(mach), &abi::processor_of(Target::parse(name)));
  EXPECT_TRUE(Target::parse("gfx1154").runs({"gfx11-generic"}));
  EXPECT_TRUE(Target::parse("gfx1171").runs({"gfx11-7-generic"}));
  EXPECT_FALSE(Target::parse("gfx1171").runs({"gfx11-generic"}));
  EXPECT_TRUE(Target::parse("gfx1250:sramecc+").runs({"gfx12-5-generic"}));
  EXPECT_TRUE(Target::parse("gfx1310").runs({"gfx13-generic"}));
}

}  // namespace
}  // namespace aqlet::test
