// Each planted fault changes what one small scenario sees.
#include <map>

#include "rig.hpp"

namespace aqlet::test {
namespace {

struct Scene {
  explicit Scene(const std::string& fault) : rig({.checks = Checks::none, .threads = 1, .fault = fault}) {}

  uint64_t own_kernel(const std::string& body, const Words& flags = {}) {
    const std::string text =
        "extern \"C\" __attribute__((global)) void k(unsigned* out, unsigned value) {" + body + "}";
    return rig.load(compile_text(text, ".hip", {.target = "gfx942", .flags = flags})).kernel("k");
  }
  abi::DispatchPacket with_lds(uint32_t groups, uint32_t bytes) {
    auto packet = shaped(rig.dispatch(rig.kernel("through_lds"), out), groups * 64, 64);
    packet.group_segment_size = bytes;
    return packet;
  }
  // Runs the packets, and then one that shows that they are done.
  template <class... Packets>
  void run_together(const Packets&... packets) {
    queue.handle().suspend(true);
    queue.submit(packets...);
    queue.handle().suspend(false);
    const auto last = rig.barrier(abi::PacketType::barrier_and, {});
    queue.submit(last);
    EXPECT_TRUE(eventually([&] { return value_of(last.completion_signal) == 0 || queue.heard().status; }));
  }
  uint32_t word_after(const abi::DispatchPacket& packet, size_t index = 0) {
    run_together(packet);
    return out[index];
  }
  // What a kernel reads of a word that it has read before, once `change` has made it 7.
  uint32_t word_read_again(const std::function<void()>& change) {
    run_together(rig.dispatch(rig.kernel("copy"), out, out + 1));
    change();
    return word_after(rig.dispatch(rig.kernel("copy"), out, out + 1));
  }

