// What the queue writes, packet by packet. No simulator can show a wrong fence scope, so these assert the headers.
#include <numeric>

#include "fake_driver.hpp"
#include "harness/errors.hpp"
#include "harness/toolchain.hpp"

namespace aqlet::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Barrier bit and agent-scope release, with an agent-scope or a system-scope acquire; a system-scope barrier packet.
constexpr uint16_t kAgent = 0x0b02, kSystem = 0x0d02, kBarrier = 0x1503;

class Packets : public testing::Test {
 protected:
  void open(const QueueOptions& options = {}) { queue_ = device_.queue(options); }
  void launch(uint32_t value = 0, Launch config = {}) {
    if (!queue_) open();
    config.groups = 4, config.block = 64;
    queue_->launch(store_, config, nullptr, value);
  }
  Recording record(uint32_t count, bool patched) {
    Recorder recorder(device_);
    const Parameter out = recorder.parameter("out", nullptr);
    for (uint32_t i = 0; i < count; ++i)
      patched ? recorder.launch(store_, {.groups = 1, .block = 1}, out, i)
              : recorder.launch(store_, {.groups = 1, .block = 1}, nullptr, i);
    return recorder.finish();
  }
  // Of the packets since the last call.
  std::vector<uint16_t> headers() {
    gpu_.fetch();
    std::vector<uint16_t> found;
    for (; seen_ < gpu_.fetched.size(); ++seen_) found.push_back(gpu_.fetched[seen_].header);
    return found;
  }
  void expect_counted_up_to(uint32_t count) {
    queue_->wait();
    ASSERT_EQ(gpu_.arguments.size(), count);
    for (uint32_t i = 0; i < count; ++i) ASSERT_EQ(gpu_.arguments[i][2], i);
  }

  FakeGpu gpu_;
  const Device device_ = open_fake(gpu_);
  const Kernel store_ = device_.load(compile("test/runtime.hip")).kernel("store");
  std::optional<Queue> queue_;
  size_t seen_ = 0;
};

TEST_F(Packets, ADispatchHasEveryFieldAndOneDoorbell) {
  launch(7, {.lds = 100});
  EXPECT_THAT(gpu_.doorbells, ElementsAre(0));
  EXPECT_EQ(gpu_.record.write_index, 1);
  gpu_.fetch();
  const abi::DispatchPacket& packet = gpu_.fetched.at(0);
  EXPECT_EQ(packet.setup, 3);
  EXPECT_THAT(packet.workgroup, ElementsAre(64, 1, 1));
  EXPECT_THAT(packet.grid, ElementsAre(256, 1, 1));
  EXPECT_EQ(packet.group_segment_size, 100);
  EXPECT_EQ(packet.kernel_object, 0x10000 + store_.info().descriptor_address);
  EXPECT_EQ(packet.reserved0 | packet.reserved1 | packet.private_segment_size | packet.kernarg_address % 128, 0);
  const std::vector<std::byte> planned = store_.plan({.groups = 4, .block = 64, .lds = 100}, {nullptr, 7}).kernarg;
  EXPECT_EQ(std::memcmp(pointer_to(packet.kernarg_address), planned.data(), planned.size()), 0) << "the pool is dirty";
}

