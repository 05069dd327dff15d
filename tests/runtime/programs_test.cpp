#include <fmt/format.h>

#include <set>

#include "harness/rocm.hpp"
#include "on_device.hpp"

namespace aqlet::test {
namespace {

class Programs : public OnDevice {
 protected:
  Kernel with_hip(const char* name, int version = 5) const {
    return device_.load(compile_with_hip("test/hostcall.hip", device_.info().target.processor, version)).kernel(name);
  }
};

TEST_F(Programs, GlobalsAreFoundByName) {
  const Buffer<uint32_t> counter(module_.global("counter"));
  const Buffer<float> weights(module_.global("tables::weights"));
  EXPECT_THAT(counter.download(), ElementsAre(5));
  weights.upload(std::array{9.5F}, 2);
  const auto result = device_.zeros<float>(1);
  queue_.launch(kernel("use_globals"), kOne, result);
  EXPECT_THAT(result.download(), ElementsAre(9.5F));
  EXPECT_THAT(counter.download(), ElementsAre(6));
  expect_error(Errc::no_such_symbol, [&] { module_.global("store"); });
}

TEST_F(Programs, InitRunsFirstAndFiniRunsAfterTheLastLaunch) {
  hold(queue_, out_.slice(1, 1));
  queue_.launch(load(device_, "test/lifetime.ll").kernel("step"), kOne, out_);
  release();
  EXPECT_EQ(out_.download()[0], 42);
}

TEST_F(Programs, PrintfGoesToTheSink) {
  for (const int version : {4, 5}) {
    std::multiset<std::string> lines, expected;
    device_.set_output([&](OutputStream stream, std::string_view text) {
      if (stream == OutputStream::out) lines.emplace(text);
    });
    queue_.launch(with_hip("greet", version), {.groups = 3, .block = 100}, 250);
    queue_.wait();
    device_.set_output({});
    for (int i = 0; i < 250; ++i)
      expected.insert(fmt::format(
          "item {} of 250: a string that is longer than one fragment of seven words is {:.2f} 0x10000000000\n", i,
          i * 0.5));
    EXPECT_EQ(lines, expected);
  }
}

TEST_F(Programs, WithoutASinkPrintfGoesToStandardOutput) {
  const Kernel greet = with_hip("greet");
  testing::internal::CaptureStdout();
  queue_.launch(greet, kOne, 1);
  queue_.wait();
  EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::StartsWith("item 0 of 1: "));
}

TEST_F(Programs, AHostileFormatIsHarmlessAndOutputCanBeCollected) {
  device_.collect_output();
  queue_.launch(with_hip("hostile"), kOne, out_);
  EXPECT_THAT(out_.download(), Each(0));
  EXPECT_EQ(device_.take_output(), "x%n|%99999999d|%s %s %s\n");
  EXPECT_EQ(device_.take_output(), "");
}

TEST_F(Programs, BufferedPrintfIsPrintedAfterEachLaunchAndEachReplay) {
  device_.collect_output();
  const Kernel say = load(device_, "test/buffered_printf.hip", {.flags = {"-mprintf-kind=buffered"}}).kernel("say");
  const auto format = device_.upload("not constant: %d\n");
  Recorder recorder(device_);
  for (const int number : {3, 4}) recorder.launch(say, kOne, number, nullptr);
  queue_.launch(say, kOne, 1, format);
  queue_.launch(say, kOne, 2, nullptr);
  queue_.submit(recorder.finish());
  queue_.wait();
  EXPECT_EQ(device_.take_output(), "1: text 0.5\nnot constant: 1\n2: text 0.5\n3: text 0.5\n4: text 0.5\n");
}

TEST_F(Programs, OpenClPrintfIsPrinted) {
  device_.collect_output();
  const Path code = compile_text(R"(
      __attribute__((used)) global char* __printf_alloc(uint bytes) {
        global uint* header = ((global uint* constant*)__builtin_amdgcn_implicitarg_ptr())[9];
        header[0] += bytes;
        return (global char*)(header + 2) + header[0] - bytes;
      }
      kernel void say(int n) { printf("%d %s %.1f %v2hld\n", n, "words", 0.5f, (int2)(n, 8)); })",
                                 ".cl", {.target = device_.info().target.processor});
  queue_.launch(device_.load(code).kernel("say"), kOne, 7);
  queue_.wait();
  EXPECT_EQ(device_.take_output(), "7 words 0.5 7,8\n");
}

TEST_F(Programs, BothLayoutsOfHostcallAreServedOnOneQueue) {
  device_.collect_output();
  const Kernel phased = load(device_, "test/phased_hostcall.hip").kernel("say");
  queue_.launch(phased, kOne, uint64_t{1});
  queue_.launch(with_hip("hostile"), kOne, out_);
  queue_.launch(phased, kOne, uint64_t{2});
  queue_.wait();
  EXPECT_THAT(device_.take_output(), AllOf(testing::StartsWith("1\nx"), testing::EndsWith("\n2\n")));
}

TEST_F(Programs, AnUnreachedPrintfCostsNothing) {
  device_.collect_output();
  queue_.launch(with_hip("greet"), kOne, 0);
  queue_.launch(with_hip("check_positive"), kOne, 1);
  queue_.wait();
  EXPECT_EQ(device_.take_output(), "");
}

// On ROCr these spoil the process, so tests/drivers gives each its own.
using Fatal = Programs;

TEST_F(Fatal, AFailedAssertIsATrapWithItsText) {
  device_.collect_output();
  queue_.launch(with_hip("check_positive"), kOne, -1);
  EXPECT_THAT(expect_error(Errc::trap, [&] { queue_.wait(); }).what(),
              AllOf(HasSubstr("check_positive"), HasSubstr("value > 0")));
  EXPECT_THAT(device_.take_output(), HasSubstr("hostcall.hip"));
}

TEST_F(Fatal, DeviceMallocIsNamedAsTheLikelyCause) {
  // HIP 5.2's malloc does without the host, so this reads the heap pointer as later releases do.
  const Path code = compile_text(R"(#include "device.h"
      KERNEL k(u32* out) { *out = ((u32* const __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())[12][40]; })",
                                 ".hip", {.target = device_.info().target.processor});
  queue_.launch(device_.load(code).kernel("k"), kOne, out_);
  const Error error = expect_error(on_rocr() ? Errc::memory_fault : Errc::global_out_of_bounds, [&] { queue_.wait(); });
  EXPECT_EQ(error.text("likely_cause"), "device malloc") << error.what();
}

TEST_F(Programs, AServiceThatIsNotOfferedIsNamedAndDoesNotHang) {
  const auto result = device_.zeros<uint64_t>(1);
  queue_.launch(with_hip("ask_for_memory"), kOne, result);
  EXPECT_THAT(expect_error(Errc::unsupported_service, [&] { queue_.wait(); }).what(),
              AllOf(HasSubstr("device malloc"), HasSubstr("ask_for_memory")));
  EXPECT_THAT(result.download(), ElementsAre(1));
}

}  // namespace
}  // namespace aqlet::test
