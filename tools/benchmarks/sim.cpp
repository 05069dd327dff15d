// Times a tiled matrix multiply on the software GPU, and the same source on PoCL and Oclgrind. It also times a product
// of halves on matrix instructions, beside a tuned loop on the host. Every result is checked.
//
//   aqlet-bench-sim CODE_OBJECT SOURCE GEMM_CODE_OBJECT
//
// Oclgrind and the memory figures need a process of their own, for which the program starts itself with a fourth word.
// With `gemm` as that word, it times only the product of halves.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "aqlet/aqlet.hpp"
#include "harness/process.hpp"
#include "load.hpp"
#include "sim_gemm.hpp"
#include "sim_opencl.hpp"

namespace aqlet::bench {
namespace {

using Json = nlohmann::ordered_json;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used

constexpr uint32_t kSide = 256, kOclgrindSide = 64, kLargeSide = 1024;
constexpr int kRounds = 31;

class SimMultiply {
 public:
  SimMultiply(const File& file, const DeviceOptions& options, const Matrices& matrices)
      : n_(matrices.n),
        device_(Device::open("sim:" + file.code_objects().front().target().processor, options)),
        kernel_(device_.load(file).kernel("mm")),
        a_(device_.upload(matrices.a)),
        b_(device_.upload(matrices.b)),
        result_(device_.zeros<float>(matrices.a.size())) {}

  void run() const {
    queue_.launch(kernel_, {.items = {n_, n_}, .block = {kTile, kTile}}, a_, b_, result_, n_);
    queue_.wait();
  }
  std::vector<float> result() const { return result_.download(); }

 private:
  uint32_t n_;
  Device device_;
  Kernel kernel_;
  Buffer<float> a_, b_, result_;
  Queue queue_ = device_.queue();
};

double milliseconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Takes turns among the engines, so that whatever else the machine does slows them all alike.
class Race {
 public:
  // The first run, which compiles or decodes, is only checked.
  template <class Engine>
  void enter(const std::string& name, const Engine& engine, const auto& matrices) {
    engine.run();
    if (engine.result() != matrices.product) throw std::runtime_error(name + ": the product is wrong");
    runners_.emplace_back(name, [&engine] { engine.run(); });
  }

  Json medians(int rounds) const {
    std::map<std::string, std::vector<double>> times;
    for (int round = 0; round < rounds; ++round)
      for (const auto& [name, run] : runners_) times[name].push_back(milliseconds_for(run));
    Json result;
    for (const auto& [name, run] : runners_) {
      std::vector<double>& samples = times[name];
      std::sort(samples.begin(), samples.end());
      result[name] = std::round(samples[samples.size() / 2] * 1000) / 1000;
    }
    return result;
  }

 private:
  std::vector<std::pair<std::string, std::function<void()>>> runners_;
};

Json time_oclgrind(const std::string& source) {
  const Matrices matrices(kOclgrindSide);
  const OpenClMultiply oclgrind("Oclgrind", source, matrices);
  Race race;
  race.enter("ms", oclgrind, matrices);
  return race.medians(1)["ms"];
}

Json time_gemm(const File& file) {
  const HalfMatrices matrices;
  const NativeGemm native(matrices);
  const SimGemm sim(file, {.checks = Checks::bounds, .threads = 1}, matrices),
      checked(file, {.checks = Checks::all, .threads = 1}, matrices);
  Race race;
  race.enter("gemm_native_ms", native, matrices);
  race.enter("gemm_sim_ms", sim, matrices);
  race.enter("gemm_sim_checked_ms", checked, matrices);
  return race.medians(kRounds);
}

// What running the kernel adds to the peak, once the matrices are in place.
Json measure_memory(const File& file, uint32_t side) {
  const Matrices matrices(side);
  const SimMultiply sim(file, {.checks = Checks::all, .threads = 1}, matrices);
  const double before = peak_mebibytes();
  sim.run();
  return std::round((peak_mebibytes() - before) * 10) / 10;
}

Json compare(const File& file, const std::string& source, const test::Words& self) {
  setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
  const Matrices matrices(kSide), small(kOclgrindSide);
  const OpenClMultiply pocl("Portable Computing Language", source, matrices);
  if (pocl.threads() != 1) throw std::runtime_error("PoCL does not keep to one thread");
  const DeviceOptions bounds{.checks = Checks::bounds, .threads = 1}, all{.checks = Checks::all, .threads = 1};
  const SimMultiply sim(file, bounds, matrices), checked(file, all, matrices),
      two(file, {.checks = Checks::bounds, .threads = 2}, matrices);
  const SimMultiply small_sim(file, bounds, small), small_checked(file, all, small);

  Race race;
  race.enter("sim_ms", sim, matrices);
  race.enter("sim_checked_ms", checked, matrices);
  race.enter("pocl_ms", pocl, matrices);
  race.enter("sim_two_threads_ms", two, matrices);
  race.enter("sim_n64_ms", small_sim, small);
  race.enter("sim_checked_n64_ms", small_checked, small);
  Json result = race.medians(kRounds);

  const auto child = [&](const test::Words& launcher, const std::string& job) {
    return Json::parse(test::output_of(launcher + self + test::Words{job}));
  };
  result.update(child({}, "gemm"));
  const test::Words oclgrind = {"oclgrind", "--num-threads", "1"};
  result["oclgrind_n64_ms"] = child(oclgrind, "oclgrind");
  result["oclgrind_checked_n64_ms"] = child(oclgrind + test::Words{"--data-races", "--uninitialized"}, "oclgrind");
  result["sim_checked_256_groups_mib"] = child({}, std::to_string(kSide));
  result["sim_checked_4096_groups_mib"] = child({}, std::to_string(kLargeSide));
  return result;
}

Json run(const test::Words& words) {
  if (words.size() != 4 && words.size() != 5)
    throw std::runtime_error("usage: aqlet-bench-sim CODE_OBJECT SOURCE GEMM_CODE_OBJECT");
  const File file = File::open(words[1]);
  const std::string source = test::read_file(words[2]);
  if (words.size() == 4) return compare(file, source, words);
  if (words[4] == "gemm") return time_gemm(File::open(words[3]));
  return words[4] == "oclgrind" ? time_oclgrind(source) : measure_memory(file, std::stoul(words[4]));
}

}  // namespace
}  // namespace aqlet::bench

int main(int count, char** words) {
  try {
    std::cout << aqlet::bench::run({words, words + count}).dump() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
