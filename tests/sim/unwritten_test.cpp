// global-uninitialised on sim: devices.
#include <fstream>

#include "gpu.hpp"
#include "marks.hpp"

namespace aqlet::test {
namespace {

using testing::HasSubstr;

constexpr const char* kUnwritten = "test/sim/unwritten.hip";
constexpr uint32_t kWords = 64;

class Unwritten : public testing::TestWithParam<Build> {
 protected:
  // The first `written` words hold what the others do, and must still be told apart.
  Buffer<uint32_t> partly_written(uint32_t written) const {
    const auto buffer = gpu.device.uninitialised<uint32_t>(kWords);
    if (written != 0) buffer.slice(0, written).fill(~0U);
    return buffer;
  }
  Error finding(std::string_view kernel, const Memory& in, uint32_t n = 0) const {
    SCOPED_TRACE(kernel);
    return gpu.finding(Errc::global_uninitialised, kernel, launch, out, in, n);
  }
  void run(std::string_view kernel, const Memory& in, uint32_t n = 0) const { gpu.run(kernel, launch, out, in, n); }

  const Gpu gpu{GetParam().target, compile(kUnwritten, with_lines(GetParam())), "bounds,global-uninitialised"};
  const Launch launch{.groups = 1, .block = kWords};
  const Memory out = gpu.device.zeros<uint32_t>(kWords);
};

TEST_P(Unwritten, AFindingNamesTheBytesTheLoadAndTheUse) {
  const auto in = partly_written(40);
  const Error error = finding("doubles", in);
  EXPECT_THAT(error.what(), HasSubstr("work-item (40, 0, 0) of work-group (0, 0, 0) reads bytes 160-163 of a buffer of "
                                      "256 bytes"));
  EXPECT_EQ(error.number("buffer"), reinterpret_cast<uint64_t>(in.data()));
  EXPECT_EQ(error.number("line"), line_marked(kUnwritten, "load"));
  EXPECT_EQ(error.number("use_line"), line_marked(kUnwritten, "store"));
  EXPECT_EQ(error.number("count"), 24U);
  // What was reported is not reported again.
  run("doubles", out);
}

TEST_P(Unwritten, EachUseIsFoundAndOnlyOfBytesThatNothingWrote) {
  const std::string_view arithmetic = "enters arithmetic whose result is stored";
  const std::pair<std::string_view, std::string_view> uses[] = {
      {"branches", "decides a branch"}, {"indexes", "decides an address"},
      {"adds_one_word", arithmetic},    {"sums_through_lds", arithmetic},
      {"doubles", arithmetic},          {"accumulates", "enters an atomic operation"}};
  for (const auto& [kernel, use] : uses) {
    const Error error = finding(kernel, partly_written(kWords - 1), kWords - 1);
    EXPECT_EQ(error.text("use"), use);
    EXPECT_EQ(error.number("first_byte"), 4 * (kWords - 1));
    run(kernel, partly_written(kWords), kWords - 1);
  }
  run("discards", partly_written(40), 40);
}

TEST_P(Unwritten, KernelsAndUploadsWriteToTheByte) {
  const auto in = partly_written(0);
  run("fills", in, 61);
  const Error error = finding("adds_bytes", in);
  EXPECT_EQ(error.number("first_byte"), 61U);
  EXPECT_EQ(error.number("count"), 3U);
  const uint8_t rest[] = {0xff, 0xff, 0xff};
  in.write(61, rest, sizeof rest);
  run("adds_bytes", in);
  run("fills", in, 66);
  run("adds_to_half", in, 32);
  run("exchanges", in);
  run("doubles", in);
}

TEST_P(Unwritten, ACopyIsNoUseAndStaysUnwritten) {
  const auto copy = gpu.device.zeros<uint32_t>(kWords);
  const auto expect_unwritten_from = [&](uint32_t word) {
    EXPECT_EQ(finding("doubles", copy).number("first_byte"), 4 * word);
  };
  gpu.run("copies", launch, copy, partly_written(10), 0);
  expect_unwritten_from(10);
  copy.copy_from(partly_written(20));
  expect_unwritten_from(20);

  Recorder recorder(gpu.device);
  recorder.copy(copy, partly_written(30));
  const Queue queue = gpu.device.queue();
  queue.submit(recorder.finish());
  queue.wait();
  expect_unwritten_from(30);

  copy.copy_from(partly_written(kWords));
  run("doubles", copy);
  run("repacks", partly_written(3));
}

INSTANTIATE_TEST_SUITE_P(, Unwritten,
                         testing::Values(Build{.target = "gfx90a", .optimise = "-O0"}, Build{.target = "gfx942"},
                                         Build{.target = "gfx1100"}, wave64({.target = "gfx1201"})),
                         testing::PrintToStringParamName());

size_t resident_pages() {
  size_t total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident;
}

TEST(LargeUnwrittenBuffers, TakeMemoryOnlyWhereTheyAreTouched) {
  constexpr size_t kBuffers = 16, kBytes = size_t{1} << 30;
  const Gpu gpu("gfx942", compile(kUnwritten, with_lines({.target = "gfx942"})));
  const Launch launch{.groups = 1, .block = kWords};
  const Memory out = gpu.device.zeros<uint32_t>(kWords);
  const size_t before = resident_pages();
  std::vector<Memory> buffers;
  for (size_t i = 0; i < kBuffers; ++i) {
    const Memory middle = buffers.emplace_back(gpu.device.uninitialised_bytes(kBytes)).slice_bytes(kBytes / 2, 256);
    uint32_t word = 0;
    middle.read(0, &word, sizeof word);
    EXPECT_EQ(word, ~0U);
    gpu.run("fills", launch, out, middle, 128);
    EXPECT_EQ(gpu.finding(Errc::global_uninitialised, "doubles", launch, out, middle, 0).number("first_byte"),
              kBytes / 2 + 128);
  }
  EXPECT_LT(resident_pages(), before + kBuffers * kBytes / 4096 / 100);
}

}  // namespace
}  // namespace aqlet::test
