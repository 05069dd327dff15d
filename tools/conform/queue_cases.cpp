// The queue: ordering, signals, fences and malformed packets. Most of these write their packets by hand.
#include <future>
#include <thread>

#include "abi/amd_queue.hpp"
#include "conform/hand_made.hpp"
#include "conform/packet_log.hpp"

namespace aqlet::conform {
namespace {

using namespace std::chrono_literals;
using abi::PacketType;
using testing::Signal;

constexpr std::string_view kIgnoredDependency = "a barrier packet does not wait for its dep_signal";
constexpr Rule kRing{"Packets run once each and in order, also where the ring wraps", kHsaRuntime,
                     "the packet processor loses its place in the ring"};
constexpr Rule kBarrierBit{"A packet with the barrier bit starts only after all earlier ones have completed",
                           kHsaRuntime, kIgnoredBarrierBit};
constexpr Rule kBarrierAnd{"A barrier-AND packet holds the queue until all its signals are 0", kHsaRuntime,
                           kIgnoredDependency};
constexpr Rule kBarrierOr{"A barrier-OR packet holds the queue until one of its signals is 0", kHsaRuntime,
                          kIgnoredDependency};
constexpr Rule kCompletion{"A packet takes exactly 1 from its completion signal, after its work is done and released",
                           kHsaRuntime, "the completion_signal falls too early, or by the wrong amount"};
constexpr Rule kFences{"A release and a later acquire make writes visible within the smaller of their scopes",
                       kHsaRuntime, "a fence does not write back or invalidate a cache"};
constexpr Rule kMalformed{"A malformed packet stops its queue with the status for that fault", kRocr,
                          "the packet processor does not check a field"};

constexpr Launch kOneItem{.groups = 1, .block = 1};
// Long enough that a packet which does not wait for this kernel overtakes it.
constexpr uint32_t kNaps = 2000;
// How long a queue that should be held is watched.
constexpr auto kWatch = 30ms;

void expect_ordered_log(Trial& trial, uint32_t producers, uint32_t each) {
  const Queue queue = trial.make_queue({.slots = 64, .kernarg_bytes = 4096});
  PacketLog log(trial, producers, each);
  if (producers == 1) {
    for (uint32_t i = 0; i < each; ++i) log.launched(trial.launch(queue, "append", kOneItem, log.args(0, i)));
  } else {
    // The journal would make the threads take turns.
    const Kernel append = trial.kernel("append");
    trial.journal().enter("submitting packets from several threads");
    std::vector<std::future<void>> threads;
    for (uint32_t producer = 0; producer < producers; ++producer)
      threads.push_back(std::async(std::launch::async, [&, producer] {
        for (uint32_t i = 0; i < each; ++i) queue.launch(append, kOneItem, log.args(producer, i));
      }));
    for (std::future<void>& thread : threads) thread.get();
  }
  log.expect_each_once();
  log.expect_in_order();
}

// `held` of the signals are cleared first, which must not be enough, and then one more, which must.
void expect_held(Trial& trial, PacketType type, size_t count, size_t held) {
  const Queue queue = trial.make_queue();
  std::vector<Signal> signals;
  for (size_t i = 0; i < count; ++i) signals.emplace_back(trial.device(), 1);
  const HandMade work(trial);
  const PacketId barrier = submit_barrier(trial, queue, type, signals);
  work.submit(queue);
  for (size_t i = 0; i < held; ++i) signals[i].store(0);
  std::this_thread::sleep_for(kWatch);
  const std::string field = fmt::format("dep_signal[{}]", count - 1);
  if (work.stored() != kPoison)
    throw Failure{.message = field + " is still 1",
                  .packet = barrier,
                  .field = field,
                  .expected = "the barrier to hold",
                  .actual = fmt::format("packet {} behind it ran", barrier.index + 1)};
  signals.back().store(0);
  work.expect_stored();
}

Failure overtaking(PacketId reader, std::string_view what) {
  return {.message = fmt::format("with header.barrier set, what it read of {}", what),
          .packet = reader,
          .field = "header.barrier",
          .hint = "it started before that had finished"};
}

void expect_barrier_bit(Trial& trial) {
  const Output out = trial.output(2);
  const PacketId writer = trial.launch("slow_store", kOneItem, {out.at(0), kNaps, 5});
  const PacketId reader = trial.launch("copy_word", kOneItem, {out.at(1), out.at(0)});
  expect_equal(overtaking(reader, fmt::format("the store of packet {}", writer.index)), 5, trial.read(out)[1]);
}

void expect_all_earlier(Trial& trial) {
  const Queue queue = trial.make_queue();
  const Output out = trial.output(4);
  trial.launch(queue, "slow_store", kOneItem, {out.at(0), kNaps, 5});
  for (int i = 0; i < 50; ++i) trial.launch(queue, "count", {.groups = 2, .block = 1, .barrier = false}, {out.at(1)});
  const PacketId first = trial.launch(queue, "copy_word", kOneItem, {out.at(2), out.at(0)});
  const PacketId second = trial.launch(queue, "copy_word", kOneItem, {out.at(3), out.at(1)});
  const Words seen = trial.read(out);
  expect_equal(overtaking(first, "the store of packet 0"), 5, seen[2]);
  expect_equal(overtaking(second, "the count of the overlapping packets"), 100, seen[3] - kPoison);
}

void add_ordering(Suite& suite) {
  suite.add({"queue/ring/wraps", kRing, [](Trial& trial) { expect_ordered_log(trial, 1, 700); }});
  suite.add({"queue/ring/several-producers", kRing, [](Trial& trial) { expect_ordered_log(trial, 6, 200); }});
  suite.add({"queue/barrier-bit/orders", kBarrierBit, expect_barrier_bit});
  suite.add({"queue/barrier-bit/waits-for-all-earlier", kBarrierBit, expect_all_earlier});
  suite.add({"queue/barrier-packet/and-of-one", kBarrierAnd,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_and, 1, 0); }});
  suite.add({"queue/barrier-packet/and-of-five", kBarrierAnd,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_and, 5, 4); }});
  suite.add({"queue/barrier-packet/or-of-three", kBarrierOr,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_or, 3, 0); }});
}