// A typed launch checks its arguments by a signature, and clears and fills its block by short cuts.
TEST_F(Packets, ATypedLaunchSendsWhatThePlannerDescribes) {
  const char* const source = R"(#include "device.h"
      struct alignas(256) Far { u32 value; };
      struct Long { u32 values[70]; };
      KERNEL none() {}
      KERNEL small(u32* out, u8 a, short b, u64 c, float d) {}
      KERNEL hidden(u32* out, u8 a, short b, u64 c, float d) { *out = block_size(); }
      KERNEL far(u32* out, Far far) { *out = block_size(); }
      KERNEL large(u32* out, Long all) { *out = block_size(); }
      KERNEL many(u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u8, u32) {})";
  struct alignas(256) Far {
    uint8_t bytes[256] = {7};
  };
  std::array<uint32_t, 70> all{};
  all.fill(UINT32_MAX);
  const Launch shape{.groups = {2, 3, 4}, .block = {5, 6, 7}, .lds = 12};
  const uint8_t b = 0xff;
  open();

  for (const int version : {4, 5}) {
    const Module module = device_.load(compile_text(source, ".hip", {.version = version}));
    const auto expect_same = [&](const char* name, const auto&... args) {
      const Kernel kernel = module.kernel(name);
      const std::vector<std::byte> expected = kernel.plan(shape, Args{Arg(args)...}).kernarg;
      // A wait rewinds the ring, so the launch finds the last one's bytes there.
      for (int i = 0; i < 4; ++i) queue_->launch(module.kernel("large"), shape, nullptr, all);
      queue_->wait();
      // Later rounds find their own blocks, one of them after a launch that wrote more of the hidden arguments.
      for (int round = 0; round < 3; ++round) {
        Launch first = shape;
        first.global_offset[1] = round == 1;
        for (int i = 0; i < 4; ++i) queue_->launch(kernel, i == 2 ? first : shape, args...);
        queue_->wait();
      }
      const std::vector<abi::DispatchPacket> packets = gpu_.dispatches();
      for (const abi::DispatchPacket& packet : std::span(packets).last(2)) {
        const auto* const sent = pointer_to<std::byte>(packet.kernarg_address);
        EXPECT_EQ(std::vector(sent, sent + expected.size()), expected) << name << " v" << version;
        EXPECT_EQ(packet.kernarg_address % kernel.info().kernarg_align, 0) << name;
      }
    };
    expect_same("none");
    expect_same("small", &b, b, int16_t{-2}, &b, 1.5F);
    expect_same("hidden", uint64_t{64}, b, int16_t{-2}, UINT64_MAX, 1.5F);
    expect_same("far", nullptr, Far());
    expect_same("large", nullptr, all);
    expect_same("many", b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, 9U);

    const auto expect_refusal = [&](Errc code, const char* name, const auto&... args) {
      expect_error(code, [&] { queue_->launch(module.kernel(name), shape, args...); });
    };
    const int16_t s = 1;
    expect_refusal(Errc::argument_size, "small", nullptr, s, b, &b, 1.5F);
    expect_refusal(Errc::argument_type, "small", 1.5, b, s, &b, 1.5F);
    expect_refusal(Errc::argument_type, "small", nullptr, b, s, Arg::local(8), 1.5F);
    expect_refusal(Errc::argument_count, "small", nullptr, b, s, &b, 1.5F, all);
    expect_refusal(Errc::argument_size, "many", b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b, b);
  }
}

// The quick path has bounds of its own, and serves a thread only after some launches.
TEST_F(Packets, AWarmLaunchIsRefusedOrSentExactlyAsThePlannerSays) {
  const char* const source = R"(#include "device.h"
      KERNEL plain(u32* out) { *out = block_size(); }
      KERNEL __launch_bounds__(64) bounded(u32* out) { __shared__ volatile u8 tag[6]; tag[item_id()] = 1; }
      KERNEL dynamic(u32* out) { extern __shared__ u32 cells[]; *out = cells[block_size()]; }
      KERNEL __attribute__((amdgpu_max_num_work_groups(100, 3, 1))) fixed(u32* out) {})";
  const Module module = device_.load(compile_text(source, ".hip"));
  const Module opencl = device_.load(
      compile_text("kernel __attribute__((reqd_work_group_size(32, 2, 1))) void fixed(global int* out) {}", ".cl"));
  const Dim3 grids[] = {{},     1,  {2, 3, 4}, {100, 3},      {101},
                        {1, 0}, -1, 1 << 22,   (1 << 22) - 1, {1, 1, uint64_t{1} << 58}};
  const Dim3 blocks[] = {{}, 1, 64, 65, 1024, 1025, {32, 2}, {2, 32}, {0, 1}, {16, 16, 5}, {1, 1, 1 << 16}};
  const DynamicLds sizes[] = {{}, 0, 65530, 65531, 65536, 65537, -1, {8, 2}, {8, 4}, {0, 4}, {8, 3}};
  open();
  for (int i = 0; i < 100; ++i) launch();
  size_t sent = 0;
  for (const Kernel& kernel : {module.kernel("plain"), module.kernel("bounded"), module.kernel("dynamic"),
                               module.kernel("fixed"), opencl.kernel("fixed")})
    for (const Dim3& groups : grids)
      for (const Dim3& block : blocks)
        for (const DynamicLds& lds : sizes) {
          const Launch shape{.groups = groups, .block = block, .lds = lds};
          if (const std::optional<Error> error = kernel.check(shape)) {
            expect_error(error->code(), [&] { queue_->launch(kernel, shape, nullptr); });
            continue;
          }
          queue_->launch(kernel, shape, nullptr);
          gpu_.fetch(), gpu_.complete();
          const abi::DispatchPacket& packet = gpu_.fetched.back();
          const LaunchPlan plan = kernel.plan(shape, {nullptr});
          ASSERT_TRUE(std::ranges::equal(packet.grid, plan.items) && std::ranges::equal(packet.workgroup, plan.block));
          ASSERT_EQ(packet.group_segment_size, plan.lds.total);
          ASSERT_TRUE(
              std::equal(plan.kernarg.begin(), plan.kernarg.end(), pointer_to<std::byte>(packet.kernarg_address)));
          ++sent;
        }
  EXPECT_GT(sent, 300);
  FakeGpu other_gpu;
  const Kernel foreign = open_fake(other_gpu).load(module.file()).kernel("plain");
  for (int i = 0; i < 2; ++i)
    expect_error(Errc::invalid_argument, [&] { queue_->launch(foreign, {.groups = 1, .block = 1}, nullptr); });
}

