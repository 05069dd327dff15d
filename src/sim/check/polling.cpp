#include "sim/check/polling.hpp"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Compiler.h>

#include <optional>
#include <utility>

#include "sim/isa/memory/transfer.hpp"

namespace aqlet::sim {
namespace {

// A loop that reads one address this often, and writes nothing, is taken to be waiting.
constexpr uint32_t kEnoughVisits = 4096;
// Unoptimised code takes this long to go once round a small loop.
constexpr uint32_t kLongestRound = 600;

// Watches a copy of a wave, and gives it the made-up value whenever it reads the address in question.
class Rehearsal final : public Observer {
 public:
  Rehearsal(const Access& access, uint64_t made_up)
      : space_(access.space), lane_(first_lane(access.lanes)), address_(access.address(lane_)), made_up_(made_up) {}

  void accessing(Wave& /*wave*/, const Instruction& in, const Access& access) override {
    if (verdict) return;
    const bool is_there = access.space == space_ && has_lane(access.lanes, lane_) && access.address(lane_) == address_;
    const bool is_atomic = in.memory.action == MemoryOp::Action::atomic;
    if (is_there && visits == 0) began_with_load_ = !is_atomic;
    if (is_there && is_atomic && began_with_load_) {
      verdict = !has_written_ || in.memory.compares ? Role::prepares_atomic : Role::ordinary;
    } else if (is_there && in.dst && !has_written_) {
      ++visits;
      visitor_ = &in;
      visiting_lanes_ = access.lanes;
    } else if (in.memory.writes()) {
      has_written_ = true;
      if (is_there || !began_with_load_) verdict = Role::ordinary;
    }
  }

  // Only as the access in question.
  void loading_scalars(Wave& /*wave*/, const Instruction& in, uint64_t /*address*/, uint32_t /*bytes*/) override {
    if (visits != 0) return;
    began_with_load_ = true;
    ++visits;
    visitor_ = &in;
  }

  void executing(Wave& wave, const Instruction& /*next*/) override {
    const Instruction* const in = std::exchange(visitor_, nullptr);
    if (in && !in->dst.is_vector()) return wave.set_scalar(in->dst.reg, static_cast<uint32_t>(made_up_));
    for (const unsigned lane : Lanes(in ? visiting_lanes_ : 0)) {
      Row* const rows = &wave.v[in->dst.reg];
      const auto low = static_cast<uint32_t>(made_up_ & low_bits(8 * in->memory.bytes));
      rows[0][lane] = in->memory.bytes < 4 ? place_loaded(*in, rows[0][lane], low) : low;
      if (in->memory.bytes == 8) rows[1][lane] = made_up_ >> 32;
    }
  }

  std::optional<Role> verdict;
  uint32_t visits = 0;

 private:
  const Space space_;
  const unsigned lane_;
  const uint64_t address_, made_up_;
  bool began_with_load_ = false, has_written_ = false;
  const Instruction* visitor_ = nullptr;
  LaneMask visiting_lanes_ = 0;
};

}  // namespace

Role PollDetector::role_of(const Wave& wave, const Instruction& instruction, const Access& access,
                           const CodeContext& code, LaneMask lanes) {
  const std::lock_guard lock(mutex_);
  // A dispatch that started before the code changed must not clear the verdicts of those that started after.
  if (code.generation > generation_) {
    generation_ = code.generation;
    verdicts_.clear();
  }
  const auto [entry, is_new] = verdicts_.try_emplace({wave.pc, &instruction}, Role::ordinary);
  if (!is_new) return entry->second;

  // Not kept, because its blocks point into the decoder of one GPU.
  Interpreter interpreter;
  uint64_t present = 0;
  if (access.space == Space::lds) std::memcpy(&present, access.host(first_lane(access.lanes)), access.bytes);
  // Whatever a wave waits for, one of these is likely not to be it.
  for (const uint64_t made_up : {uint64_t{0}, uint64_t{1}, ~uint64_t{0}, present - 1}) {
    const Role role = run_ahead(interpreter, wave, access, code, lanes, made_up);
    if (role != Role::ordinary) entry->second = role;
    if (role == Role::poll) break;
  }
  return entry->second;
}

Role PollDetector::run_ahead(Interpreter& interpreter, const Wave& wave, const Access& access, const CodeContext& code,
                             LaneMask lanes, uint64_t made_up) {
  Rehearsal rehearsal(access, made_up);
  Subscribers subscribers;
  subscribers.add(rehearsal, {Event::lds_access, Event::global_access, Event::scalar_load, Event::executing});
  Surroundings around = *wave.around;
  around.subscribers = &subscribers;
  around.exact_bounds = false;
  around.read_only = true;
  if (!copy_) copy_ = std::make_unique_for_overwrite<Wave>();
  Wave& copy = *copy_;
  std::memcpy(&copy, &wave, sizeof copy);
  scratch_.assign(wave.scratch, wave.scratch + ceil_div(around.private_size, 4));
  copy.scratch = scratch_.data();
  copy.around = &around;
  copy.next_pc = wave.pc;
  copy.set_mask(kExec, wave.exec() & lanes);
  rehearsal.watch(copy, true);

  // The copy passes flags that are not set yet, so it may read what the host is still writing. The program never sees
  // those values. These macros hide a thread's reads from ThreadSanitizer as well as its writes.
  TsanIgnoreWritesBegin();
  const llvm::scope_exit show_again([] { TsanIgnoreWritesEnd(); });
  try {
    for (uint32_t since_visit = 0; since_visit < kLongestRound;) {
      const uint32_t visits = rehearsal.visits;
      const uint32_t executed = interpreter.run(copy, code, 1);
      since_visit = rehearsal.visits == visits ? since_visit + executed : 0;
      if (rehearsal.verdict) return *rehearsal.verdict;
      if (rehearsal.visits >= kEnoughVisits) return Role::poll;
      if (copy.state == Wave::State::sleeping) copy.state = Wave::State::running;
      if (copy.state != Wave::State::running) break;
    }
  } catch (const Halt&) {
    return Role::ordinary;
  }
  return Role::ordinary;
}

}  // namespace aqlet::sim
