// What a case has to work with: the device, its kernels, and the ways to fail or skip. For one thread.
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "aqlet/aqlet.hpp"
#include "conform/kernels.hpp"

namespace aqlet::conform {

struct Failure {
  std::string message, expected = {}, actual = {};
};
struct Skip {
  std::string reason;
};

// One process's hold on the device, which lasts for as long as its cases pass.
struct Bench {
  Device device;
  bool via_hip;
  const KernelSource& kernels;
  // Says what a crash in the rest of this case would mean.
  std::function<void(const Failure&)> announce;
  // A module, or why there is none.
  std::map<std::pair<std::string, Variant>, std::variant<Module, Skip>> modules = {};
};

using Words = std::vector<uint32_t>;

class Trial {
 public:
  Trial(Bench& bench, const Case& current, uint64_t seed);

  const Device& device() const { return bench_.device; }
  bool via_hip() const { return bench_.via_hip; }
  // Of the code object.
  unsigned version() const { return variant_ == Variant::v4 ? 4 : variant_ == Variant::v5 ? 5 : 6; }
  Kernel kernel(const std::string& name) const { return module_.kernel(name); }
  const Module& module() const { return module_; }
  const CodeObject& code() const { return code_; }

  // The same for the same seed and case, whichever other cases run.
  uint64_t random(uint64_t least, uint64_t most) { return least + random_() % (most - least + 1); }
  uint64_t random() { return random_(); }

  // Through our queue, or through HIP with none of our checks.
  void launch(const std::string& name, const Launch& launch, const std::vector<Arg>& args);
  // Launches with `words` zeroed words as the first argument, and returns them.
  Words observe(const std::string& name, const Launch& launch, size_t words, std::vector<Arg> args = {});
  void expect_refusal(const std::string& name, const Launch& launch, std::vector<Arg> args, std::string_view what);

  // For cases about the queue itself, which are skipped through HIP.
  Queue make_queue(QueueOptions options = {}) const;

 private:
  Module find_module(const std::string& unit, Variant variant);

  Bench& bench_;
  Variant variant_;
  const Module module_;
  const CodeObject code_;
  std::mt19937_64 random_;
  std::optional<Queue> queue_;
  std::vector<Memory> kept_;
};

void expect_equal(std::string_view what, uint64_t expected, uint64_t actual);
// `expected` is a phrase such as "a multiple of 16".
void expect_that(bool holds, std::string_view what, const std::string& expected, uint64_t actual);

}  // namespace aqlet::conform