TEST_F(Packets, TheAcquireIsSystemScopeAfterTheHostWrote) {
  const Buffer<int> buffer = device_.allocate<int>(4);
  launch(), launch();
  EXPECT_THAT(headers(), ElementsAre(kSystem, kAgent));
  buffer.fill(1);
  launch(), launch();
  EXPECT_THAT(headers(), ElementsAre(kBarrier, kSystem, kAgent));
  const Buffer<int> fresh = device_.upload(std::vector{1, 2});
  launch(), launch();
  EXPECT_THAT(headers(), ElementsAre(kSystem, kAgent));
}

// No GPU keeps coherent host memory in its L2, so an acquire at agent scope sees the host's writes.
TEST_F(Packets, AHostBufferWidensNoLaterAcquire) {
  const HostBuffer<int> pinned = device_.allocate_host<int>(4);
  const Recording two = record(2, false);
  launch(), launch();
  queue_->submit(two);
  EXPECT_THAT(headers(), ElementsAre(kSystem, kAgent, kAgent, kAgent));
}

TEST_F(Packets, ARecordingDropsTheBarriersThatItsDeclarationsAllow) {
  const Kernel sum = device_.load(compile("test/typed.hip")).kernel("sum"),
               wide = device_.load(compile("test/typed.hip")).kernel("put_wide");
  const Buffer<uint32_t> a = device_.zeros<uint32_t>(8), b = device_.zeros<uint32_t>(8), c = device_.zeros<uint32_t>(8);
  constexpr Launch kOne{.groups = 1, .block = 1};
  open();
  Recorder recorder(device_);
  const auto put = [&](const RecordedArg& out, const LaunchParameters& more = {}) {
    recorder.launch(store_, kOne, more, out, 1);
  };
  const auto barriers = [&] {
    queue_->submit(recorder.finish());
    std::string bits;
    for (const uint16_t header : headers()) bits += header & 0x100 ? '|' : '.';
    return bits;
  };

  put(writes(a)), put(writes(b)), put(writes(c)), put(writes(a));
  EXPECT_EQ(barriers(), "|..|") << "every launch since the last barrier counts";
  put(writes(a.slice(0, 4))), put(writes(a.slice(4, 4))), put(writes(a.data() + 3, 1)), put(writes(a.data() + 4, 4)),
      put(writes(a.data()));
  EXPECT_EQ(barriers(), "|.|.|");
  recorder.launch(sum, kOne, writes(b), reads(a), reads(a)), recorder.launch(sum, kOne, writes(c), reads(a), nullptr),
      put(writes(a));
  EXPECT_EQ(barriers(), "|.|");
  put(writes(a)), put(b), put(writes(c)), put(writes(a)), recorder.launch(sum, kOne, writes(b), c, reads(c)),
      put(writes(a));
  EXPECT_EQ(barriers(), "|||.||") << "what is undeclared keeps two barriers";
  put(writes(a)), put(nullptr), put(writes(b)), recorder.launch(wide, kOne, writes(c), std::array<uint32_t, 2>()),
      put(writes(a));
  recorder.launch(wide, kOne, writes(c), address_of(a.data()));
  EXPECT_EQ(barriers(), "||||||") << "no declaration, a struct, and an address in an integer";
  put(writes(a.slice(7, 1))), put(writes(a + recorder.parameter("n", 0))), put(writes(recorder.parameter("p", b))),
      put(writes(c));
  EXPECT_EQ(barriers(), "||||") << "whatever values a submit sets";
  put(writes(a), {.also = {writes(c)}}), put(writes(b), {.also = {reads(c)}}), put(writes(a), {.also = {reads(c)}});
  EXPECT_EQ(barriers(), "||.");

  put(writes(b)), put(writes(c));
  const Recording layer = recorder.finish();
  put(writes(a)), recorder.append(layer), put(writes(a)), put(writes(b));
  EXPECT_EQ(barriers(), "||..|");

  put(writes(a));
  expect_error(Errc::invalid_argument,
               [&] { recorder.launch(store_, {.groups = 1, .block = 1, .barrier = false}, reads(a), 1); });
  expect_error(Errc::argument_type, [&] { recorder.launch(store_, kOne, a, reads(1)); });
  recorder.launch(store_, {.groups = 1, .block = 1, .barrier = false}, a, 1);
  EXPECT_EQ(barriers(), "|.");
}

