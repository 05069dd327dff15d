// The packet processor: the ring, signals, barriers, and the statuses of bad packets.
#include <ctime>
#include <thread>

#include "rig.hpp"

namespace aqlet::test {
namespace {

using abi::PacketType;
using abi::QueueStatus;
using testing::ElementsAre;

class Packets : public testing::Test {
 protected:
  Rig rig;
  RawQueue queue{rig};
  uint32_t* words = rig.allocate(2);
};

TEST_F(Packets, AnIdleQueueWaitsForItsDoorbell) {
  const auto packet = rig.dispatch(rig.kernel("put"), words, 7U);
  queue.write(packet);
  queue.handle().wake();
  let_it_run();
  EXPECT_EQ(queue.read_index(), 0U);
  queue.ring();
  ASSERT_TRUE(completes(packet));
  EXPECT_EQ(words[0], 7U);
}

TEST_F(Packets, APolledDoorbellNeedsNoWaking) {
  RawQueue polled(rig, {.wakes = false});
  let_it_run();
  polled.run(rig.dispatch(rig.kernel("put"), words, 7U));
  EXPECT_EQ(words[0], 7U);
}

TEST_F(Packets, EachPacketRunsOnceAsATinyRingWraps) {
  RawQueue tiny(rig, {.slots = 2});
  auto packet = rig.dispatch(rig.kernel("count"), words);
  constexpr uint32_t kPackets = 5000;
  set_signal(pointer_to<abi::AmdSignal>(packet.completion_signal), kPackets);
  for (uint32_t i = 0; i < kPackets; ++i) tiny.submit(packet);
  ASSERT_TRUE(completes(packet));
  EXPECT_EQ(words[0], kPackets);
  const auto* slots = pointer_to<abi::PacketSlot>(tiny.record().ring);
  EXPECT_EQ(abi::type_of(slots[0].header_and_setup), PacketType::invalid);
}

TEST_F(Packets, TheSlotIsFreedEarlyAndTheKernelStillSeesItsPacket) {
  auto* const out = rig.allocate<uint64_t>(2);
  queue.record().id = 77;
  const auto packet = shaped(rig.dispatch(rig.kernel("describe_self"), words, out), 5, 8);
  queue.submit(packet);
  ASSERT_TRUE(eventually([&] { return load_word(&words[1]) != 0; }));
  ASSERT_EQ(queue.read_index(), 1U);
  std::memset(pointer_to<abi::PacketSlot>(queue.record().ring)->body, 0xff, sizeof(abi::PacketSlot::body));
  store_word(&words[0], 1);
  ASSERT_TRUE(completes(packet));
  EXPECT_THAT(std::span(out, 2), ElementsAre(5, 77));
}

TEST_F(Packets, TheBarrierBitOrdersDispatchesAndItsAbsenceReversesThem) {
  const auto append = [&](uint32_t digit) { return rig.dispatch(rig.kernel("append"), words, digit); };
  queue.submit(append(1), append(2));
  queue.run(append(3));
  EXPECT_EQ(words[0], 123U);

  words[0] = 0;
  const auto last = append(3);
  queue.handle().suspend(true);
  queue.submit(append(1), without_barrier_bit(append(2)), last);
  queue.handle().suspend(false);
  ASSERT_TRUE(completes(last));
  EXPECT_EQ(words[0], 213U);
}

TEST_F(Packets, ADispatchWithoutTheBarrierBitRunsBesideOneThatWaitsForIt) {
  const auto waiting = rig.dispatch(rig.kernel("spin_for"), words);
  queue.submit(waiting);
  ASSERT_TRUE(eventually([&] { return load_word(&words[1]) != 0; }));
  queue.submit(without_barrier_bit(rig.dispatch(rig.kernel("put"), words, 1U)));
  EXPECT_TRUE(completes(waiting));
}

TEST_F(Packets, SignalsOfOverlappingDispatchesFireInAnyOrder) {
  constexpr size_t kDispatches = 3;
  std::array<size_t, kDispatches> order = {0, 1, 2};
  do {
    std::vector<uint32_t*> flags;
    std::vector<abi::DispatchPacket> packets;
    for (size_t i = 0; i < kDispatches; ++i) {
      flags.push_back(rig.allocate(2));
      packets.push_back(without_barrier_bit(rig.dispatch(rig.kernel("wait_for"), flags[i])));
      queue.submit(packets[i]);
    }
    for (const size_t released : order) {
      EXPECT_EQ(value_of(packets[released].completion_signal), 1);
      store_word(flags[released], 1);
      ASSERT_TRUE(completes(packets[released]));
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Packets, ABarrierPacketWithoutTheBarrierBitOvertakesEarlierDispatches) {
  const auto held = rig.dispatch(rig.kernel("wait_for"), words);
  const auto with_bit = rig.barrier(PacketType::barrier_and, {});
  const auto without_bit = without_barrier_bit(rig.barrier(PacketType::barrier_and, {}));
  queue.submit(held, without_bit, with_bit);
  ASSERT_TRUE(completes(without_bit));
  let_it_run();
  EXPECT_EQ(value_of(held.completion_signal) + value_of(with_bit.completion_signal), 2);
  store_word(&words[0], 1);
  EXPECT_TRUE(completes(with_bit));
}

TEST_F(Packets, ABarrierAndWaitsForAllItsSignalsWithoutHoldingUpOtherQueues) {
  abi::AmdSignal *first = rig.signal(), *second = rig.signal();
  const auto barrier = rig.barrier(PacketType::barrier_and, {first, nullptr, second});
  const auto after = without_barrier_bit(rig.dispatch(rig.kernel("nothing")));
  queue.submit(barrier, after);
  set_signal(first, 0);
  RawQueue(rig).run(rig.dispatch(rig.kernel("nothing")));
  let_it_run();
  EXPECT_EQ(value_of(barrier.completion_signal) + value_of(after.completion_signal), 2);
  set_signal(second, 0);
  EXPECT_TRUE(completes(barrier) && completes(after));
}

TEST_F(Packets, ABarrierOrWaitsForOneSignal) {
  abi::AmdSignal* second = rig.signal();
  const auto barrier = rig.barrier(PacketType::barrier_or, {rig.signal(), nullptr, second});
  queue.submit(barrier);
  let_it_run();
  EXPECT_EQ(value_of(barrier.completion_signal), 1);
  set_signal(second, 0);
  EXPECT_TRUE(completes(barrier));
}

abi::VendorPacket vendor_packet(Rig& rig, abi::VendorFormat format) {
  auto packet = std::bit_cast<abi::VendorPacket>(abi::PacketSlot{});
  packet.format = format;
  packet.completion_signal = address_of(rig.signal());
  return packet;
}

// A packet that calls a buffer with these words.
abi::VendorPacket pm4_packet(Rig& rig, const std::vector<uint32_t>& commands) {
  auto* const buffer = rig.allocate(commands.size());
  std::ranges::copy(commands, buffer);
  auto slot = std::bit_cast<abi::PacketSlot>(vendor_packet(rig, abi::VendorFormat::pm4));
  const uint64_t address = address_of(buffer);
  store_unaligned(slot.body, std::array<uint32_t, 4>{0xc002'3f00, static_cast<uint32_t>(address),
                                                     static_cast<uint32_t>(address >> 32),
                                                     static_cast<uint32_t>(commands.size() | 1 << 23)});
  return std::bit_cast<abi::VendorPacket>(slot);
}

// ACQUIRE_MEM, as ROCr sends it after loading code.
const std::vector<uint32_t> kInvalidateCaches = {0xc005'5800, 0x2884'0000, ~0U, 0xff, 0, 0, 0};

TEST_F(Packets, VendorWorkOtherThanOnCachesIsRefusedByName) {
  std::vector<uint32_t> commands = kInvalidateCaches;
  commands.insert(commands.end(), {0xc003'3700, 0, 0, 0, 0});
  for (const auto& [packet, name] : {std::pair(pm4_packet(rig, commands), "PM4 command WRITE_DATA"),
                                     {vendor_packet(rig, abi::VendorFormat{3}), "format 3"}}) {
    RawQueue victim(rig);
    victim.submit(packet);
    const Heard heard = victim.failure();
    EXPECT_EQ(heard.status, QueueStatus::bad_packet);
    ASSERT_EQ(heard.findings.size(), 1U);
    EXPECT_THAT(heard.findings[0].what(), testing::HasSubstr(name));
    EXPECT_EQ(value_of(packet.completion_signal), 1);
  }
}

TEST_F(Packets, ABarrierValuePacketComparesAMaskedSignal) {
  using Condition = abi::SignalCondition;
  for (const auto& [condition, closed, open] : {std::tuple(Condition::equal, 4, 0x105),
                                                {Condition::not_equal, 0x105, 4},
                                                {Condition::less, 5, 0x104},
                                                {Condition::greater_or_equal, 0x104, 5}}) {
    abi::AmdSignal* signal = rig.signal(closed);
    auto packet = vendor_packet(rig, abi::VendorFormat::barrier_value);
    packet.signal = address_of(signal);
    packet.value = 5;
    packet.mask = 0xff;
    packet.condition = condition;
    queue.submit(packet);
    let_it_run();
    EXPECT_EQ(value_of(packet.completion_signal), 1);
    set_signal(signal, open);
    ASSERT_TRUE(completes(packet));
  }
}

TEST_F(Packets, ASignalWithAMailboxInterruptsAndAProfiledOneHasTimes) {
  queue.record().properties = abi::AmdQueue::kProfiling;
  const auto packet = pm4_packet(rig, kInvalidateCaches);
  auto& signal = *pointer_to<abi::AmdSignal>(packet.completion_signal);
  signal.event_mailbox = 1;
  signal.event_id = 42;
  queue.submit(rig.barrier(PacketType::barrier_and, {}), packet);
  ASSERT_TRUE(eventually([&] { return !queue.heard().interrupts.empty(); }));
  EXPECT_THAT(queue.heard().interrupts, ElementsAre(42));
  EXPECT_EQ(signal.value, 0);
  EXPECT_GT(signal.start_time, 0U);
  EXPECT_GE(signal.end_time, signal.start_time);
}

TEST_F(Packets, AWaveCanInterruptTheHostAndWaitForIt) {
  const auto packet = rig.dispatch(rig.kernel("call_host"), words);
  queue.submit(packet);
  ASSERT_TRUE(eventually([&] { return queue.heard().wave_interrupts == 1; }));
  EXPECT_EQ(load_word(&words[1]), 1U);
  store_word(&words[0], 1);
  EXPECT_TRUE(completes(packet));
}

TEST_F(Packets, ADispatchWaitsOnTheRingUntilItsScratchIsReady) {
  const auto packet = rig.dispatch(rig.kernel("through_scratch"), words, 3U);
  queue.allow_scratch(false);
  queue.submit(packet);
  ASSERT_TRUE(eventually([&] { return queue.heard().scratch_requests > 1; }));
  EXPECT_EQ(queue.read_index(), 0U);
  queue.allow_scratch(true);
  EXPECT_TRUE(completes(packet));
}

TEST_F(Packets, RecordsNameTheKernelAndHoldItsArguments) {
  RawQueue recorded(rig, {.record = true});
  recorded.submit(rig.barrier(PacketType::barrier_and, {}));
  recorded.run(rig.dispatch(rig.kernel("put"), words, 9U));
  const auto records = recorded.heard().records;
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(records[0].kernel, "");
  EXPECT_EQ(records[1].index, 1U);
  EXPECT_EQ(records[1].kernel, "put");
  ASSERT_EQ(records[1].kernarg.size(), 12U);
  EXPECT_EQ(load_unaligned<uint32_t>(&records[1].kernarg[8]), 9U);
  EXPECT_LE(records[1].start_time, records[1].end_time);
}

TEST_F(Packets, BadPacketsGetTheStatusesOfFirmware) {
  using Packet = abi::DispatchPacket;
  const uint64_t hungry = rig.load(compile_text(R"(
      extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64))) void k() { asm volatile("" ::: "v255"); })",
                                                ".hip", {.target = "gfx942"}))
                              .kernel("k");
  const std::pair<QueueStatus, std::function<void(Packet&)>> cases[] = {
      {QueueStatus::bad_dimensions, [](Packet& p) { p.setup = 0; }},
      {QueueStatus::bad_lds_size, [](Packet& p) { p.group_segment_size = 65537; }},
      {QueueStatus::bad_code, [](Packet& p) { p.kernel_object = 0; }},
      {QueueStatus::bad_code, [](Packet& p) { p.kernel_object += 4; }},
      {QueueStatus::bad_packet, [](Packet& p) { p.header |= 0xff; }},
      {QueueStatus::bad_packet, [](Packet& p) { p.header = 0, p.setup = 0; }},
      {QueueStatus::bad_packet, [](Packet& p) { p.header |= 3 << abi::kReleaseShift; }},
      {QueueStatus::bad_group_size, [](Packet& p) { p.workgroup[0] = 1025; }},
      {QueueStatus::bad_group_size, [](Packet& p) { p.workgroup[1] = 0; }},
      {QueueStatus::too_many_registers, [=](Packet& p) { p.kernel_object = hungry, p.workgroup[0] = 1024; }},
  };
  for (const auto& [status, spoil] : cases) {
    RawQueue victim(rig);
    const Packet before = rig.dispatch(rig.kernel("nothing")), after = rig.dispatch(rig.kernel("nothing"));
    Packet bad = without_barrier_bit(rig.dispatch(rig.kernel("nothing")));
    spoil(bad);
    victim.submit(before, bad, after);
    EXPECT_EQ(victim.failure().status, status);
    EXPECT_EQ(value_of(before.completion_signal), 0);
    EXPECT_EQ(value_of(bad.completion_signal) + value_of(after.completion_signal), 2);
  }
}

TEST_F(Packets, ASignalThatIsNotMappedIsAMemoryFault) {
  auto packet = rig.dispatch(rig.kernel("nothing"));
  packet.completion_signal = 4096;
  queue.submit(packet);
  EXPECT_EQ(queue.failure().fault, std::pair(uint64_t{4096}, true));
}

TEST_F(Packets, ATrapStopsTheQueueAfterItsFinding) {
  const auto packet = shaped(rig.dispatch(rig.kernel("abort_kernel")), 200, 100);
  queue.submit(packet);
  const Heard heard = queue.failure();
  EXPECT_EQ(heard.status, QueueStatus::trap);
  ASSERT_EQ(heard.findings.size(), 1U);
  EXPECT_EQ(heard.findings[0].number("count"), 200U);
  EXPECT_EQ(value_of(packet.completion_signal), 1);
}

TEST_F(Packets, AnEmptyGridCompletes) { queue.run(shaped(rig.dispatch(rig.kernel("abort_kernel")), 0, 64)); }

TEST(GroupIds, AGridThatWouldRepeatThemIsReported) {
  for (const unsigned axis : {1, 2}) {
    Rig narrow({.processor = "gfx1201"}), wide({.processor = "gfx1100"});
    const auto with_groups = [&](Rig& rig, uint32_t groups) {
      auto packet = rig.dispatch(rig.kernel("nothing"));
      packet.grid[axis] = groups;
      return packet;
    };
    RawQueue(wide).run(with_groups(wide, 65'537));
    RawQueue queue(narrow);
    queue.run(with_groups(narrow, 65'536));
    queue.submit(with_groups(narrow, 65'537));
    const Heard heard = queue.failure();
    EXPECT_EQ(heard.status, QueueStatus::bad_dimensions);
    ASSERT_EQ(heard.findings.size(), 1U);
    EXPECT_EQ(heard.findings[0].code(), Errc::grid_limit);
    EXPECT_THAT(heard.findings[0].what(),
                testing::HasSubstr(axis == 1 ? "65537 groups on axis y" : "65537 groups on axis z"));
  }
}

TEST(RetireOnly, SkipsAnnouncedKernelsAndRunsTheOthers) {
  Rig rig({.retire_only = true});
  RawQueue queue(rig, {.wakes = false});
  uint32_t* word = rig.allocate(1);
  queue.run(rig.dispatch(rig.kernel("put"), word, 1U));
  EXPECT_EQ(*word, 0U);
  const Path code = compile("test/sim/packets.hip", {.target = "gfx942", .version = 4});
  queue.run(rig.dispatch(rig.load(code, false).kernel("put"), word, 2U));
  EXPECT_EQ(*word, 2U);
}

}  // namespace
}  // namespace aqlet::test