  Rig rig;
  RawQueue queue{rig, {.slots = 4}};
  uint32_t* out = rig.allocate(128);
};

struct Scenario {
  int64_t sound, faulty;
  int64_t (*observe)(Scene& scene);
};

struct Large {
  uint32_t words[100];
};

const std::map<std::string, Scenario> kScenarios = {
    {"dropped-dynamic-lds", {1, 0, [](Scene& s) -> int64_t { return s.word_after(s.with_lds(1, 256)); }}},
    {"lds-shared-between-groups", {1, 65, [](Scene& s) -> int64_t { return s.word_after(s.with_lds(2, 256)); }}},
    {"unchecked-lds-limit", {0, 1, [](Scene& s) -> int64_t { return s.word_after(s.with_lds(1, 65537)); }}},
    {"stale-kernarg",
     {2, 1,
      [](Scene& s) -> int64_t {
        s.run_together(s.rig.dispatch(s.rig.kernel("put"), s.out, 1U));
        return s.word_after(s.rig.dispatch(s.rig.kernel("put"), s.out, 2U));
      }}},
    {"truncated-kernarg",
     {9, 0,
      [](Scene& s) -> int64_t {
        Large large{};
        s.out[0] = large.words[99] = 9;
        return s.word_after(s.rig.dispatch(s.rig.kernel("last_word"), s.out, large));
      }}},
    {"shifted-hidden-argument",
     {22, 11,
      [](Scene& s) -> int64_t {
        const uint64_t kernel = s.own_kernel("*out = ((unsigned*)__builtin_amdgcn_implicitarg_ptr())[1];");
        return s.word_after(s.rig.dispatch(kernel, s.out, uint64_t{0}, 11U, 22U));
      }}},
    {"skipped-kernarg-preload",
     {0, 1,
      [](Scene& s) -> int64_t {
        const uint64_t kernel = s.own_kernel("*out = value;", {"-mllvm", "-amdgpu-kernarg-preload-count=2"});
        const auto packet = s.rig.dispatch(kernel, s.out, 5U);
        s.queue.submit(packet);
        EXPECT_TRUE(eventually([&] { return value_of(packet.completion_signal) == 0 || s.queue.heard().fault; }));
        return s.out[0] != 5;
      }}},
    {"ignored-barrier-bit",
     {12, 21,
      [](Scene& s) -> int64_t {
        const uint64_t append = s.rig.kernel("append");
        s.run_together(s.rig.dispatch(append, s.out, 1U), s.rig.dispatch(append, s.out, 2U));
        return s.out[0];
      }}},
    {"ignored-acquire-fence",
     {7, 0,
      [](Scene& s) -> int64_t {
        return s.word_read_again([&] { s.run_together(s.rig.dispatch(s.rig.kernel("put"), s.out + 1, 7U)); });
      }}},
    {"narrowed-acquire-fence", {7, 0, [](Scene& s) -> int64_t { return s.word_read_again([&] { s.out[1] = 7; }); }}},
    {"ignored-barrier-release",
     {7, 0,
      [](Scene& s) -> int64_t {
        auto packet = s.rig.dispatch(s.rig.kernel("put"), s.out, 7U);
        packet.header &= ~(3U << abi::kReleaseShift);
        return s.word_after(packet);
      }}},
    {"early-completion-signal",
     {1, 0,
      [](Scene& s) -> int64_t {
        const auto packet = s.rig.dispatch(s.rig.kernel("wait_for"), s.out);
        s.queue.submit(packet);
        EXPECT_TRUE(eventually([&] { return load_word(&s.out[1]) != 0; }));
        return value_of(packet.completion_signal);
      }}},
    {"repeated-completion-signal",
     {0, -1,
      [](Scene& s) -> int64_t {
        const auto packet = s.rig.dispatch(s.rig.kernel("nothing"));
        s.run_together(packet);
        return value_of(packet.completion_signal);
      }}},
    {"ignored-barrier-dependency",
     {1, 0,
      [](Scene& s) -> int64_t {
        const auto barrier = s.rig.barrier(abi::PacketType::barrier_and, {s.rig.signal()});
        s.queue.submit(barrier);
        // One thread serves the queues in turn, so by the second of these it has seen the barrier.
        RawQueue other(s.rig);
        for (int i = 0; i < 2; ++i) other.run(s.rig.dispatch(s.rig.kernel("nothing")));
        return value_of(barrier.completion_signal);
      }}},
    {"dropped-partial-groups",
     {100, 64,
      [](Scene& s) -> int64_t { return s.word_after(shaped(s.rig.dispatch(s.rig.kernel("count"), s.out), 100, 64)); }}},
    {"swapped-group-ids",
     {1, 0,
      [](Scene& s) -> int64_t {
        return s.word_after(shaped(s.rig.dispatch(s.rig.kernel("group_ids"), s.out), 2, 1), 1);
      }}},
    {"scratch-shared-between-waves",
     {1, 65,
      [](Scene& s) -> int64_t {
        return s.word_after(shaped(s.rig.dispatch(s.rig.kernel("through_scratch"), s.out, 3U), 128, 128), 1);
      }}},
    {"skipped-packet-at-ring-wrap",
     {6, 5,
      [](Scene& s) -> int64_t {
        for (int i = 0; i < 6; ++i) s.queue.run(s.rig.dispatch(s.rig.kernel("count"), s.out));
        return s.out[0];
      }}},
};

TEST(Faults, EachOneDoesWhatItsNameSays) {
  const std::vector<std::string> faults = Rig().machine().faults();
  EXPECT_EQ(faults.size(), kScenarios.size());
  for (const std::string& fault : faults) {
    SCOPED_TRACE(fault);
    const Scenario& scenario = kScenarios.at(fault);
    Scene sound(""), faulty(fault);
    EXPECT_EQ(scenario.observe(sound), scenario.sound);
    EXPECT_EQ(scenario.observe(faulty), scenario.faulty);
  }
}

TEST(Faults, AResetAtOneKernelReachesEveryQueueOnce) {
  Rig rig({.fault = "reset-at:put"});
  RawQueue culprit(rig), busy(rig), idle(rig);
  uint32_t* const words = rig.allocate(2);
  const auto held = rig.dispatch(rig.kernel("wait_for"), words);
  const auto before = rig.dispatch(rig.kernel("nothing")), fatal = rig.dispatch(rig.kernel("put"), words, 1U);
  busy.submit(held);
  culprit.submit(before, fatal);
  for (RawQueue* const queue : {&culprit, &busy, &idle}) ASSERT_TRUE(eventually([&] { return queue->heard().resets; }));
  let_it_run();
  EXPECT_EQ(culprit.heard().resets + busy.heard().resets + idle.heard().resets, 3);
  EXPECT_EQ(value_of(before.completion_signal), 0);
  EXPECT_EQ(value_of(held.completion_signal) + value_of(fatal.completion_signal), 2);
  EXPECT_EQ(words[0], 0);
}

}  // namespace
}  // namespace aqlet::test
