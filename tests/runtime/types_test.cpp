// Arguments are checked against the types that the binary or the caller states.
#include "on_device.hpp"

namespace aqlet::test {
namespace {

constexpr Launch kFourItems{.groups = 1, .block = 4};

class Types : public OnDevice {
 protected:
  // The quick path serves a thread only after some launches.
  Types() {
    for (int i = 0; i < 40; ++i) queue_.launch(kernel("nothing"), kOne);
  }

  // Launches through each of the launchers that need no HIP, often enough that the quick path serves some.
  template <class K, class... A>
  void on_each_launcher(const K& kernel, const A&... args) const {
    for (int i = 0; i < 3; ++i) queue_.launch(kernel, kFourItems, args...);
    ASSERT_TRUE(queue_.try_launch(kernel, kFourItems, args...));
    queue_.batch().launch(kernel, kFourItems, args...);
    queue_.launch(kernel, kFourItems, {args...});
    queue_.launch(kernel, {.items = 4, .block = 4}, args...);
    Recorder recorder(device_);
    recorder.launch(kernel, kFourItems, args...);
    queue_.submit(recorder.finish());
  }
  template <class K, class... A>
  std::string refusal(Errc code, const K& kernel, const A&... args) const {
    expect_error(code, [&] { Recorder(device_).launch(kernel, kFourItems, args...); });
    expect_error(code, [&] { queue_.batch().launch(kernel, kFourItems, args...); });
    expect_error(code, [&] { std::ignore = queue_.try_launch(kernel, kFourItems, args...); });
    return expect_error(code, [&] { queue_.launch(kernel, kFourItems, args...); }).what();
  }

