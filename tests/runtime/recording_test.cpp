#include "on_device.hpp"

namespace aqlet::test {
namespace {

class Recordings : public OnDevice {
 protected:
  Recorder recorder_{device_};
};

TEST_F(Recordings, ScalarsAndPointersArePatchedWhileEarlierReplaysStillRun) {
  const Parameter where = recorder_.parameter("where", out_), amount = recorder_.parameter("amount", 100U);
  recorder_.launch(kernel("store"), kOne, where, 1000);
  for (int i = 0; i < 3; ++i) recorder_.launch(kernel("add"), kOne, where, amount);
  recorder_.launch(kernel("add"), kOne, out_.slice(9, 1), 1);
  const Recording recording = recorder_.finish();
  EXPECT_EQ(recording.size(), 5);

  hold(queue_, out_.slice(255, 1));
  queue_.submit(recording, {{where, out_.slice(1, 1)}, {amount, 1U}});
  queue_.submit(recording, {{"where", out_.data() + 2}, {"amount", 2}});
  queue_.submit(recording);
  release();
  EXPECT_THAT(out_.slice(0, 3).download(), ElementsAre(1300, 1003, 1006));
  EXPECT_EQ(out_.download()[9], 3);
}

TEST_F(Recordings, TheGridAndTheLdsKeepTheHiddenArgumentsInStep) {
  const Parameter groups = recorder_.parameter("groups", Dim3(1)), bytes = recorder_.parameter("lds", DynamicLds(8));
  recorder_.launch(kernel("geometry"), {.block = {8, 2}}, {.groups = groups, .lds = bytes}, out_);
  const Recording recording = recorder_.finish();
  const auto seen = [&](std::initializer_list<Setting> settings) {
    queue_.submit(recording, settings);
    return out_.slice(0, 3).download();
  };
  EXPECT_THAT(seen({{groups, Dim3(5, 3)}, {bytes, 4096}}), ElementsAre(5, 3, 4096));
  EXPECT_THAT(seen({{groups, 7}}), ElementsAre(7, 1, 8));
  expect_error(Errc::lds_limit, [&] { seen({{bytes, device_.info().max_lds + 1}}); });
  expect_error(Errc::grid_limit, [&] { seen({{groups, 1 << 29}}); });
  expect_error(Errc::grid_limit, [&] { seen({{groups, -1}}); });
  EXPECT_THAT(out_.slice(0, 3).download(), ElementsAre(7, 1, 8));
}

TEST_F(Recordings, ABadSettingSubmitsNothing) {
  const Parameter amount = recorder_.parameter("amount", 1U);
  recorder_.launch(kernel("add"), kOne, out_, 1);
  recorder_.launch(kernel("add"), kOne, out_, amount);
  const Recording recording = recorder_.finish();
  const Parameter foreign = recorder_.parameter("amount", 1U);
  expect_error(Errc::argument_value, [&] { queue_.submit(recording, {{amount, uint64_t{1} << 32}}); });
  expect_error(Errc::argument_size, [&] { queue_.submit(recording, {{amount, std::array<char, 3>()}}); });
  expect_error(Errc::argument_type, [&] { queue_.submit(recording, {{amount, 1.0F}}); });
  expect_error(Errc::argument_type, [&] { queue_.submit(recording, {{amount, Dim3(1)}}); });
  expect_error(Errc::invalid_argument, [&] { queue_.submit(recording, {{foreign, 1U}}); });
  EXPECT_THAT(expect_error(Errc::invalid_argument, [&] { queue_.submit(recording, {{"amuont", 1U}}); }).what(),
              HasSubstr("amount"));
  expect_error(Errc::invalid_argument, [&] { second_device().queue().submit(recording); });
  EXPECT_THAT(out_.download(), Each(0));
}

TEST_F(Recordings, AParameterInsideAStructIsRefused) {
  struct {
    uint64_t first;
    Parameter real;
    uint64_t rest[2];
  } const value{0, recorder_.parameter("real", 1.0), {}};
  EXPECT_THAT(expect_error(Errc::invalid_argument,
                           [&] { recorder_.launch(kernel("mixed"), kOne, out_, false, value, 0LL, Arg::f16(0)); })
                  .what(),
              HasSubstr("'real'"));
}

TEST_F(Recordings, APointerThatNoGpuCanReachIsRefused) {
  std::vector<uint32_t> on_heap(1);
  expect_error(Errc::argument_value, [&] { recorder_.launch(kernel("store"), kOne, on_heap.data(), 1); });
  for (const void* fine : {static_cast<void*>(out_.data() + 256), static_cast<void*>(flag_.data()),
                           module_.global("counter").data(), static_cast<void*>(nullptr)})
    recorder_.launch(kernel("store"), kOne, fine, 1);
  EXPECT_EQ(recorder_.finish().size(), 4);
}

TEST_F(Recordings, ARefusedLaunchIsNotRecorded) {
  const Parameter wide = recorder_.parameter("wide", 1.0), grid = recorder_.parameter("grid", Dim3(1));
  expect_error(Errc::argument_size, [&] { recorder_.launch(kernel("add"), kOne, out_, wide); });
  expect_error(Errc::invalid_argument, [&] { recorder_.launch(kernel("add"), kOne, out_, grid); });
  expect_error(Errc::invalid_argument,
               [&] { recorder_.launch(kernel("add"), {.block = 1}, {.groups = wide}, out_, 1); });
  expect_error(Errc::invalid_argument, [&] { recorder_.parameter("wide", 1); });
  const Recording empty = recorder_.finish();
  EXPECT_EQ(empty.size(), 0);
  queue_.submit(empty);
}

TEST_F(Recordings, StructsAlignedArgumentsAndQueueValuesSurviveALongReplay) {
  const Kernel aligned = device_
                             .load(compile_text(R"(#include "device.h"
      struct alignas(256) Wide { u32 first, rest[62], last; };
      KERNEL k(u32* out, Wide wide) { *out += wide.last + ((u64)__builtin_amdgcn_kernarg_segment_ptr() & 255) * 1000; })",
                                                ".hip", {.target = device_.info().target.processor}))
                             .kernel("k");
  const Kernel unoptimised = load(device_, "test/runtime.hip", {.optimise = "-O0"}).kernel("add");
  std::array<uint32_t, 64> wide{};
  const Parameter value = recorder_.parameter("value", wide);
  for (int i = 0; i < 150; ++i) {
    recorder_.launch(unoptimised, kOne, out_, 1);
    recorder_.launch(aligned, kOne, out_, value);
  }
  wide.back() = 2;
  device_.queue({.slots = 64, .kernarg_bytes = 4096}).submit(recorder_.finish(), {{value, wide}});
  EXPECT_EQ(out_.download()[0], 450);
}

}  // namespace
}  // namespace aqlet::test