// An agent-scope acquire leaves L2 as it is there, and HIP widens every launch too.
TEST(Gfx12Packets, EveryAutomaticAcquireIsSystemScope) {
  FakeGpu gpu;
  const Device device = open_fake(gpu, "gfx1201");
  const Kernel nothing = device.load(compile("test/runtime.hip", {.target = "gfx1201"})).kernel("nothing");
  Recorder recorder(device);
  for (int i = 0; i < 2; ++i) recorder.launch(nothing, {.groups = 1, .block = 1});
  const Queue queue = device.queue();
  for (int i = 0; i < 2; ++i) queue.launch(nothing, {.groups = 1, .block = 1});
  queue.submit(recorder.finish());
  queue.wait();
  EXPECT_THAT(gpu.dispatches(),
              AllOf(testing::SizeIs(4), testing::Each(testing::Field(&abi::DispatchPacket::header, kSystem))));
}

// A kernel that cached a line would hide what the host then writes into the rest of it for the next launch.
TEST(KernargBlocks, NoTwoShareACacheLine) {
  for (const uint32_t line : {64U, 256U}) {
    FakeGpu gpu;
    const Device device = open_fake(gpu, "gfx90a", line);
    const Kernel add = device.load(compile("test/runtime.hip", {.version = 4})).kernel("add");
    Recorder recorder(device);
    recorder.launch(add, {.groups = 1, .block = 1}, nullptr, recorder.parameter("amount", 1));
    const Recording recording = recorder.finish();
    const Queue queue = device.queue();
    for (int i = 0; i < 3; ++i) {
      queue.launch(add, {.groups = 1, .block = 1}, nullptr, i);
      queue.submit(recording);
    }
    queue.wait();
    const uint64_t unit = std::max(line, 128U);
    uint64_t free_from = 0;
    for (const abi::DispatchPacket& packet : gpu.dispatches()) {
      EXPECT_EQ(packet.kernarg_address % unit, 0);
      EXPECT_GE(packet.kernarg_address, free_from);
      free_from = align_up(packet.kernarg_address + add.info().kernarg_size, unit);
    }
  }
}

TEST_F(Packets, DropsAndQuestionsAndAFullQuarterAddNoPacket) {
  open({.slots = 64});
  for (uint32_t i = 0; i < 40; ++i) {
    launch(i, {.barrier = false});
    device_.allocate<int>(1);
    EXPECT_FALSE(queue_->idle());
  }
  EXPECT_EQ(gpu_.record.write_index, 40);
  expect_counted_up_to(40);
}

