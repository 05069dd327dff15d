// Recordings of whole steps: expressions, copies, fills, other recordings, and launches that overlap.
#include <numeric>
#include <random>

#include "on_device.hpp"

namespace aqlet::test {
namespace {

constexpr Launch kFour{.groups = 1, .block = 4};

class Steps : public OnDevice {
 protected:
  Buffer<uint32_t> words(size_t count = 4) const { return device_.zeros<uint32_t>(count); }
  std::string refusal(Errc code, const Recording& recording, std::initializer_list<Setting> settings) const {
    return expect_error(code, [&] { queue_.submit(recording, settings); }).what();
  }

  const Module typed_ = load(device_, "test/typed.hip");
  const Kernel put_ = typed_.kernel("put"), sum_ = typed_.kernel("sum");
  Recorder step_{device_};
};

TEST_F(Steps, AStepHoldsOffsetsLayersCopiesAndFills) {
  const auto a = words(), b = words(), c = words(), d = words(), cache = words(28);
  Recorder layer(device_);
  layer.launch(put_, kFour, writes(a), 10U);
  layer.launch(put_, kFour, writes(b), 20U);
  layer.launch(sum_, kFour, writes(c), reads(a), reads(b));

  const Parameter position = step_.parameter("position", 0U);
  step_.launch(put_, kFour, cache + (position * 4U + 8U), position + 1U);
  step_.append(layer.finish());
  step_.copy(d, c);
  step_.fill(a, 5U);
  const Recording recording = step_.finish();
  EXPECT_EQ(recording.size(), 6);

  queue_.submit(recording, {{position, 3U}});
  EXPECT_THAT(cache.slice(19, 6).download(), ElementsAre(0, 4, 4, 4, 4, 0));
  EXPECT_THAT(d.download(), Each(30));
  EXPECT_THAT(a.download(), Each(5));

  d.fill(0);
  EXPECT_THAT(
      refusal(Errc::argument_value, recording, {{position, 5U}}),
      AllOf(HasSubstr("element 28"), HasSubstr("((position * 4) + 8) with position = 5"), HasSubstr("0 to 27")));
  refusal(Errc::argument_value, recording, {{position, 1U << 30}});
  refusal(Errc::argument_value, recording, {{position, -3}});
  EXPECT_THAT(d.download(), Each(0)) << "nothing was submitted";
}

TEST_F(Steps, ExpressionsAreExactOrRefused) {
  const Parameter n = step_.parameter("n", 7), m = step_.parameter("m", 2U), big = step_.parameter("big", uint64_t{1});
  const Expression all[] = {n + 1,         10 - n,        n * -3,  n / 2, n % 4, ceil_divide(n, 2),
                            minimum(n, 5), maximum(n, 5), 12U / m, m - 1U};
  for (size_t i = 0; i < std::size(all); ++i) step_.launch(put_, kOne, out_.slice(i, 1), all[i]);
  const Buffer<uint64_t> wide = device_.zeros<uint64_t>(1);
  step_.launch(typed_.kernel("put_wide"), kOne, wide, big * big / 2 + 1);
  const Recording recording = step_.finish();
  const auto seen = [&](std::initializer_list<Setting> settings) {
    queue_.submit(recording, settings);
    return Buffer<int>(out_).slice(0, std::size(all)).download();
  };
  EXPECT_THAT(seen({}), ElementsAre(8, 3, -21, 3, 3, 4, 5, 7, 6, 1));
  EXPECT_THAT(seen({{n, -7}, {m, 0x80000000U}, {big, UINT32_MAX}}),
              ElementsAre(-6, 17, 21, -3, -3, -3, -7, 5, 0, INT32_MAX));
  EXPECT_THAT(wide.download(), ElementsAre(0x7fffffff00000001));

  EXPECT_THAT(refusal(Errc::argument_value, recording, {{m, 0U}}), HasSubstr("(12 / m) with m = 0 divides by zero"));
  EXPECT_THAT(refusal(Errc::argument_value, recording, {{n, INT32_MAX}}), HasSubstr("2147483648 and overflows"));
  EXPECT_THAT(refusal(Errc::argument_value, recording, {{big, uint64_t{1} << 32}}), HasSubstr("overflows 64 bits"));
  EXPECT_THAT(seen({{n, 8}}), ElementsAre(9, 2, -24, 4, 0, 4, 5, 8, 6, 1)) << "a refusal leaves nothing behind";

  const Parameter real = step_.parameter("real", 1.0F);
  expect_error(Errc::invalid_argument, [&] { step_.launch(put_, kOne, out_, real + 1); });
  expect_error(Errc::limit_exceeded, [&] {
    for (Expression grown = real;;) grown = grown + grown;
  });
}

TEST_F(Steps, GridsAndLdsFollowExpressions) {
  const Parameter n = step_.parameter("n", 1U);
  step_.launch(kernel("geometry"), {.block = {8, 2}}, {.groups = {ceil_divide(n, 8), n % 3 + 1}, .lds = n * 4}, out_);
  step_.launch(put_, {.block = 2}, {.groups = n}, out_.slice(8, 200), n);
  const Recording recording = step_.finish();
  for (const uint32_t value : {17U, 17U, 100U, 1U, 17U}) {
    out_.fill(0);
    queue_.submit(recording, {{n, value}});
    const std::vector<uint32_t> seen = out_.download();
    EXPECT_THAT(std::span(seen).first(3), ElementsAre((value + 7) / 8, value % 3 + 1, value * 4));
    EXPECT_EQ(std::count(seen.begin() + 8, seen.end(), value), 2 * value);
  }
  refusal(Errc::grid_limit, recording, {{n, 0U}});
  refusal(Errc::lds_limit, recording, {{n, 1U << 20}});
}

TEST_F(Steps, CopiesAndFillsTakeAnyAddressAndSize) {
  std::vector<uint8_t> source(9000), expected(9000);
  std::iota(source.begin(), source.end(), 1);
  const Buffer<uint8_t> from = device_.upload(source), to = device_.zeros<uint8_t>(9000);
  size_t at = 1;
  for (const size_t size : {0, 1, 15, 16, 17, 4099}) {
    step_.copy(to.slice(at, size), from.slice(3, size));
    std::copy_n(&source[3], size, &expected[at]);
    at += size + 1;
  }
  for (const size_t period : {1, 2, 3, 4, 8, 16, 24}) {
    step_.fill_with(to.slice(at, 21 * period), &source[100], period);
    for (size_t i = 0; i < 21 * period; ++i) expected[at++] = source[100 + i % period];
    ++at;
  }
  const Buffer<float> reals = device_.zeros<float>(3);
  step_.fill(reals, 5U);
  queue_.submit(step_.finish());
  EXPECT_EQ(to.download(), expected);
  EXPECT_THAT(reals.download(), Each(5.0F));

  expect_error(Errc::invalid_argument, [&] { step_.copy(to, from.slice(0, 5)); });
  expect_error(Errc::invalid_argument, [&] { step_.copy(to.slice(0, 5), to.slice(4, 5)); });
  expect_error(Errc::argument_value, [&] { step_.copy(to.data() + 8999, from.data(), 2); });
  expect_error(Errc::invalid_argument, [&] { step_.copy(to.data(), from.data()); });
  expect_error(Errc::invalid_argument, [&] { step_.fill_with(to, source.data(), 7); });
  expect_error(Errc::invalid_argument, [&] { step_.copy(to, second_device().zeros<uint8_t>(9000)); });
}

TEST_F(Steps, ACopyFollowsThePosition) {
  const auto cache = words(8), row = words(2);
  const Parameter position = step_.parameter("position", 1);
  step_.launch(put_, {.groups = 1, .block = 2}, row, position + 10);
  step_.copy(cache + position * 2, row);
  step_.copy((cache + position * 2).first(1), cache.slice(0, 1));
  const Recording recording = step_.finish();
  for (const int value : {1, 3}) queue_.submit(recording, {{position, value}});
  EXPECT_THAT(cache.download(), ElementsAre(0, 0, 0, 11, 0, 0, 0, 13));
  EXPECT_THAT(refusal(Errc::argument_value, recording, {{position, 4}}), HasSubstr("0 to 6"));
  EXPECT_THAT(refusal(Errc::invalid_argument, recording, {{position, 0}}), HasSubstr("overlap"));
}

TEST_F(Steps, AppendedParametersMergeByNameAndType) {
  Recorder inner(device_), middle(device_);
  const Parameter amount = inner.parameter("amount", 1U);
  inner.launch(kernel("add"), kOne, out_, amount);
  const Recording one = inner.finish();
  middle.append(one), middle.append(one);
  step_.parameter("other", 0.5F);
  step_.append(middle.finish());
  step_.launch(kernel("add"), kOne, out_, step_.parameter("amount") * 100);
  const Recording all = step_.finish();
  EXPECT_EQ(all.parameters().size(), 2);
  queue_.submit(all, {{amount, 3U}});
  queue_.submit(all, {{"amount", 4U}});
  EXPECT_EQ(out_.download()[0], 714);

  step_.parameter("amount", 1.0F);
  EXPECT_THAT(expect_error(Errc::invalid_argument, [&] { step_.append(one); }).what(), HasSubstr("'amount'"));
  expect_error(Errc::invalid_argument, [&] { Recorder(second_device()).append(one); });
  EXPECT_EQ(step_.finish().size(), 0);
}

// The ring keeps a recording's images for its next submit, whatever else has been written there meanwhile.
TEST_F(Steps, ReusedKernargsAlwaysHoldTheValuesOfTheirOwnSubmit) {
  const Queue small = device_.queue({.slots = 64, .kernarg_bytes = 8192});
  const Kernel add = kernel("add");
  std::vector<Recording> recordings;
  for (const int length : {1, 3, 40}) {
    const Parameter first = step_.parameter("first", 0U), second = step_.parameter("second", 0U);
    for (int i = 0; i < length; ++i) step_.launch(add, kOne, out_, i % 2 ? second * 2 : first + 0);
    recordings.push_back(step_.finish());
  }
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  uint32_t total = 0;
  for (int round = 0; round < 300; ++round) {
    const uint32_t which = random() % 6, first = random() % 3, second = random() % 2;
    if (which == 5) small.wait();
    if (which == 4) small.launch(add, kOne, out_, first), total += first;
    if (which == 3) small.launch(kernel("geometry"), {.groups = 1, .block = 1, .global_offset = {9}}, out_.slice(8, 3));
    if (which >= 3) continue;
    small.submit(recordings[which], {{"first", first}, {"second", second}});
    const auto length = static_cast<uint32_t>(recordings[which].size());
    total += (length + 1) / 2 * first + length / 2 * 2 * second;
  }
  EXPECT_EQ(out_.download()[0], total);
}

// The software GPU starts the newest of the launches that may overlap first.
TEST_F(Steps, DerivedBarriersGiveTheBytesOfAllBarriers) {
  constexpr uint32_t kSize = 24, kBuffers = 4;
  const Kernel blend = typed_.kernel("blend");
  const auto run = [&](unsigned seed, auto mark) {
    std::mt19937 random(seed);
    std::vector<Buffer<uint32_t>> buffers;
    for (uint32_t i = 0; i < kBuffers; ++i) buffers.push_back(device_.upload(std::vector<uint32_t>(kSize, i + 1)));
    Recorder recorder(device_);
    const Parameter position = recorder.parameter("position", 0U);
    for (uint32_t count = 0; count < 30; ++count) {
      const size_t to = random() % kBuffers, from = (to + 1 + random() % (kBuffers - 1)) % kBuffers;
      const auto place = [&](size_t buffer) {
        const Slice<uint32_t> fixed = buffers[buffer].slice(random() % (kSize - 3), 4);
        return random() % 5 == 0 ? buffers[buffer] + (position + random() % 4) : fixed;
      };
      const Slice<uint32_t> out = place(to), a = place(from), b = place(from);
      const uint32_t kind = random() % 10;
      if (kind == 0)
        recorder.copy(out, a, 16);
      else if (kind == 1)
        recorder.fill(out.first(4), count);
      else if (kind == 2)
        recorder.launch(blend, kFour, mark(out, true), a, mark(b, false), count);
      else
        recorder.launch(blend, kFour, mark(out, true), mark(a, false), mark(b, false), count);
      // A launch that declares nothing holds the copies and fills apart too.
      if (!std::is_same_v<decltype(mark(out, true)), RecordedArg>) recorder.launch(kernel("nothing"), kOne);
    }
    const Recording recording = recorder.finish();
    for (const uint32_t value : {0U, 7U, 17U}) queue_.submit(recording, {{position, value}});
    std::vector<std::vector<uint32_t>> bytes;
    for (const Buffer<uint32_t>& buffer : buffers) bytes.push_back(buffer.download());
    return bytes;
  };
  const auto declared = [](const RecordedArg& arg, bool is_written) { return is_written ? writes(arg) : reads(arg); };
  const auto undeclared = [](const Slice<uint32_t>& arg, bool) { return arg; };
  const auto understated = [](const RecordedArg& arg, bool) { return reads(arg); };
  for (unsigned seed = 0; seed < (full_run() ? 1000 : 25); ++seed)
    ASSERT_EQ(run(seed, declared), run(seed, undeclared)) << "seed " << seed;
  if (!device_.info().name.starts_with("sim:")) return;
  // A barrier that is missing does show.
  expect_error(Errc::launch_race, [&] {
    for (unsigned seed = 0; seed < 10; ++seed) run(seed, understated);
  });
  expect_error(Errc::launch_race, [&] { queue_.wait(); });
}

}  // namespace
}  // namespace aqlet::test
