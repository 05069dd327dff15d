// What a diff compares of a kernel, whether it comes from a code object or from a baseline. For one thread.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "aqlet/aqlet.hpp"

namespace aqlet::diff {

struct Argument {
  std::string kind;
  uint32_t offset = 0, size = 0, pointee_align = 1, divisibility = 1;
  bool small_buffer = false;
  DeclaredArg declared;
};
using Arguments = std::vector<Argument>;

// Keeps one copy of each list of arguments. A library has few, and equal lists are then equal pointers.
class ArgumentPool {
 public:
  const Arguments* add(const Arguments& arguments);

 private:
  std::unordered_map<std::string, Arguments> lists_;
};

// In the order of kMeasures.
enum class Measure : uint8_t { lds, scratch, vgpr_spills, sgpr_spills, occupancy, vgprs, agprs, sgprs };

struct MeasureRow {
  // For people, and for --threshold.
  std::string_view label, threshold;
  bool fails_by_default;
};
constexpr MeasureRow kMeasures[] = {{"LDS bytes", "lds", true},       {"scratch bytes", "scratch", true},
                                    {"VGPR spills", "spills", true},  {"SGPR spills", "spills", true},
                                    {"occupancy", "occupancy", true}, {"VGPRs", "vgprs", false},
                                    {"AGPRs", "agprs", false},        {"SGPRs", "sgprs", false}};

struct KernelFacts {
  std::string file, target, symbol;
  // Only occupancy can be unknown.
  std::array<std::optional<uint64_t>, std::size(kMeasures)> measures{};
  std::string limited_by = {};
  bool dynamic_stack = false, uniform_groups = false;
  std::optional<bool> dynamic_lds = {};
  uint32_t wave_size = 0, max_block_size = 0;
  std::array<uint32_t, 3> required_block{};
  // Those that are not hidden. The pool owns them.
  const Arguments* arguments = nullptr;

  std::optional<uint64_t>& operator[](Measure measure) { return measures[static_cast<size_t>(measure)]; }
  bool operator==(const KernelFacts&) const = default;
};

struct BestOccupancy {
  Occupancy occupancy;
  uint32_t block_size;
};
// At the block size that suits the kernel best, with only the dynamic LDS that it is known to need. Nothing for a
// processor that aqlet does not know, or a kernel that it cannot launch.
std::optional<BestOccupancy> best_occupancy(const KernelInfo& kernel, const Target& target);
// Whether it uses `extern __shared__`, if the code object tells.
std::optional<bool> uses_dynamic_lds(const KernelInfo& kernel, unsigned version);

KernelFacts facts_of(const KernelInfo& kernel, const CodeObject& code, std::string file, ArgumentPool& pool);

}  // namespace aqlet::diff