TEST_F(Packets, ASystemScopeReleaseComesBeforeEveryWaitAndCopy) {
  const Buffer<int> buffer = device_.allocate<int>(4), other = device_.allocate<int>(4);
  launch();
  queue_->wait();
  EXPECT_THAT(headers(), ElementsAre(kSystem, kBarrier));
  launch();
  buffer.download();
  EXPECT_THAT(headers(), ElementsAre(kSystem, kBarrier));
  launch();
  queue_->copy(other, buffer);
  launch();
  EXPECT_THAT(headers(), ElementsAre(kSystem, kBarrier, kBarrier, kSystem));
  queue_->mark();
  EXPECT_THAT(headers(), ElementsAre(kBarrier));
}

TEST_F(Packets, TheCallerMayChooseTheFencesAndDropTheBarrierBit) {
  launch(0, {.acquire = Scope::none, .release = Scope::system});
  launch(0, {.barrier = false});
  launch(0, {.barrier = false, .release = Scope::none});
  EXPECT_THAT(headers(), ElementsAre(0x1102, 0x0c02, 0x0202))
      << "the first automatic one still catches up with the host";
}

TEST_F(Packets, ARefusedLaunchLeavesNothingInTheRing) {
  open();
  expect_error(Errc::grid_limit, [&] { queue_->launch(store_, {.groups = 16777216, .block = 256}, nullptr, 1); });
  expect_error(Errc::argument_size, [&] { queue_->launch(store_, {.groups = 1, .block = 1}, nullptr, 1.0); });
  expect_error(Errc::argument_count, [&] { queue_->launch(store_, {.groups = 1, .block = 1}, nullptr); });
  EXPECT_EQ(gpu_.record.write_index, 0);
  launch();
  expect_counted_up_to(1);
}

TEST_F(Packets, ABatchRingsOnceWithItsLastIndex) {
  open();
  {
    Batch batch = queue_->batch();
    for (uint32_t i = 0; i < 5; ++i) batch.launch(store_, {.groups = 1, .block = 1}, nullptr, i);
    EXPECT_TRUE(gpu_.doorbells.empty());
  }
  queue_->submit(record(5, true));
  EXPECT_THAT(gpu_.doorbells, ElementsAre(4, 9));
}

TEST_F(Packets, KernargsAreNotReusedWhenOnlyTheReadIndexHasMoved) {
  open({.kernarg_bytes = 4096});
  uint32_t count = 0;
  for (; queue_->try_launch(store_, {.groups = 1, .block = 1}, nullptr, count); ++count) gpu_.fetch();
  EXPECT_EQ(count, 4096 / 384);
  for (; count < 500; ++count) launch(count);
  expect_counted_up_to(500);
}

TEST_F(Packets, AFullRingWaitsOrReportsItForEveryPacketOfASubmit) {
  open({.slots = 64});
  const Recording two = record(2, true);
  uint32_t count = 0;
  while (queue_->try_launch(store_, {.groups = 1, .block = 1}, nullptr, count)) ++count;
  EXPECT_GT(count, 55);
  EXPECT_LE(gpu_.record.write_index, 64);
  EXPECT_FALSE(queue_->try_submit(two));
  {
    Batch batch = queue_->batch();
    for (const uint32_t end = count + 1000; count < end; ++count)
      batch.launch(store_, {.groups = 1, .block = 1}, nullptr, count);
  }
  expect_counted_up_to(count);
  EXPECT_TRUE(queue_->try_submit(two));
  EXPECT_TRUE(std::is_sorted(gpu_.doorbells.begin(), gpu_.doorbells.end()));
  expect_error(Errc::limit_exceeded, [&] { std::ignore = queue_->try_submit(record(63, false)); });
}

TEST_F(Packets, ARecordingMayBeLongerThanBothRings) {
  open({.slots = 64, .kernarg_bytes = 4096});
  queue_->submit(record(1000, true));
  expect_counted_up_to(1000);
}