Failure signal_after(std::string_view what) {
  return {.message = fmt::format("the completion_signal, which started at 100, after {}", what),
          .field = "completion_signal"};
}

void expect_signal_after_work(Trial& trial) {
  const Queue queue = trial.make_queue();
  const Signal done(trial.device(), 1);
  HandMade work(trial, kNaps);
  work.packet.completion_signal = done.handle();
  work.submit(queue);
  await_fall(trial, done, 1);
  const uint32_t seen = work.stored();
  work.expect_stored();
  expect_equal({.message = "the kernel's result when its completion_signal fell",
                .field = "completion_signal",
                .hint = "the result arrived later"},
               HandMade::kValue, seen);
}

// One dispatch, and then six at once.
void expect_one_fall_each(Trial& trial) {
  const Queue queue = trial.make_queue();
  const Signal done(trial.device(), 100);
  HandMade work(trial);
  work.packet.completion_signal = done.handle();
  work.packet.grid[0] = 9;
  work.submit(queue);
  work.expect_stored();
  expect_equal(signal_after("one dispatch"), 99, done.load());
  for (int i = 0; i < 6; ++i) work.submit(queue);
  trial.wait(queue);
  expect_equal(signal_after("seven dispatches"), 93, done.load());
}

void expect_barrier_signal(Trial& trial) {
  const Queue queue = trial.make_queue();
  const Signal done(trial.device(), 100);
  submit_barrier(trial, queue, PacketType::barrier_and, {}, done.handle());
  trial.wait(queue);
  expect_equal(signal_after("a barrier packet"), 99, done.load());
}

void add_completion(Suite& suite) {
  suite.add({"queue/completion/after-the-work", kCompletion, expect_signal_after_work});
  suite.add({"queue/completion/once-for-each-dispatch", kCompletion, expect_one_fall_each});
  suite.add({.name = "queue/completion/of-a-barrier",
             .rule = kCompletion,
             .run = expect_barrier_signal,
             .unit = "",
             .tests = Tests::packets});
}

// One word goes from a writer to a reader, round after round. The reader has the old value in its caches from the
// round before, so a fence that does too little shows.
struct Relay {
  explicit Relay(Trial& owner)
      : trial(owner),
        first(trial.make_queue()),
        second(trial.make_queue()),
        on_device(trial.output(1)),
        on_host(trial.host_output(1)),
        result(trial.host_output(1)) {}

  void write(uint32_t value, Scope release) const {
    trial.launch(first, "slow_store", {.groups = 1, .block = 1, .acquire = Scope::agent, .release = release},
                 {on_device.at(0), 0, value});
  }
  uint32_t read(const Queue& queue, const Output& from, Scope acquire) const {
    trial.launch(queue, "copy_word", {.groups = 1, .block = 1, .acquire = acquire, .release = Scope::system},
                 {result.at(0), from.at(0)});
    return trial.read(result)[0];
  }

