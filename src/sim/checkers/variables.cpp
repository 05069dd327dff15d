// Reports accesses past the ends of a code object's device variables.
//
// The linker has packed the variables, and code finds them by their distance, so there is no room for guards. An access
// is out of bounds if it reaches padding, or if it leaves the variable that other accesses have reached from the same
// computed address. That address alone proves nothing: `b[i - 1]` is compiled as a pointer into the variable before
// `b`.
#include <algorithm>
#include <map>
#include <mutex>

#include "object/demangle.hpp"
#include "sim/check/pointer_origins.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/isa/memory/updates.hpp"

namespace aqlet::sim {
namespace {

using Variable = VariableMap::Variable;

const VariableMap& variables_of(const Launch& launch) { return launch.kernel->image->variables(); }

void describe_overrun(Report& report, const Finding& finding) {
  const auto first = static_cast<int64_t>(finding.first_byte - finding.diagnosis.buffer);
  report.say_bytes("global", "", first, finding.diagnosis.size);
  report.say(" of the device variable '{variable}', which has {available} bytes",
             {{"variable", object::spellings_of(object::without_suffix(finding.detail)).brief},
              {"cause", first < 0 ? "underrun" : "overrun"},
              {"address", finding.first_byte},
              {"buffer", finding.diagnosis.buffer}});
}

constexpr FindingKind kOverrun{Errc::global_out_of_bounds, describe_overrun};

// What one lane's access must find in one variable.
struct Needed {
  // Compilers widen a load to a word, or to the next power of two.
  Needed(const Wave& wave, const Instruction& in, unsigned lane, uint64_t address, uint32_t bytes)
      : begin(address),
        end(address + (in.memory.writes() ? bytes
                       : bytes <= 4       ? 1
                                          : bytes / 2 + 1)) {
    if (!in.memory.changed_bits) return;
    const uint32_t changed = changed_bytes(wave, in, lane);
    end = address + std::bit_width(changed);
    begin = std::min(address + std::countr_zero(changed), end);
  }

  bool is_in(const Variable& variable) const {
    return begin == end || (begin >= variable.begin && end <= variable.end);
  }

  uint64_t begin, end;
};

struct Evidence final : DispatchState {
  struct Origin {
    // An access from it has reached its variable.
    bool is_confirmed = false;
    // Until then, by instruction: the accesses that went elsewhere.
    std::map<uint64_t, Finding> suspects;
  };

  std::mutex mutex;
  std::map<uint64_t, Origin> origins;
};

class GroupVariables final : public GroupChecker {
 public:
  void assign(const Reporter& reporter) override {
    GroupChecker::assign(reporter);
    variables_ = &variables_of(reporter.launch());
    confirmed_.clear();
  }

  void group_started(const Surroundings& /*around*/, unsigned waves) override {
    origins_.resize(waves);
    for (PointerOrigins& origins : origins_) origins.clear();
  }

  // A wave is watched only while it may hold such an address.
  void entering(Wave& wave, const CodeBlock& block) override {
    const auto reads_pc = [](const Instruction* in) { return PointerOrigins::starts_one(*in); };
    watch(wave, !origins_[wave.index].empty() || std::ranges::any_of(block.instructions, reads_pc));
    origin_ = {};
  }

  void executing(Wave& wave, const Instruction& instruction) override {
    origin_ = origins_[wave.index].follow(wave, instruction, *variables_);
  }

  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override {
    // Offsets have 32 bits, but an access that comes near the variables starts in their mapping.
    if (!variables_->meets(access.origin, access.address(first_lane(access.lanes)) + 1) && origin_.lanes == 0) return;
    judge(wave, instruction, access.lanes, access.bytes, [&](unsigned lane) { return access.address(lane); });
  }

  void loading_scalars(Wave& wave, const Instruction& instruction, uint64_t address, uint32_t bytes) override {
    judge(wave, instruction, 1, bytes, [&](unsigned /*lane*/) { return address; });
  }

