// The queue: ordering, signals, fences and malformed packets. Most of these write their packets by hand.
#include <bit>
#include <future>
#include <thread>

#include "abi/amd_queue.hpp"
#include "conform/trial.hpp"
#include "testing/testing.hpp"

namespace aqlet::conform {
namespace {

using namespace std::chrono_literals;
using abi::FenceScope;
using abi::PacketType;
using testing::Signal;

constexpr Rule kRing{"Packets run once each and in order, also where the ring wraps", kHsaRuntime};
constexpr Rule kBarrierBit{"A packet with the barrier bit starts only after all earlier ones have completed",
                           kHsaRuntime};
constexpr Rule kBarrierAnd{"A barrier-AND packet holds the queue until all its signals are 0", kHsaRuntime};
constexpr Rule kBarrierOr{"A barrier-OR packet holds the queue until one of its signals is 0", kHsaRuntime};
constexpr Rule kCompletion{"A packet takes exactly 1 from its completion signal, after its work is done and released",
                           kHsaRuntime};
constexpr Rule kFences{"A release and a later acquire make writes visible within the smaller of their scopes",
                       kHsaRuntime};
constexpr Rule kMalformed{"A malformed packet stops its queue with the status for that fault", kRocr};

constexpr Launch kOne{.groups = 1, .block = 1};
// Long enough that a packet which does not wait for this kernel overtakes it.
constexpr uint32_t kNaps = 2000;
// How long a queue that should be held is watched.
constexpr auto kWatch = 30ms;

// A dispatch of slow_store by one work-item, with a word of host memory as its result.
struct HandMade {
  explicit HandMade(Trial& trial, uint32_t naps = 0)
      : kernel(trial.kernel("slow_store")),
        result(trial.device().allocate_host<uint32_t>(1)),
        kernargs(testing::allocate_kernargs(trial.device(), 64)) {
    struct {
      void* out;
      uint32_t naps, value;
    } const arguments{result.data(), naps, kValue};
    result[0] = 0;
    std::memcpy(kernargs.data(), &arguments, sizeof arguments);
    packet.header = abi::make_header(PacketType::dispatch, true, FenceScope::system, FenceScope::system);
    packet.kernel_object = testing::kernel_object(kernel);
    packet.kernarg_address = address_of(kernargs.data());
  }

  uint32_t stored() const { return std::atomic_ref(result[0]).load(); }
  void submit(const Queue& queue) const { testing::submit_packet(queue, std::bit_cast<abi::PacketSlot>(packet)); }

