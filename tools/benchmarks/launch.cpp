// Usage: aqlet-bench-launch time|time-bridge|count|count-with-hip SAXPY.bundle
// The first two print the host's cost per launch as JSON. `count`, under callgrind, dumps the instructions of each
// launcher.
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>

#include "aqlet/aqlet.hpp"
#include "aqlet/hip.hpp"
#include "launch_peers.hpp"

namespace {
thread_local uint64_t t_allocations = 0;
}

[[gnu::visibility("default")]] void* operator new(size_t size) {
  ++t_allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::visibility("default"), gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::visibility("default"), gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace aqlet::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

constexpr int kLaunches = 256, kChain = 1000, kWarmUps = 20, kRounds = 401;

// `submit` enqueues `launches` kernels and is timed. `drain` waits for them and is not.
struct Launcher {
  std::string name;
  int launches;
  std::function<void()> submit, drain;
  std::vector<double> samples = {};
};

// Where the compiler cannot fold the launch's values into the call.
struct Work {
  Queue queue;
  Kernel kernel;
  SaxpyArgs args;
  uint32_t groups = kGroups, block = kBlock;

  [[gnu::noinline]] void launch(int count) const {
    for (int i = 0; i < count; ++i)
      queue.launch(kernel, {.groups = groups, .block = block}, args.y, args.x, args.a, args.n);
  }
  template <class Target>
  void launch_on(Target&& target, int count) const {
    for (int i = 0; i < count; ++i)
      target.launch(kernel, {.groups = groups, .block = block}, args.y, args.x, args.a, args.n);
  }
  // Every launch has one patched argument.
  Recording record(const Device& device, int count) const {
    Recorder recorder(device);
    const Parameter n = recorder.parameter("n", args.n);
    for (int i = 0; i < count; ++i)
      recorder.launch(kernel, {.groups = groups, .block = block}, args.y, args.x, args.a, n);
    return recorder.finish();
  }
};

Work make_work(const Device& device, const File& file, const Buffer<float>& y) {
  return {device.queue(), device.load(file).kernel("saxpy"), {y.data(), y.data(), 2, kItems}};
}

// In turns, so that whatever else the machine does falls on all of them alike.
Json measure(std::vector<Launcher> launchers, bool end_to_end = false) {
  for (int round = -kWarmUps; round < kRounds; ++round) {
    for (Launcher& launcher : launchers) {
      const Clock::time_point start = Clock::now();
      launcher.submit();
      if (end_to_end) launcher.drain();
      const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
      if (!end_to_end) launcher.drain();
      if (round >= 0) launcher.samples.push_back(elapsed.count() / launcher.launches);
    }
  }
  Json medians;
  for (Launcher& launcher : launchers) {
    std::sort(launcher.samples.begin(), launcher.samples.end());
    medians[launcher.name] = std::round(launcher.samples[kRounds / 2] * 10) / 10;
  }
  return medians;
}

// What it costs to put work on our own queue in order with a HIP stream, against launching through HIP. The device
// must execute kernels for this, because HIP opens the gate with one.
Json measure_bridge(const File& file, HipLoop& hip) {
  constexpr int kSections = 16;
  const hip::Stream stream(hip.stream());
  const Buffer<float> y = stream.device().zeros<float>(kItems);
  const Work work = make_work(stream.device(), file, y);
  const Recording one = work.record(stream.device(), 1);
  const auto drain = [&] { stream.wait(); };
  const auto sections = [&] {
    for (int i = 0; i < kSections; ++i) stream.submit(one);
  };
  return measure({{"stream_launch_ns", kLaunches, [&] { work.launch_on(stream, kLaunches); }, drain},
                  {"bridge_ns", kSections, sections, drain}});
}

int64_t resident_kib() {
  int64_t size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * getpagesize() / 1024;
}

// What a million launches and ten thousand replays take, after a tenth as many to warm up. Waits do not
// count, because the virtual driver allocates in them.
Json measure_steady_state(const Work& work, const Recording& chain) {
  const Parameter n = chain.parameter("n");
  const auto allocations_of = [&](int rounds) {
    uint64_t total = 0;
    for (int round = 0; round < rounds; ++round) {
      const uint64_t before = t_allocations;
      work.launch(200);
      for (int i = 0; i < 2; ++i) work.queue.submit(chain, {{n, i}});
      total += t_allocations - before;
      work.queue.wait();
    }
    return total;
  };
  allocations_of(500);
  const int64_t resident = resident_kib();
  const uint64_t allocations = allocations_of(5000);
  const int64_t growth = resident_kib() - resident;
  return {{"aqlet_allocations", allocations}, {"memory_growth_kib", growth}};
}

Json time_all(const Device& device, const File& file, const Work& work, RawLoop& raw, HipLoop& hip) {
  const Recording chain = work.record(device, kChain);
  const Parameter n = chain.parameter("n");
  const auto wait = [&] { work.queue.wait(); };
  const auto raw_drain = [&] { raw.drain(); };
  const auto hip_drain = [&] { hip.drain(); };

  Json result = {{"device", device.info().product},
                 {"target", device.info().target.id()},
                 {"simulated", device.info().simulated},
                 {"rocr", device.info().runtime_version},
                 {"hip", hip.version()},
                 {"code_object_version", file.code_objects()[0].version()}};
  result.update(measure({{"aqlet_ns", kLaunches, [&] { work.launch(kLaunches); }, wait},
                         {"raw_ns", kLaunches, [&] { raw.launch(kLaunches); }, raw_drain},
                         {"hip_ns", kLaunches, [&] { hip.launch(kLaunches); }, hip_drain},
                         {"batch_ns", kLaunches, [&] { work.launch_on(work.queue.batch(), kLaunches); }, wait}}));
  result.update(measure({{"replay_ns", kChain, [&] { work.queue.submit(chain, {{n, work.args.n}}); }, wait},
                         {"hip_graph_ns", kChain, [&] { hip.launch_graph(); }, hip_drain}}));
  result.update(measure_steady_state(work, chain));

  // From the call until the host knows that the kernel has finished. On a simulated GPU that would say nothing.
  if (!device.info().simulated)
    result.update(measure({{"aqlet_latency_ns", 1, [&] { work.launch(1); }, wait},
                           {"raw_latency_ns", 1, [&] { raw.launch(1); }, raw_drain},
                           {"hip_latency_ns", 1, [&] { hip.launch(1); }, hip_drain}},
                          true));
  return result;
}

void count(const Launcher& launcher) {
  constexpr int kCounted = 8;
  for (int round = -2; round < kCounted; ++round) {
    if (round == 0) {
      CALLGRIND_START_INSTRUMENTATION;
      CALLGRIND_ZERO_STATS;
    }
    CALLGRIND_TOGGLE_COLLECT;
    launcher.submit();
    CALLGRIND_TOGGLE_COLLECT;
    launcher.drain();
  }
  const std::string label = launcher.name + "/" + std::to_string(kCounted * launcher.launches);
  CALLGRIND_DUMP_STATS_AT(label.c_str());
  CALLGRIND_STOP_INSTRUMENTATION;
}

void run(std::string_view mode, const char* path) {
  const File file = File::open(path);
  const std::span<const std::byte> image = file.code_objects()[0].image();
  const Device device = Device::open("gpu:0");
  const Buffer<float> y = device.zeros<float>(kItems);
  const Work work = make_work(device, file, y);
  RawLoop raw(image, work.args);
  if (mode == "time-bridge") {
    HipLoop hip(image, work.args);
    std::cout << measure_bridge(file, hip).dump() << '\n';
    return;
  }
  if (mode == "time") {
    HipLoop hip(image, work.args);
    std::ifstream bundle(path, std::ios::binary);
    hip.make_graph({std::istreambuf_iterator<char>(bundle), {}}, kChain);
    std::cout << time_all(device, file, work, raw, hip).dump() << '\n';
    return;
  }
  // Long enough to include the checkpoints that steady launching needs.
  count({"aqlet", 2048, [&] { work.launch(2048); }, [&] { work.queue.wait(); }});
  count({"raw", 2048, [&] { raw.launch(2048); }, [&] { raw.drain(); }});
  if (mode != "count-with-hip") return;
  HipLoop hip(image, work.args);
  count({"hip", kLaunches, [&] { hip.launch(kLaunches); }, [&] { hip.drain(); }});
}

}  // namespace
}  // namespace aqlet::bench

int main(int count, char** words) try {
  if (count != 3)
    throw std::runtime_error("usage: aqlet-bench-launch time|time-bridge|count|count-with-hip SAXPY.bundle");
  aqlet::bench::run(words[1], words[2]);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