 private:
  template <class AddressOf>
  void judge(Wave& wave, const Instruction& instruction, LaneMask lanes, uint32_t bytes, AddressOf address_of) {
    const LaneMask traced = lanes & origin_.lanes;
    LaneMask strays = 0, away = 0;
    const Variable* overrun = nullptr;
    for (const unsigned lane : Lanes(lanes)) {
      const Needed needed(wave, instruction, lane, address_of(lane), bytes);
      if (has_lane(traced, lane) && needed.is_in(*origin_.variable)) continue;
      away |= traced & lane_bit(lane);
      const Variable* const reached = variables_->find(needed.begin);
      if (!reached || needed.is_in(*reached)) continue;
      if (strays == 0) overrun = reached;
      strays |= lane_bit(lane);
    }
    const auto finding_for = [&](LaneMask some, const Variable& meant) {
      const uint64_t first = address_of(first_lane(some));
      return reporter().placed(
          wave, some,
          {.kind = &kOverrun,
           .actor = {.action = instruction.memory.action},
           .detail = meant.name,
           .first_byte = first,
           .last_byte = first + bytes - 1,
           .diagnosis = {Diagnosis::Cause::outside_allocation, meant.begin, meant.end - meant.begin}});
    };

    if (away != traced) confirm(wave);
    if (away != 0 && (strays != 0 ? is_confirmed() : is_confirmed_or_keeps(finding_for(away, *origin_.variable))))
      return refuse(wave, away | strays, finding_for(away, *origin_.variable));
    if (overrun) refuse(wave, strays, finding_for(strays, *overrun));
  }

  void confirm(const Wave& wave) {
    if (std::ranges::count(confirmed_, origin_.pc) != 0) return;
    confirmed_.push_back(origin_.pc);
    auto& evidence = reporter().state<Evidence>();
    const std::lock_guard lock(evidence.mutex);
    Evidence::Origin& origin = evidence.origins[origin_.pc];
    origin.is_confirmed = true;
    for (const auto& [pc, finding] : std::exchange(origin.suspects, {})) report(wave, finding);
  }

  bool is_confirmed() const {
    auto& evidence = reporter().state<Evidence>();
    const std::lock_guard lock(evidence.mutex);
    return evidence.origins[origin_.pc].is_confirmed;
  }

  bool is_confirmed_or_keeps(const Finding& suspect) const {
    auto& evidence = reporter().state<Evidence>();
    const std::lock_guard lock(evidence.mutex);
    Evidence::Origin& origin = evidence.origins[origin_.pc];
    if (origin.is_confirmed) return true;
    const auto [kept, is_new] = origin.suspects.try_emplace(suspect.actor.pc, suspect);
    if (!is_new) merge(kept->second, suspect);
    return false;
  }

  void refuse(Wave& wave, LaneMask lanes, const Finding& finding) const {
    report(wave, finding);
    wave.stray_lanes = lanes;
  }

  void report(const Wave& wave, const Finding& finding) const {
    const Halt cause = memory_fault(Space::global, finding.first_byte, finding.actor.action != MemoryOp::Action::load);
    if (!reporter().passes_or_stops(wave, cause, finding)) throw Halt(cause);
  }

  const VariableMap* variables_ = nullptr;
  // By wave.
  std::vector<PointerOrigins> origins_;
  // Of the address of the instruction that is running.
  PointerOrigin origin_;
  // Spares the dispatch's lock.
  std::vector<uint64_t> confirmed_;
};

class VariableChecker final : public Checker {
 public:
  Events events(const Launch& launch) const override {
    if (launch.is_skipped || launch.is_runtime || variables_of(launch).empty()) return {};
    return {Event::group_started, Event::entering, Event::executing, Event::global_access, Event::scalar_load};
  }
  std::unique_ptr<DispatchState> make_state(const Launch& /*launch*/) override { return std::make_unique<Evidence>(); }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupVariables>(); }
};

}  // namespace

std::unique_ptr<Checker> make_variable_checker() { return std::make_unique<VariableChecker>(); }

}  // namespace aqlet::sim