  const Module typed_ = load(device_, "test/typed.hip");
  const Buffer<float> y_ = device_.upload(std::vector<float>(4, 3));
};

TEST_F(Types, ANumberTakesTheTypeThatTheBinaryStates) {
  on_each_launcher(typed_.kernel("scale"), y_, 2, size_t{4});
  EXPECT_THAT(y_.download(), Each(3 << 8));

  const Buffer<double> out = device_.zeros<double>(6);
  queue_.launch(typed_.kernel("widths"), kOne, out, 255, -7, 9LL, 1, 0.1F, 1.5F);
  EXPECT_THAT(out.download(), ElementsAre(255, -7, 9, 1, 0.0999755859375, 1.5));
  queue_.launch(typed_.kernel("widths"), kOne, out, true, 0xffffffffU, -1, false, uint16_t{0x3c00}, int64_t{1} << 60);
  EXPECT_THAT(out.download(), ElementsAre(1, 0xffffffff, 0xffffffff, 0, 1, 0x1p60));
}

TEST_F(Types, AValueThatWouldChangeIsRefusedWithBothTypes) {
  const Kernel scale = typed_.kernel("scale"), widths = typed_.kernel("widths");
  // A right launch first, so that its types are remembered.
  on_each_launcher(scale, y_, 1.0F, 4);
  EXPECT_THAT(refusal(Errc::argument_type, scale, y_, 4, 2.0F),
              AllOf(HasSubstr("argument 2 (int)"), HasSubstr("is an integer (i32) and was given a float")));
  EXPECT_THAT(refusal(Errc::argument_value, scale, y_, 16777217, 4),
              HasSubstr("is a float and was given an integer (i32), 16777217"));
  refusal(Errc::argument_value, scale, y_, 0.1, 4);
  refusal(Errc::argument_value, scale, y_, 1.0F, size_t{1} << 31);
  refusal(Errc::argument_type, scale, y_, y_, 4);
  EXPECT_THAT(refusal(Errc::argument_type, scale, device_.zeros<double>(4), 2.0F, 4),
              HasSubstr("is a pointer to f32 and was given a pointer to f64"));
  refusal(Errc::argument_type, scale, out_.data(), 2.0F, 4);

  const Buffer<double> out = device_.zeros<double>(6);
  refusal(Errc::argument_value, widths, out, 256, 0, 0, 0, 0, 0);
  refusal(Errc::argument_value, widths, out, 0, 0, -1LL, 0, 0, 0);
  refusal(Errc::argument_value, widths, out, 0, 0, 0, 2, 0, 0);
  refusal(Errc::argument_value, widths, out, 0, 0, 0, 0, 70000.0F, 0);
  refusal(Errc::argument_value, widths, out, 0, 0, 0, 0, 2049, 0);
  refusal(Errc::argument_value, widths, out, 0, 0, 0, 0, 0, UINT64_MAX);
  EXPECT_THAT(y_.download(), Each(3));
}

TEST_F(Types, MemoryThatIsReadRightlyPasses) {
  const Kernel pointers = typed_.kernel("pointers");
  const Buffer<uint16_t> halves = device_.zeros<uint16_t>(4);
  on_each_launcher(pointers, y_, halves, device_.zeros<int>(4), y_, halves);
  on_each_launcher(pointers, Memory(out_), static_cast<void*>(y_.data()), device_.zeros<std::byte>(16), nullptr,
                   y_.data());
  refusal(Errc::argument_type, pointers, y_, y_, out_, y_, y_);
  EXPECT_EQ(
      pointers.check(kFourItems, {y_.as_arg(ElementType::f32), y_.as_arg(ElementType::bf16), out_, y_, y_})->code(),
      Errc::argument_type);
}

TEST_F(Types, OpenClAndDebugInformationStateTypesToo) {
  const Module opencl = device_.load(compile_text(
      "kernel void scale(global float* y, float factor, int n) { y[__builtin_amdgcn_workitem_id_x()] *= factor; }",
      ".cl", {.target = device_.info().target.processor}));
  queue_.launch(opencl.kernel("scale"), kFourItems, y_, 2, 4);
  const Kernel with_dwarf = load(device_, "test/typed.hip", {.flags = {"-g"}}).kernel("bare_scale");
  queue_.launch(with_dwarf, kFourItems, y_, 2, 4);
  EXPECT_THAT(y_.download(), Each(12));
  EXPECT_THAT(refusal(Errc::argument_type, with_dwarf, y_, 4, 2.0F), HasSubstr("(int n)"));
}

TEST_F(Types, ASignatureServesAKernelThatStatesNone) {
  const auto scale = typed_.kernel<void(float*, float, int)>("bare_scale");
  on_each_launcher(scale, y_, 2, 4);
  EXPECT_THAT(y_.download(), Each(3 << 8));
  const Kernel plain = scale;  // NOLINT(performance-unnecessary-copy-initialization): the copy is under test.
  on_each_launcher(plain, y_, 0.5, 4L);
  on_each_launcher(typed_.kernel("bare_scale").with_types_of({{y_, 0.0F, 0}}), y_, -1, 4);
  EXPECT_THAT(y_.download(), Each(3));

  refusal(Errc::argument_value, scale, y_, 2, 0x80000000U);
  refusal(Errc::argument_value, scale, y_, 0.1, 4);
  refusal(Errc::argument_type, scale, out_, 2, 4);
  refusal(Errc::argument_count, scale, y_, 2);
  refusal(Errc::argument_type, plain, y_, 4, 2.5F);
  refusal(Errc::argument_size, typed_.kernel("bare_scale"), y_, 2.0, 4);

  Recorder recorder(device_);
  const Parameter factor = recorder.parameter("factor", 1);
  recorder.launch(scale, kFourItems, y_, factor, 4);
  recorder.launch(scale, kFourItems, y_, factor + 1, 4);
  const Recording recording = recorder.finish();
  queue_.submit(recording, {{factor, 4}});
  expect_error(Errc::argument_value, [&] { queue_.submit(recording, {{factor, 16777217}}); });
  EXPECT_THAT(y_.download(), Each(60));
}

TEST_F(Types, ASignatureThatTheBinaryContradictsIsRefused) {
  expect_error(Errc::argument_type, [&] { typed_.kernel<void(float*, int, float)>("scale"); });
  expect_error(Errc::argument_type, [&] { typed_.kernel<void(double*, float, int)>("scale"); });
  expect_error(Errc::argument_size, [&] { typed_.kernel<void(float*, float, size_t)>("scale"); });
  expect_error(Errc::argument_size, [&] { typed_.kernel<void(float*, double, int)>("bare_scale"); });
  expect_error(Errc::argument_type, [&] { typed_.kernel<void(double, float, int)>("bare_scale"); });
  expect_error(Errc::argument_count, [&] { typed_.kernel<void()>("bare_scale"); });
  queue_.launch(typed_.kernel<void(void*, Arg, unsigned)>("scale"), kFourItems, y_, 2, 4);
  EXPECT_THAT(y_.download(), Each(6));
}

}  // namespace
}  // namespace aqlet::test
