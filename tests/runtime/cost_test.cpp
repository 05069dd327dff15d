// A launch calls neither the allocator nor a destructor, whatever its form and whatever waits to be freed.
#include <cstdlib>

#include "aqlet.h"
#include "harness/rocm.hpp"
#include "on_device.hpp"

namespace {
thread_local uint64_t t_calls = 0;
}

void* operator new(size_t size) {
  ++t_calls;
  if (void* memory = std::malloc(std::max<size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
  ++t_calls;
  std::free(memory);
}
void operator delete(void* memory, size_t) noexcept { operator delete(memory); }

namespace aqlet::test {
namespace {

// Enough launches to wrap both rings and to wait for room. The first may prepare what the others use again.
template <class Launch>
uint64_t calls_of(const std::function<void()>& before, Launch&& launch) {
  launch();
  before();
  const uint64_t start = t_calls;
  for (int i = 0; i < 300; ++i) launch();
  return t_calls - start;
}

using Costs = OnDevice;

TEST_F(Costs, ALaunchAllocatesAndFreesNothing) {
  const Queue small = device_.queue({.slots = 64, .kernarg_bytes = 8192});
  const Kernel add = kernel("add"), mixed = kernel("mixed");
  const std::vector<Arg> list = {out_, 1};
  const std::array<uint64_t, 4> large{};
  Recorder recorder(device_);
  const Parameter amount = recorder.parameter("amount", 1);
  for (int i = 0; i < 3; ++i) recorder.launch(add, kOne, out_, amount);
  recorder.launch(add, {.block = 1}, {.groups = amount % 2 + 1}, out_ + amount, amount * 2);
  recorder.copy(out_.slice(100, 4), (out_ + amount).first(4));
  recorder.fill(out_.slice(200, 4), 1U);
  const Recording recording = recorder.finish();

  // These come due while the launches go on.
  const auto drop_things = [&] {
    hold(small, device_.allocate<uint32_t>(1));
    device_.load(module_.file());
    small.mark();
    release();
  };
  ASSERT_GT(calls_of([] {}, [&] { small.mark(); }), 0) << "the count works";
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(add, kOne, out_, 1); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(add, {.items = 64, .block = 64, .stack = 0}, list); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(mixed, kOne, out_, false, large, 0LL, Arg::f16(0)); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { std::ignore = small.try_launch(add, kOne, out_, 1); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.batch().launch(add, kOne, out_, 1); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.submit(recording, {{amount, 2}}); }), 0);
  int turn = 0;
  EXPECT_EQ(calls_of(drop_things, [&] { small.submit(recording, {{amount, ++turn % 7}}); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(add, {.groups = 1 + ++turn % 3, .block = 1}, out_, turn); }), 0);
  const auto apart = device_.zeros<uint32_t>(301);
  uint32_t* next = apart.data();
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(add, {.groups = 1, .block = 1, .barrier = false}, next++, 0); }),
            0);

  const auto typed = module_.kernel<void(float*, float)>("scale");
  const Buffer<float> reals(out_);
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(typed, kOne, reals, 1); }), 0);
  EXPECT_EQ(calls_of(drop_things, [&] { small.launch(Kernel(typed), kOne, reals, 1); }), 0) << "converted at run time";
  const Kernel twenty = load(device_, "benchmarks/saxpy.hip").kernel("twenty");
  float* const y = reals.data();
  const auto with_twenty = [&] {
    small.launch(twenty, kOne, y, y, 0.F, 0, y, y, 0.F, 0, y, y, 0.F, 0, y, y, 0.F, 0, y, y, 0.F, 0);
  };
  EXPECT_EQ(calls_of(drop_things, with_twenty), 0);
}

TEST(CostsWithTriton, ALaunchAllocatesAndFreesNothing) {
  const TempDir dir;
  const Device device = Device::open("sim:gfx942");
  const Kernel rms = device.load(triton_sample("gfx942", "rms", dir.path())).kernel("rms");
  const Queue queue = device.queue();
  const Buffer<uint16_t> row = device.zeros<uint16_t>(16);
  EXPECT_EQ(calls_of([] {}, [&] { queue.launch(rms, {.groups = 1}, row, row, row, 16, 1.0F); }), 0);
}

TEST(CostsInC, ALaunchAllocatesAndFreesNothing) {
  aqlet_device* device = nullptr;
  aqlet_module* module = nullptr;
  aqlet_kernel* kernel = nullptr;
  aqlet_queue* queue = nullptr;
  aqlet_buffer* out = nullptr;
  ASSERT_FALSE(aqlet_device_open("sim:gfx90a", nullptr, &device) || aqlet_queue_create(device, nullptr, &queue) ||
               aqlet_module_load_path(device, compile("test/runtime.hip").c_str(), &module) ||
               aqlet_module_kernel(module, "add", &kernel) || aqlet_buffer_allocate(device, 4, &out));
  aqlet_launch launch = AQLET_INIT(aqlet_launch);
  for (int axis = 0; axis < 3; ++axis) launch.groups[axis] = launch.block[axis] = 1;
  uint32_t value = 1;
  const aqlet_arg args[] = {{AQLET_ARG_BUFFER, 0, out}, {AQLET_ARG_INTEGER, 4, &value}};
  EXPECT_EQ(calls_of([] {}, [&] { aqlet_queue_launch(queue, kernel, &launch, args, 2); }), 0);
  aqlet_buffer_read(out, 0, &value, 4);
  EXPECT_EQ(value, 301);
  aqlet_buffer_release(out), aqlet_queue_release(queue), aqlet_kernel_release(kernel), aqlet_module_release(module);
  aqlet_device_release(device);
}

}  // namespace
}  // namespace aqlet::test
