// Usage: aqlet-bench-launch time|time-bridge|count|count-with-hip SAXPY.bundle FUNCTION.bundle
//        aqlet-bench-launch time-triton|count-triton RMS.json
// The `time` modes print the host's cost per launch as JSON. The others, under callgrind, dump the instructions of each
// launcher.
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "aqlet/hip.hpp"
#include "launch_shapes.hpp"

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

// A count is long enough to include the checkpoints that steady launching needs.
constexpr int kLaunches = 256, kCountedLaunches = 2048, kWarmUps = 20, kRounds = 401;

std::vector<Launcher> operator+(std::vector<Launcher> some, const std::vector<Launcher>& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

// In turns, so that whatever else the machine does falls on all of them alike.
Json measure(const std::vector<Launcher>& launchers, bool end_to_end = false) {
  std::vector<std::vector<double>> samples(launchers.size());
  for (int round = -kWarmUps; round < kRounds; ++round) {
    for (size_t i = 0; i < launchers.size(); ++i) {
      const Clock::time_point start = Clock::now();
      launchers[i].submit();
      if (end_to_end) launchers[i].drain();
      const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start;
      if (!end_to_end) launchers[i].drain();
      if (round >= 0) samples[i].push_back(elapsed.count() / launchers[i].launches);
    }
  }
  Json medians;
  for (size_t i = 0; i < launchers.size(); ++i) {
    std::sort(samples[i].begin(), samples[i].end());
    medians[launchers[i].name + (end_to_end ? "_latency_ns" : "_ns")] = std::round(samples[i][kRounds / 2] * 10) / 10;
  }
  return medians;
}

Launcher hip_launcher(HipLoop& hip, int count) {
  return {"hip", count, [&hip, count] { hip.launch(count); }, [&hip] { hip.drain(); }};
}

// What it costs to put work on our own queue in order with a HIP stream, against launching through HIP. The device
// must execute kernels for this, because HIP opens the gate with one.
Json measure_bridge(const std::string& path, HipLoop& hip) {
  constexpr int kSections = 16;
  constexpr Launch kShape{.groups = kGroups, .block = kBlock};
  const hip::Stream stream(hip.stream());
  const Buffer<float> y = stream.device().zeros<float>(kItems);
  const Kernel saxpy = stream.device().load(path).kernel("saxpy");
  Recorder recorder(stream.device());
  recorder.launch(saxpy, kShape, y, y, 2.0F, kItems);
  const Recording one = recorder.finish();

  const auto launches = [&] {
    for (int i = 0; i < kLaunches; ++i) stream.launch(saxpy, kShape, y, y, 2.0F, kItems);
  };
  const auto sections = [&] {
    for (int i = 0; i < kSections; ++i) hip::Stream(hip.stream()).submit(one);
  };
  const auto drain = [&] { stream.wait(); };
  return measure({{"stream_launch", kLaunches, launches, drain}, {"bridge", kSections, sections, drain}});
}

// The caller keeps neither a Stream nor a Kernel.
std::vector<Launcher> function_launchers(HipLoop& hip, const SaxpyArgs& args) {
  const auto ours = [&hip, args] {
    for (int i = 0; i < kLaunches; ++i)
      hip::Stream(hip.stream())
          .launch(HipLoop::function, {.groups = dim3(kGroups), .block = dim3(kBlock)}, args.y, args.x, args.a, args.n);
  };
  const auto drain = [&hip] { hip.drain(); };
  return {{"function", kLaunches, ours, drain},
          {"chevrons", kLaunches, [&hip] { hip.launch_function(kLaunches); }, drain}};
}

int64_t resident_kib() {
  int64_t size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * getpagesize() / 1024;
}

// What 500 samples of every launcher take, after a tenth as many to warm up. Waits do not count, because the virtual
// driver allocates in them.
Json measure_steady_state(const std::vector<Launcher>& launchers) {
  const auto allocations_of = [&](int rounds) {
    uint64_t total = 0;
    for (int round = 0; round < rounds; ++round)
      for (const Launcher& launcher : launchers) {
        const uint64_t before = t_allocations;
        launcher.submit();
        total += t_allocations - before;
        launcher.drain();
      }
    return total;
  };
  allocations_of(50);
  const int64_t resident = resident_kib();
  const uint64_t allocations = allocations_of(500);
  const int64_t growth = resident_kib() - resident;
  return {{"aqlet_allocations", allocations}, {"memory_growth_kib", growth}};
}

Json time_all(const Setup& setup, const File& file, HipLoop& hip) {
  const DeviceInfo& device = setup.device.info();
  Json result = {{"device", device.product},      {"target", device.target.id()},
                 {"simulated", device.simulated}, {"rocr", device.runtime_version},
                 {"hip", hip.version()},          {"code_object_version", file.code_objects()[0].version()}};
  const std::vector<Launcher> direct = direct_launchers(setup), replays = replay_launchers(setup);
  for (size_t pair = 0; pair < direct.size(); pair += 2)
    result.update(measure(std::vector{direct[pair], direct[pair + 1]} +
                          (pair == 0 ? std::vector{hip_launcher(hip, kLaunches)} : std::vector<Launcher>())));
  hip.make_graph();
  result.update(measure(
      replays + std::vector<Launcher>{{"hip_graph", kChain, [&] { hip.launch_graph(); }, [&] { hip.drain(); }}}));
  result.update(measure(function_launchers(hip, setup.args)));
  result.update(measure_steady_state(direct + replays));

  // From the call until the host knows that the kernel has finished. On a simulated GPU that would say nothing.
  if (!device.simulated) {
    const std::vector<Launcher> single = direct_launchers({setup.device, setup.path, 1, setup.args});
    result.update(measure({single[0], single[1], hip_launcher(hip, 1)}, true));
  }
  return result;
}

void count(const Launcher& launcher) {
  constexpr int kCounted = 4;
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

void run(std::string_view mode, const char* path, const char* function) {
  const File file = File::open(path);
  const Device device = Device::open("gpu:0");
  float* const y = HipLoop::allocate(kItems);
  const Setup setup{device, path, mode.starts_with("count") ? kCountedLaunches : kLaunches, {y, y, 2, kItems}};
  if (mode == "time-triton") {
    std::cout << measure(triton_launchers(setup)).dump() << '\n';
  } else if (mode == "count-triton") {
    std::ranges::for_each(triton_launchers(setup), count);
  } else if (mode == "count") {
    count(direct_launchers(setup)[0]);
  } else {
    HipLoop hip(file.code_objects()[0].image(), setup.args);
    std::ifstream bundle(function ? function : "", std::ios::binary);
    hip.register_function({std::istreambuf_iterator<char>(bundle), {}});
    if (mode == "count-with-hip")
      std::ranges::for_each(direct_launchers(setup) + replay_launchers(setup) + function_launchers(hip, setup.args) +
                                std::vector{hip_launcher(hip, kLaunches)},
                            count);
    else
      std::cout << (mode == "time" ? time_all(setup, file, hip) : measure_bridge(path, hip)).dump() << '\n';
  }
}

}  // namespace
}  // namespace aqlet::bench

int main(int count, char** words) try {
  if (count < 3) throw std::runtime_error("usage: aqlet-bench-launch MODE FILE...; `tools/bench launch` runs it");
  aqlet::bench::run(words[1], words[2], words[3]);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