  static constexpr uint32_t kValue = 77;
  const Kernel kernel;
  const HostBuffer<uint32_t> result;
  const Memory kernargs;
  abi::DispatchPacket packet{0, 1, {1, 1, 1}, 0, {1, 1, 1}, 0, 0, 0, 0, 0, 0};
};

void submit_barrier(const Queue& queue, PacketType type, std::span<const Signal> dependencies,
                    uint64_t completion = 0) {
  abi::BarrierPacket packet{
      abi::make_header(type, true, FenceScope::system, FenceScope::system), 0, 0, {}, 0, completion};
  for (size_t i = 0; i < dependencies.size(); ++i) packet.dependencies[i] = dependencies[i].handle();
  testing::submit_packet(queue, std::bit_cast<abi::PacketSlot>(packet));
}

// Each producer's entries must be all there, in its own order.
void expect_ordered_log(Trial& trial, uint32_t producers, uint32_t each) {
  const Queue queue = trial.make_queue({.slots = 64, .kernarg_bytes = 4096});
  const Kernel append = trial.kernel("append");
  const Buffer<uint32_t> log = trial.device().zeros<uint32_t>(2 * producers * each + 1);
  std::vector<std::future<void>> threads;
  for (uint32_t producer = 0; producer < producers; ++producer)
    threads.push_back(std::async(std::launch::async, [&, producer] {
      for (uint32_t i = 0; i < each; ++i) queue.launch(append, kOne, log, producer << 16 | i);
    }));
  for (std::future<void>& thread : threads) thread.get();

  const Words seen = log.download();
  expect_equal("packets that ran", producers * each, seen[0]);
  std::map<uint32_t, uint32_t> next;
  for (const uint32_t entry : std::span(seen).subspan(1, seen[0]))
    expect_equal(fmt::format("the next packet of producer {}", entry >> 16), next[entry >> 16]++, entry & 0xffff);
}

// `held` of the signals are cleared first, which must not be enough, and then one more, which must.
void expect_held(Trial& trial, PacketType type, size_t count, size_t held) {
  const Queue queue = trial.make_queue();
  std::vector<Signal> signals;
  for (size_t i = 0; i < count; ++i) signals.emplace_back(trial.device(), 1);
  const HandMade work(trial);
  submit_barrier(queue, type, signals);
  work.submit(queue);
  for (size_t i = 0; i < held; ++i) signals[i].store(0);
  std::this_thread::sleep_for(kWatch);
  const uint32_t early = work.stored();
  signals.back().store(0);
  queue.wait();
  expect_equal("the result while the barrier should hold", 0, early);
  expect_equal("the result after it", HandMade::kValue, work.stored());
}

void add_ordering(Suite& suite) {
  suite.add({"queue/ring/wraps", kRing, [](Trial& trial) { expect_ordered_log(trial, 1, 700); }});
  suite.add({"queue/ring/several-producers", kRing, [](Trial& trial) { expect_ordered_log(trial, 6, 200); }});
  suite.add({"queue/barrier-bit/orders", kBarrierBit, [](Trial& trial) {
               const Buffer<uint32_t> words = trial.device().zeros<uint32_t>(2);
               trial.launch("slow_store", kOne, {words, kNaps, 5});
               trial.launch("copy_word", kOne, {words.data() + 1, words});
               expect_equal("what the second kernel read", 5, words.download()[1]);
             }});
  suite.add({"queue/barrier-bit/waits-for-all-earlier", kBarrierBit, [](Trial& trial) {
               const Queue queue = trial.make_queue();
               const Buffer<uint32_t> words = trial.device().zeros<uint32_t>(4);
               queue.launch(trial.kernel("slow_store"), kOne, words, kNaps, 5);
               for (int i = 0; i < 50; ++i)
                 queue.launch(trial.kernel("count"), {.groups = 2, .block = 1, .barrier = false}, words.data() + 1);
               queue.launch(trial.kernel("copy_word"), kOne, words.data() + 2, words);
               queue.launch(trial.kernel("copy_word"), kOne, words.data() + 3, words.data() + 1);
               const Words seen = words.download();
               expect_equal("what the slow kernel stored", 5, seen[2]);
               expect_equal("what the overlapping kernels counted", 100, seen[3]);
             }});
  suite.add({"queue/barrier-packet/and-of-one", kBarrierAnd,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_and, 1, 0); }});
  suite.add({"queue/barrier-packet/and-of-five", kBarrierAnd,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_and, 5, 4); }});
  suite.add({"queue/barrier-packet/or-of-three", kBarrierOr,
             [](Trial& trial) { expect_held(trial, PacketType::barrier_or, 3, 0); }});
}

void add_completion(Suite& suite) {
  suite.add({"queue/completion/after-the-work", kCompletion, [](Trial& trial) {
               const Queue queue = trial.make_queue();
               const Signal done(trial.device(), 1);
               HandMade work(trial, kNaps);
               work.packet.completion_signal = done.handle();
               work.submit(queue);
               // A lost signal ends this by the case's time limit.
               while (done.load() > 0) std::this_thread::yield();
               const uint32_t seen = work.stored();
               queue.wait();
               expect_equal("the result when the signal fired", HandMade::kValue, seen);
             }});
  suite.add({"queue/completion/once-for-each-dispatch", kCompletion, [](Trial& trial) {
               const Queue queue = trial.make_queue();
               const Signal done(trial.device(), 100);
               HandMade work(trial);
               work.packet.completion_signal = done.handle();
               work.packet.grid[0] = 9;
               for (int i = 0; i < 7; ++i) work.submit(queue);
               queue.wait();
               expect_equal("the signal", 93, done.load());
             }});
  suite.add({"queue/completion/of-a-barrier", kCompletion, [](Trial& trial) {
               const Queue queue = trial.make_queue();
               const Signal done(trial.device(), 100);
               submit_barrier(queue, PacketType::barrier_and, {}, done.handle());
               queue.wait();
               expect_equal("the signal", 99, done.load());
             }});
}