TEST_F(Packets, ATimeoutNamesTheIndexesAndTheOldestKernel) {
  open({.slots = 64, .timeout = 1ms});
  gpu_.stalled = true;
  const Error error = expect_error(Errc::timeout, [&] { queue_->submit(record(100, false)); });
  EXPECT_THAT(error.what(),
              AllOf(HasSubstr("read index at 0"), HasSubstr("write index at"), HasSubstr("oldest first: store")));
  EXPECT_EQ(error.number("submitted"), 32);
  expect_error(Errc::timeout, [&] { queue_->wait(); });
  gpu_.stalled = false;
  queue_->wait(1min);
  EXPECT_EQ(gpu_.arguments.size(), 32);
}

TEST_F(Packets, AQueueErrorSticksAndNamesTheKernelsInFlight) {
  launch();
  gpu_.stalled = true;
  gpu_.health->fail(runtime::queue_status_error(abi::QueueStatus::bad_lds_size));
  EXPECT_EQ(expect_error(Errc::queue_error, [&] { queue_->wait(); }).text("kernels"), "store");
  expect_error(Errc::queue_error, [&] { launch(); });
  expect_error(Errc::queue_error, [&] { queue_->mark(); });
}

TEST_F(Packets, WhatIsDroppedLastsUntilItsWorkHasCompleted) {
  open();
  const int allocations = gpu_.allocations, loaded = gpu_.loaded;
  {
    const Kernel kernel = device_.load(compile("test/runtime.hip")).kernel("add");
    queue_->launch(kernel, {.groups = 1, .block = 1}, device_.allocate<int>(1), 1);
    queue_->submit(record(1, false));
  }
  gpu_.fetch();
  EXPECT_FALSE(queue_->idle());
  EXPECT_EQ(gpu_.allocations, allocations + 2);
  EXPECT_EQ(gpu_.loaded, loaded + 1);
  queue_->wait();
  EXPECT_EQ(gpu_.allocations, allocations);
  EXPECT_EQ(gpu_.loaded, loaded);
}

TEST_F(Packets, DeviceKernargsAreFlushedBeforeTheHeader) {
  open({.device_kernargs = true});
  launch(), launch();
  queue_->submit(record(3, true));
  EXPECT_EQ(gpu_.flushes, 3);

  Batch batch = queue_->batch();
  for (uint32_t i = 0; i < 10; ++i) batch.launch(store_, {.groups = 1, .block = 1}, nullptr, i);
  const auto first_type = [&] { return abi::type_of(static_cast<uint16_t>(gpu_.ring[5].header_and_setup)); };
  EXPECT_EQ(first_type(), abi::PacketType::invalid) << "the device cannot start on unflushed arguments";
  batch.submit();
  EXPECT_EQ(first_type(), abi::PacketType::dispatch);
  EXPECT_EQ(gpu_.flushes, 4);

  batch.launch(store_, {.groups = 1, .block = 1}, nullptr, 0);
  queue_->wait();
  EXPECT_EQ(gpu_.arguments.size(), 16) << "a wait ends the holding back";
}

TEST_F(Packets, BadOptionsAndOversizedKernargsAreRefused) {
  expect_error(Errc::invalid_argument, [&] { open({.slots = 100}); });
  expect_error(Errc::invalid_argument, [&] { open({.kernarg_bytes = 64}); });
  open({.kernarg_bytes = 4096});
  const Kernel large =
      device_.load(compile_text("#include \"device.h\"\nstruct B { char b[3000]; };\nKERNEL k(B) {}", ".hip"))
          .kernel("k");
  EXPECT_EQ(expect_error(Errc::limit_exceeded,
                         [&] { queue_->launch(large, {.groups = 1, .block = 1}, std::array<char, 3000>()); })
                .number("needed"),
            8192);
}

TEST_F(Packets, ACodeObjectThatIsTooNewForTheRuntimeSaysHowToRebuild) {
  EXPECT_THAT(
      expect_error(Errc::unsupported, [&] { device_.load(compile("test/runtime.hip", {.version = 6})); }).what(),
      AllOf(HasSubstr("v6"), HasSubstr("at most v5"), HasSubstr("-mcode-object-version=5")));
}

}  // namespace
}  // namespace aqlet::test
