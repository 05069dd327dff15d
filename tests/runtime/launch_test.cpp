#include <numeric>

#include "harness/bytes.hpp"
#include "harness/portable.hpp"
#include "on_device.hpp"

namespace aqlet::test {
namespace {

using Launches = OnDevice;

TEST_F(Launches, TheDeviceSaysThatItIsSimulated) {
  EXPECT_TRUE(device_.info().simulated);
  EXPECT_EQ(device_.info().max_lds, device_.info().target.processor == "gfx950" ? 163840 : 65536);
  EXPECT_THAT(device_.info().runtime_path, HasSubstr(on_rocr() ? "libhsa-runtime64" : "libaqlet-sim"));
}

TEST_F(Launches, PortableKernelsGiveTheResultsOfRealHardware) {
  const Buffer<uint32_t> in = device_.upload(portable_input()), out = device_.allocate<uint32_t>(kPortableWords);
  for (const int clang : {19, 22}) {
    // It does not know that target.
    if (clang == 19 && device_.info().target.processor == "gfx950") continue;
    for (int version = 4; version <= static_cast<int>(device_.info().code_object_version); ++version) {
      for (const PortableCase& row : portable_cases()) {
        if (row.verdict != "clean") continue;
        // When it optimises, clang 19 never sets the register by which this callee finds its dynamic LDS.
        const char* const level = clang == 19 && row.kernel == "dynamic_in_callee" ? "-O0" : "-O2";
        out.fill(0);
        queue_.launch(
            load(device_, row.source, {.clang = clang, .version = version, .optimise = level}).kernel(row.kernel),
            {.groups = {row.groups[0], row.groups[1], row.groups[2]},
             .block = {row.block[0], row.block[1], row.block[2]},
             .lds = row.dynamic_lds},
            out, in, kPortableWords);
        EXPECT_EQ(sha256(bytes_of(out.download())), row.sha256)
            << row.kernel << ", clang " << clang << ", v" << version;
      }
    }
  }
}

TEST_F(Launches, TheGroupSizeIsRightInVersionsFourAndFive) {
  for (const int version : {4, 5}) {
    out_.fill(0);
    queue_.launch(load(device_, "test/runtime.hip", {.version = version}).kernel("group_size"),
                  {.groups = 4, .block = 64}, out_, 0);
    EXPECT_THAT(out_.download(), Each(64));
  }
}

TEST_F(Launches, AKernelThatMerelyDeclaresServicesLaunches) {
  const Kernel unoptimised = load(device_, "test/runtime.hip", {.optimise = "-O0"}).kernel("store");
  EXPECT_THAT(unoptimised.info().args,
              testing::Contains(testing::Field(&ArgInfo::kind, ArgKind::hidden_hostcall_buffer)));
  EXPECT_THAT(unoptimised.info().args, testing::Contains(testing::Field(&ArgInfo::kind, ArgKind::hidden_heap_v1)));
  queue_.launch(unoptimised, {.groups = 4, .block = 64}, out_, 9);
  EXPECT_THAT(out_.download(), Each(9));
}

TEST_F(Launches, StaticAndDynamicLdsWorkTogether) {
  std::vector<uint32_t> values(100);
  std::iota(values.begin(), values.end(), 0);
  const auto buffer = device_.upload(values);
  queue_.launch(kernel("reverse"), {.groups = 1, .block = 100, .lds = lds<uint32_t>(100)}, buffer);
  EXPECT_EQ(buffer.download(), std::vector(values.rbegin(), values.rend()));
}

TEST_F(Launches, ScalarsAndStructsArrive) {
  struct Mixed {
    char letter;
    double real;
    short numbers[5];
  };
  const auto sum = device_.zeros<double>(1);
  queue_.launch(kernel("mixed"), kOne, sum, true, Mixed{2, 0.25, {0, 0, 0, 0, 40}}, int64_t{1} << 40, Arg::f16(1.5));
  EXPECT_THAT(sum.download(), ElementsAre(0x1p40 + 44.75));
}

TEST_F(Launches, OpenClHasLocalArgumentsAndPartialGroups) {
  const Module module = load(device_, "test/opencl.cl");
  queue_.launch(module.kernel("locals"), kOne, out_, Arg::local(3), Arg::local(32));
  EXPECT_THAT(out_.slice(1, 2).download(), ElementsAre(32, 6));
  out_.fill(0);
  queue_.launch(module.kernel("partial"), {.items = 150, .block = 64}, out_, 64);
  const std::vector<uint32_t> marks = out_.download();
  EXPECT_EQ(std::accumulate(marks.begin(), marks.end(), 0U), 150);
}

TEST_F(Launches, RecursionHasAStackThatCanBeSet) {
  queue_.launch(kernel("recurse"), kOne, out_, 5);
  queue_.launch(kernel("recurse"), {.groups = 1, .block = 1, .stack = 64 << 10}, out_.slice(1, 1), 500);
  EXPECT_THAT(out_.slice(0, 2).download(), ElementsAre(15, 125250));
}

TEST_F(Launches, ALaunchCanBeCheckedWithoutThrowingOrLaunching) {
  EXPECT_EQ(kernel("store").check({.groups = 1, .block = 2048})->code(), Errc::block_limit);
  EXPECT_EQ(kernel("store").check(kOne, {out_})->code(), Errc::argument_count);
  EXPECT_FALSE(kernel("store").check(kOne, {out_, 1}));
  EXPECT_THAT(out_.download(), Each(0));
}

TEST_F(Launches, ArgumentsAreCopiedAtTheCall) {
  const Queue other = device_.queue();
  hold(queue_, out_, 1);
  other.launch(kernel("wait_then_store"), kOne, flag_, out_.slice(1, 1), 2);
  release();
  EXPECT_THAT(out_.slice(0, 2).download(), ElementsAre(1, 2));
}

TEST_F(Launches, BothRingsWrapInOrder) {
  for (const bool device_kernargs : {false, true}) {
    const Queue small = device_.queue({.slots = 64, .kernarg_bytes = 4096, .device_kernargs = device_kernargs});
    const auto log = device_.zeros<uint32_t>(1001);
    const Kernel append = kernel("append");
    for (uint32_t i = 1; i <= 1000; ++i) small.launch(append, kOne, log, i);
    std::vector<uint32_t> expected(1001, 1000);
    std::iota(expected.begin() + 1, expected.end(), 1);
    EXPECT_EQ(log.download(), expected);
  }
}

TEST_F(Launches, DroppingEverythingWithWorkInFlightIsSafe) {
  {
    const Queue queue = device_.queue();
    hold(queue, out_, 5);
    const Kernel add = load(device_, "test/runtime.hip").kernel("add");
    const auto temporary = device_.upload(std::vector<uint32_t>{30});
    Recorder recorder(device_);
    recorder.launch(add, kOne, temporary, 7);
    queue.submit(recorder.finish());
    queue.copy(out_.slice(1, 1), temporary);
  }
  release();
  EXPECT_THAT(out_.slice(0, 2).download(), ElementsAre(5, 37));
}

TEST(Devices, CanBeClosedAndOpenedAgain) {
  for (int round = 0; round < 3; ++round)
    EXPECT_THAT(Device::open(device_name()).upload(std::array{round}).download(), ElementsAre(round));
}

TEST(Devices, ANameThatIsNoDeviceIsRefused) {
  for (const char* name : {"cuda:0", "gpu:", "gpu:0x", "gpu:99", "sim:", "sim:gfx803"})
    expect_error(Errc::no_such_device, [&] { Device::open(name); });
  EXPECT_EQ(Device::open("SIM:GFX1100").info().name, "sim:gfx1100");
}

}  // namespace
}  // namespace aqlet::test