  Trial& trial;
  const Queue first, second;
  const Output on_device, on_host, result;
};

void add_fences(Suite& suite) {
  constexpr const char *kAcquire = "header.acquire_fence_scope", *kRelease = "header.release_fence_scope";
  const auto add = [&](const char* name, const char* field, uint32_t (*pass_on)(const Relay&, uint32_t)) {
    const auto body = [field, pass_on](Trial& trial) {
      const Relay relay(trial);
      for (uint32_t round = 1; round <= 40; ++round)
        expect_equal({.message = fmt::format("the value that passed the header's fence scopes in round {}", round),
                      .field = field},
                     round, pass_on(relay, round));
    };
    suite.add({.name = fmt::format("queue/visibility/{}", name),
               .rule = kFences,
               .run = body,
               .needs_hardware_to_prove = true});
  };
  add("agent/kernel-to-kernel", kAcquire, [](const Relay& relay, uint32_t value) {
    relay.write(value, Scope::agent);
    return relay.read(relay.first, relay.on_device, Scope::agent);
  });
  add("system/queue-to-queue", kAcquire, [](const Relay& relay, uint32_t value) {
    relay.write(value, Scope::system);
    relay.second.after(relay.first.mark());
    return relay.read(relay.second, relay.on_device, Scope::system);
  });
  add("system/host-to-kernel", kAcquire, [](const Relay& relay, uint32_t value) {
    *relay.on_host.at(0) = value;
    return relay.read(relay.first, relay.on_host, Scope::system);
  });
  add("system/copy-to-kernel", kAcquire, [](const Relay& relay, uint32_t value) {
    relay.on_device.buffer.upload(std::array{value});
    return relay.read(relay.first, relay.on_device, Scope::system);
  });
  // With no release of its own, the kernel's write relies on the barrier packet of the wait.
  add("none/kernel-to-barrier-to-host", kRelease, [](const Relay& relay, uint32_t value) {
    relay.write(value, Scope::none);
    return relay.trial.read(relay.on_device)[0];
  });
}

using Spoil = void (*)(abi::DispatchPacket&, const DeviceInfo&);

// The sound packet runs first, so that the refusal is known to be for the one field.
void expect_refused(Trial& trial, const char* field, abi::QueueStatus status, Spoil spoil) {
  const Queue queue = trial.make_queue();
  const HandMade sound(trial);
  sound.submit(queue);
  sound.expect_stored();

  HandMade work(trial);
  spoil(work.packet, trial.device().info());
  work.submit(queue);
  uint64_t actual = 0;
  try {
    trial.wait(queue);
  } catch (const Error& error) {
    if (!error.number("status")) throw;
    actual = *error.number("status");
  }
  expect_equal({.message = fmt::format("the queue's status for a bad {}", field), .field = field},
               static_cast<uint32_t>(status), actual);
  expect_that(work.stored() == kPoison,
              {.message = fmt::format("the result of a packet with a bad {}", field), .field = field}, "none",
              work.stored());
}

void add_malformed(Suite& suite) {
  using Status = abi::QueueStatus;
  const auto add = [&](const char* name, const char* field, Status status, Spoil spoil) {
    suite.add({.name = fmt::format("malformed/{}", name),
               .rule = kMalformed,
               .run = [=](Trial& trial) { expect_refused(trial, field, status, spoil); },
               .hazardous = true});
  };
  add("no-dimensions", "setup", Status::bad_dimensions,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.setup = 0; });
  add("too-much-lds", "group_segment_size", Status::bad_lds_size,
      [](abi::DispatchPacket& packet, const DeviceInfo& device) { packet.group_segment_size = 2 * device.max_lds; });
  add("null-kernel", "kernel_object", Status::bad_code,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.kernel_object = 0; });
  add("unknown-type", "header.type", Status::bad_packet,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.header |= 0xff; });
  add("group-too-large", "workgroup_size_x", Status::bad_group_size,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.grid[0] = packet.workgroup[0] = 2048; });
}

}  // namespace

void add_queue_cases(Suite& suite) {
  add_ordering(suite);
  add_completion(suite);
  add_fences(suite);
  add_malformed(suite);
}

}  // namespace aqlet::conform
