// The address space, code that comes and goes, and the library itself.
#include "rig.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

class Mappings : public testing::Test {
 protected:
  Error only_finding(const abi::DispatchPacket& packet) {
    RawQueue victim(rig);
    victim.submit(packet);
    const Heard heard = victim.failure();
    EXPECT_TRUE(heard.fault);
    EXPECT_EQ(heard.findings.size(), 1U);
    EXPECT_EQ(heard.findings.at(0).code(), Errc::global_out_of_bounds);
    return heard.findings.at(0);
  }
  template <class Pointer>
  abi::DispatchPacket put(Pointer where, uint32_t items = 1) {
    return shaped(rig.dispatch(rig.kernel("put"), where, 5U), items, 64);
  }

  Rig rig;
  RawQueue queue{rig};
};

TEST_F(Mappings, TheGpuAddressMayDifferFromTheHosts) {
  alignas(4096) static uint32_t host[1024];
  constexpr uint64_t kAddress = 0x1'ffff'f000;
  rig.machine().map({kAddress, host, sizeof host, 1});
  queue.run(put(kAddress + 8));
  EXPECT_EQ(host[2], 5U);
}

TEST_F(Mappings, OneInstructionCanReachTwoMappingsAcrossA32BitBoundary) {
  alignas(4096) static uint32_t host[3][1024];
  constexpr uint64_t kBoundary = 0x2'0000'0000;
  rig.machine().map({kBoundary - 4096, host[2], 4096, 1});
  rig.machine().map({kBoundary, host[0], 4096, 1});
  queue.run(put(kBoundary - 8, 4));
  EXPECT_EQ(host[2][1022] + host[2][1023] + host[0][0] + host[0][1], 20U);
}

TEST_F(Mappings, AGpuNeedsItsBitInTheAccessMask) {
  void* page = rig.map(4);
  rig.machine().set_access(address_of(page), 2);
  EXPECT_EQ(only_finding(put(page)).text("cause"), "no-access");
  rig.machine().set_access(address_of(page), 3);
  queue.run(put(page));
}

TEST_F(Mappings, ANullPointerIsUnmapped) {
  const Error error = only_finding(put(uint64_t{0}));
  EXPECT_EQ(error.text("cause"), "unmapped");
  EXPECT_EQ(error.number("address"), 0U);
}

TEST_F(Mappings, AnAllocationIsExactAtBothEnds) {
  auto* const bytes = rig.allocate<char>(402);
  queue.run(put(bytes, 100));
  const Error over = only_finding(put(bytes, 130));
  EXPECT_THAT(over.what(), HasSubstr("writes bytes 400-403 of a buffer of 402 bytes"));
  EXPECT_EQ(over.number("group_x"), 1U);
  EXPECT_EQ(over.number("item_x"), 36U);
  EXPECT_EQ(over.number("count"), 30U);
  EXPECT_THAT(only_finding(put(bytes - 4)).what(), HasSubstr("writes bytes -4 to -1 of a buffer of 402 bytes"));
}

TEST_F(Mappings, AFreedAllocationIsOffLimitsUntilItIsForgotten) {
  uint32_t* words = rig.allocate(4);
  rig.machine().note_freed(address_of(words));
  const Error error = only_finding(put(words + 1));
  EXPECT_EQ(error.text("cause"), "use-after-free");
  EXPECT_EQ(error.number("first_byte"), 4U);
  rig.machine().forget_allocation(address_of(words));
  queue.run(put(words + 1));
}

TEST_F(Mappings, TheKernargSegmentEndsAtAMultipleOfSixteen) {
  struct Wide {
    uint32_t words[100];
  };
  uint32_t* out = rig.allocate(1);
  // The segment has 412 bytes, and the words start at 8.
  queue.run(rig.dispatch(rig.kernel("pick_word"), out, Wide{}, 101U));
  const Error error = only_finding(rig.dispatch(rig.kernel("pick_word"), out, Wide{}, 102U));
  EXPECT_EQ(error.text("space"), "kernarg");
  EXPECT_THAT(error.what(), HasSubstr("reads bytes 416-419 of the kernarg segment, which has 416 bytes"));
}

TEST_F(Mappings, AKernelMayBeGivenAPointerIntoTheKernargPool) {
  uint32_t* out = rig.allocate(1);
  const auto packet = rig.dispatch(rig.kernel("copy"), out, nullptr);
  auto* const kernarg = pointer_to<uint64_t>(packet.kernarg_address);
  kernarg[1] = packet.kernarg_address + 64;
  kernarg[8] = 33;
  queue.run(packet);
  EXPECT_EQ(*out, 33U);
}

TEST(WithoutChecks, OnlyUnmappedAddressesFaultAndNothingIsFound) {
  Rig rig({.checks = Checks::none});
  RawQueue queue(rig);
  uint32_t* words = rig.allocate(1);
  queue.run(shaped(rig.dispatch(rig.kernel("put"), words, 5U), 2, 64));
  EXPECT_EQ(words[1], 5U);
  queue.submit(rig.dispatch(rig.kernel("copy"), words, uint64_t{64}));
  const Heard heard = queue.failure();
  EXPECT_EQ(heard.fault, std::pair(uint64_t{64}, false));
  EXPECT_TRUE(heard.findings.empty());
}

TEST_F(Mappings, CodeThatIsReplacedWithoutNoticeRunsAsItIsNow) {
  const auto build = [&](const std::string& value) {
    const std::string text = "extern \"C\" __attribute__((global)) void k(int* p) { *p = " + value + "; }";
    return rig.load(compile_text(text, ".hip", {.target = "gfx942", .version = 4}), false);
  };
  const LoadedObject first = build("1111"), second = build("2222");
  uint32_t* out = rig.allocate(1);
  queue.run(rig.dispatch(first.kernel("k"), out));
  EXPECT_EQ(*out, 1111U);
  const int64_t entry =
      first.kernels[0].descriptor_address + pointer_to<abi::KernelDescriptor>(first.kernel("k"))->entry_offset;
  std::memcpy(first.memory + entry, second.memory + entry, 256);
  queue.run(rig.dispatch(first.kernel("k"), out));
  EXPECT_EQ(*out, 2222U);
}

TEST_F(Mappings, ReportsNeedNoNoticeOfTheCode) {
  const LoadedObject code = rig.load(compile("test/sim/packets.hip", {.target = "gfx942", .version = 4}));
  rig.machine().remove_code(address_of(code.memory));
  const Error error = only_finding(rig.dispatch(code.kernel("put"), uint64_t{0}, 5U));
  EXPECT_THAT(error.text("kernel"), testing::StartsWith("0x"));
  EXPECT_THAT(error.text("instruction"), testing::StartsWith("global_store_dword"));
}

TEST(Machine, RefusesWhatItCannotBe) {
  Rig rig;
  expect_error(Errc::no_such_device, [&] { rig.machine().add_gpu({.processor = "gfx900"}); });
  expect_error(Errc::invalid_argument, [&] { rig.machine().add_gpu({.processor = "gfx942", .fault = "gremlins"}); });
  EXPECT_EQ(sim::aqlet_sim_create_machine(sim::kInterfaceVersion + 1), nullptr);
}

TEST(Library, ExportsOnlyItsEntryPoint) {
  const std::string symbols =
      output_of({"nm", "--dynamic", "--defined-only", "--just-symbols", build_dir() / "lib/libaqlet-sim.so"});
  EXPECT_EQ(symbols, "aqlet_sim_create_machine\n");
}

}  // namespace
}  // namespace aqlet::test
