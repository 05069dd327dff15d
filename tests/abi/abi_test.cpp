#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include "abi/amd_queue.hpp"
#include "abi/layout_note.hpp"
#include "abi/packet.hpp"
#include "abi/target.hpp"
#include "harness/errors.hpp"
#include "support/error.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

TEST(Layouts, AgreeWithTheHeadersOfRocr) {
  EXPECT_EQ(offsetof(abi::AmdQueue, ring), offsetof(hsa_queue_t, base_address));
  EXPECT_EQ(offsetof(abi::AmdQueue, slots), offsetof(hsa_queue_t, size));
  EXPECT_EQ(offsetof(abi::AmdQueue, write_index), offsetof(amd_queue_t, write_dispatch_id));
  EXPECT_EQ(offsetof(abi::AmdQueue, read_index), offsetof(amd_queue_t, read_dispatch_id));
  EXPECT_EQ(offsetof(abi::AmdQueue, lds_aperture_high), offsetof(amd_queue_t, group_segment_aperture_base_hi));
  EXPECT_EQ(offsetof(abi::AmdQueue, properties), offsetof(amd_queue_t, queue_properties));
  EXPECT_EQ(offsetof(abi::AmdSignal, event_id), offsetof(amd_signal_t, event_id));
  EXPECT_EQ(offsetof(abi::AmdSignal, end_time), offsetof(amd_signal_t, end_ts));
  EXPECT_EQ(offsetof(abi::DispatchPacket, grid), offsetof(hsa_kernel_dispatch_packet_t, grid_size_x));
  EXPECT_EQ(offsetof(abi::DispatchPacket, group_segment_size),
            offsetof(hsa_kernel_dispatch_packet_t, group_segment_size));
  EXPECT_EQ(offsetof(abi::BarrierPacket, dependencies), offsetof(hsa_barrier_and_packet_t, dep_signal));
  EXPECT_EQ(abi::make_header(abi::PacketType::dispatch, true, abi::FenceScope::agent, abi::FenceScope::agent), 0x0b02);
}

TEST(Errors, MessageAndFieldsComeFromTheSameFacts) {
  const Error error = make_error(Errc::lds_limit, "'{kernel}' needs {total} at {address:x}",
                                 {{"kernel", "a\x1b[2J{total}"}, {"total", 66560}, {"address", 255}, {"extra", 1}});
  EXPECT_STREQ(error.what(), "'a\\x1b[2J{total}' needs 66560 at 0xff");
  EXPECT_EQ(error.number("total"), 66560);
  EXPECT_EQ(error.number("extra"), 1);
  EXPECT_EQ(error.number("kernel"), std::nullopt);
  EXPECT_EQ(error.text("kernel"), "a\x1b[2J{total}");
}

TEST(Errors, PrintableKeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("naïve 核"), "naïve 核");
  EXPECT_EQ(printable(std::string("\xe2\x80") + "\xae"), "\\xe2\\x80\\xae") << "right-to-left override";
  EXPECT_EQ(printable("\n\x7f\xc2\x9b\xff\xed\xa0\x80\xe2"), "\\x0a\\x7f\\xc2\\x9b\\xff\\xed\\xa0\\x80\\xe2");
}

TEST(Targets, ParseAsPeopleWriteThem) {
  EXPECT_EQ(Target::parse("GFX90A:XNACK-:sramecc+").id(), "gfx90a:sramecc+:xnack-");
  EXPECT_EQ(Target::parse("amdgcn-amd-amdhsa--gfx9-4-generic:xnack-").id(), "gfx9-4-generic:xnack-");
  expect_error(Errc::invalid_argument, [] { Target::parse("sm_90"); });
  expect_error(Errc::invalid_argument, [] { Target::parse("gfx90a:xnack"); });
  EXPECT_THAT(expect_error(Errc::invalid_argument, [] { Target::parse("gfx1100:xnack+"); }).what(),
              HasSubstr("no xnack setting"));
}

TEST(Targets, MatchByFeatureAndFamily) {
  const auto runs = [](const char* device, const char* code) {
    return Target::parse(device).runs(Target::parse(code));
  };
  EXPECT_TRUE(runs("gfx90a:sramecc+:xnack-", "gfx90a"));
  EXPECT_TRUE(runs("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"));
  EXPECT_FALSE(runs("gfx90a:sramecc+:xnack-", "gfx90a:xnack+"));
  EXPECT_FALSE(runs("gfx90a:sramecc+:xnack-", "gfx90a:sramecc-"));
  EXPECT_TRUE(runs("gfx950", "gfx9-4-generic"));
  EXPECT_FALSE(runs("gfx90a", "gfx9-generic"));
  EXPECT_FALSE(runs("gfx11-generic", "gfx1100"));
  EXPECT_GT(abi::match_rank(Target::parse("gfx942:xnack+")), abi::match_rank(Target::parse("gfx9-4-generic:xnack-")));
}

// These bytes are in users' code objects. They must decode in every later release.
constexpr char kVersion1Note[] =
    "\1\0\0\0\1\0\0\0"
    "\1\0\0\0k\0\0\0\x0d\0\0\0\x10\0\0\0\1\0\0\0"
    "\4\0\0\0tile\4\0\0\0\x09\0\0\0\4\0\0\0";
constexpr std::string_view kVersion1(kVersion1Note, sizeof kVersion1Note - 1);

TEST(LayoutNote, Version1KeepsItsBytes) {
  const auto kernels = abi::decode_layout_note(kVersion1, 0);
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0].kernel, "k");
  EXPECT_EQ(kernels[0].layout.static_size, 13);
  EXPECT_EQ(kernels[0].layout.dynamic_align, 16);
  EXPECT_EQ(kernels[0].layout.variables.at(0).name, "tile");
  EXPECT_EQ(kernels[0].layout.variables.at(0).size, 9);
  EXPECT_EQ(abi::encode_layout_note(kernels), kVersion1);
}

TEST(LayoutNote, RefusesDamageAndLaterVersions) {
  for (size_t size = 0; size < kVersion1.size(); ++size)
    expect_error(Errc::bad_file, [&] { abi::decode_layout_note(kVersion1.substr(0, size), 0); });
  std::string later(kVersion1);
  later[0] = 2;
  EXPECT_EQ(expect_error(Errc::bad_file, [&] { abi::decode_layout_note(later, 0); }).number("version"), 2);
}

}  // namespace
}  // namespace aqlet::test
