// What the checkers find, as plain facts. report.hpp turns them into errors.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "aqlet/error.hpp"
#include "aqlet/kernel_info.hpp"
#include "sim/exec/launch.hpp"

namespace aqlet::sim {

class Report;
class Reporter;
struct Finding;

// A constant in the file of the checker that finds it. Its address is its identity.
struct FindingKind {
  // A consequence is not reported at an instruction that also has a cause.
  enum class Link : uint8_t { none, cause, consequence };

  Errc code;
  // Says what the work-item does. The report has named it, and goes on to say where.
  void (*describe)(Report& report, const Finding& finding);
  // For a finding with a second instruction: the words that lead to it, and the prefix of its fields.
  std::string_view other_lead = {}, other_prefix = {};
  Link link = Link::none;
};

struct Finding {
  // One work-item at one instruction.
  struct Actor {
    uint64_t pc = 0;
    Triple item{};
    MemoryOp::Action action = MemoryOp::Action::none;
  };

  const FindingKind* kind = nullptr;
  Actor actor = {}, other = {};
  // Set where `other` belongs to another launch. With no such instruction, as for a copy or the host, its pc is zero.
  std::shared_ptr<const LaunchRecord> other_launch = {};
  // For the kind's own use, where `other` is in another work-group.
  Triple other_group{};
  // Static text, for the kind's own use.
  std::string_view detail = {};
  // Likewise.
  std::array<uint32_t, 3> numbers = {};
  // Addresses in LDS, private or global memory.
  uint64_t first_byte = 0, last_byte = 0;
  // Which of several overlaid variables has those bytes of LDS, if that is known. The launch owns it.
  const LdsVariable* variable = nullptr;
  Diagnosis diagnosis = {};
  // Once for each work-item, each time.
  uint64_t count = 1;

  // Reporter fills these in.
  Triple group{};
  const Reporter* reporter = nullptr;
  // Empty unless the actor is the wave that found it.
  CallStack calls = {};
};

// For two of one kind at one instruction: `kept` then describes the lower work-item, and counts both.
void merge(Finding& kept, const Finding& another);

// The findings of one dispatch. Thread-safe.
class Findings {
 public:
  // Findings of one kind at one instruction are merged.
  void add(const Finding& finding);
  // Records the first halt. Returns false for a halt with another pc or cause.
  bool stop(uint64_t pc, const Halt& cause);
  // Whether waves go on after this finding. `decide` is called once for each kind and instruction.
  bool passes(const Finding& finding, const std::function<bool()>& decide);

  bool is_stopped() const { return stopped_.load(std::memory_order_relaxed); }
  // The first halt. Call it when no wave runs any more.
  const Halt& cause() const { return cause_; }
  // In the order of the registry, with the finding that ended the dispatch last. Call it when no wave runs any more.
  std::vector<Finding> sorted() const;

 private:
  std::mutex mutex_;
  using Key = std::pair<uint64_t, const FindingKind*>;
  std::map<Key, Finding> findings_;
  std::map<Key, bool> verdicts_;
  std::atomic<bool> stopped_ = false;
  uint64_t stopped_at_ = 0;
  Halt cause_{};
};

}  // namespace aqlet::sim