// One word goes from a writer to a reader, round after round. The reader has the old value in its caches from the
// round before, so a fence that does too little shows.
struct Relay {
  explicit Relay(Trial& trial)
      : first(trial.make_queue()),
        second(trial.make_queue()),
        store(trial.kernel("slow_store")),
        copy(trial.kernel("copy_word")),
        on_device(trial.device().zeros<uint32_t>(1)),
        on_host(trial.device().allocate_host<uint32_t>(2)) {}

  void write(uint32_t* to, uint32_t value, Scope release) const {
    first.launch(store, {.groups = 1, .block = 1, .acquire = Scope::agent, .release = release}, to, 0, value);
  }
  uint32_t read(const Queue& queue, const uint32_t* from, Scope acquire) const {
    queue.launch(copy, {.groups = 1, .block = 1, .acquire = acquire, .release = Scope::system}, on_host.data() + 1,
                 from);
    queue.wait();
    return on_host[1];
  }

  const Queue first, second;
  const Kernel store, copy;
  const Buffer<uint32_t> on_device;
  const HostBuffer<uint32_t> on_host;
};

void add_fences(Suite& suite) {
  const auto add = [&](const char* name, uint32_t (*pass_on)(const Relay&, uint32_t)) {
    const auto body = [pass_on](Trial& trial) {
      const Relay relay(trial);
      for (uint32_t round = 1; round <= 40; ++round)
        expect_equal("the value that arrived", round, pass_on(relay, round));
    };
    suite.add({.name = fmt::format("queue/visibility/{}", name),
               .rule = kFences,
               .run = body,
               .needs_hardware_to_prove = true});
  };
  add("agent/kernel-to-kernel", [](const Relay& relay, uint32_t value) {
    relay.write(relay.on_device.data(), value, Scope::agent);
    return relay.read(relay.first, relay.on_device.data(), Scope::agent);
  });
  add("system/queue-to-queue", [](const Relay& relay, uint32_t value) {
    relay.write(relay.on_device.data(), value, Scope::system);
    relay.second.after(relay.first.mark());
    return relay.read(relay.second, relay.on_device.data(), Scope::system);
  });
  add("system/host-to-kernel", [](const Relay& relay, uint32_t value) {
    relay.on_host[0] = value;
    return relay.read(relay.first, relay.on_host.data(), Scope::system);
  });
  add("system/copy-to-kernel", [](const Relay& relay, uint32_t value) {
    relay.on_device.upload(std::array{value});
    return relay.read(relay.first, relay.on_device.data(), Scope::system);
  });
  // With no release of its own, the kernel's write relies on the barrier packet of the wait.
  add("none/kernel-to-barrier-to-host", [](const Relay& relay, uint32_t value) {
    relay.write(relay.on_device.data(), value, Scope::none);
    return relay.on_device.download()[0];
  });
}

void add_malformed(Suite& suite) {
  using Status = abi::QueueStatus;
  const auto add = [&](const char* name, Status status, void (*spoil)(abi::DispatchPacket&, const DeviceInfo&)) {
    const auto body = [status, spoil](Trial& trial) {
      const Queue queue = trial.make_queue();
      HandMade work(trial);
      spoil(work.packet, trial.device().info());
      work.submit(queue);
      uint64_t actual = 0;
      try {
        queue.wait();
      } catch (const Error& error) {
        if (!error.number("status")) throw;
        actual = *error.number("status");
      }
      expect_equal("the queue's status", static_cast<uint32_t>(status), actual);
      expect_equal("the kernel's result", 0, work.stored());
    };
    suite.add({.name = fmt::format("malformed/{}", name), .rule = kMalformed, .run = body, .hazardous = true});
  };
  add("no-dimensions", Status::bad_dimensions,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.setup = 0; });
  add("too-much-lds", Status::bad_lds_size,
      [](abi::DispatchPacket& packet, const DeviceInfo& device) { packet.group_segment_size = 2 * device.max_lds; });
  add("null-kernel", Status::bad_code,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.kernel_object = 0; });
  add("unknown-type", Status::bad_packet,
      [](abi::DispatchPacket& packet, const DeviceInfo&) { packet.header |= 0xff; });
  add("group-too-large", Status::bad_group_size,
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
