// Outside the divergent regions, all the work-items of a work-group follow one path through the kernel, each at its own
// pace. Two variables therefore conflict if
//
//  - one region accesses both, because its arms run at the same time;
//  - some path accesses one, then the other, then the first again, which covers data carried round a loop; or
//  - some path leads from an access of one to an access of the other without passing a release fence, a barrier and an
//    acquire fence, in that order.
//
// A store never ends a lifetime, since that takes a proof that the work-group rewrites every byte. A variable whose
// accesses are not all known, because its address escapes or a callee names it, conflicts with every other.
#include "lowering/overlay.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Operator.h>

#include "lowering/lives.hpp"
#include "lowering/remarks.hpp"

namespace aqlet::lowering {

using namespace llvm;

namespace {

// The variables that some path has accessed, by how far the access has come towards being ordered.
struct History {
  SharerSet accessed, unreleased, released, signalled, awaited;

  void access(const SharerSet& variables) {
    accessed |= variables;
    unreleased |= variables;
  }

  void synchronise(unsigned steps) {
    if (steps & kRelease) released |= std::exchange(unreleased, {});
    if (steps & kSignal) signalled |= std::exchange(released, {});
    if (steps & kWait) awaited |= std::exchange(signalled, {});
    if (steps & kAcquire) awaited.reset();
  }

  SharerSet unordered() const { return unreleased | released | signalled | awaited; }

  // True if `other` added anything.
  bool merge(const History& other) {
    const History before = *this;
    for (const auto set :
         {&History::accessed, &History::unreleased, &History::released, &History::signalled, &History::awaited})
      this->*set |= other.*set;
    return *this != before;
  }

  bool operator==(const History&) const = default;
};

class Conflicts {
 public:
  Conflicts(Function& kernel, ArrayRef<Candidate> candidates, const Divergence& divergence, bool barriers_align)
      : conflicts_(candidates.size()), earlier_(candidates.size()) {
    DenseMap<const Value*, SharerSet> accessed;
    for (size_t i = 0; i < candidates.size(); ++i)
      for (const Use* access : candidates[i].accesses) accessed[access->getUser()].set(i);

    DenseMap<unsigned, SharerSet> regions;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel)) {
      Summary& summary = blocks_[block];
      const std::optional<unsigned> region = divergence.region_of(*block);
      const bool synchronises = barriers_align && !region;
      for (const Instruction& instruction : *block) {
        const Event event{accessed.lookup(&instruction), synchronises ? sync_steps(instruction) : 0, {}};
        if (event.accessed.any() || event.steps != 0) summary.events.push_back(event);
        if (region && event.accessed.any()) regions[*region] |= event.accessed;
      }
    }

    for (const auto& [region, together] : regions) add(conflicts_, together, together);
    while (look_ahead()) continue;
    while (follow_paths()) continue;
  }

  bool between(size_t a, size_t b) const { return a == b || conflicts_[a][b] || conflicts_[b][a]; }
  // Those that some path accesses before it accesses `variable`.
  const SharerSet& earlier_than(size_t variable) const { return earlier_[variable]; }

 private:
  struct Event {
    SharerSet accessed;
    unsigned steps = 0;
    // What some path accesses after it.
    SharerSet later;
  };

  struct Summary {
    std::vector<Event> events;
    // Both at the start of the block.
    SharerSet later;
    History history;
  };

  static void add(std::vector<SharerSet>& relation, const SharerSet& variables, const SharerSet& others) {
    for (size_t i = 0; i < relation.size(); ++i)
      if (variables[i]) relation[i] |= others;
  }

  // One round of each of the two data flows. Both return whether another is needed.
  bool look_ahead() {
    bool changed = false;
    for (auto& [block, summary] : reverse(blocks_)) {
      SharerSet later;
      for (BasicBlock* next : successors(block)) later |= blocks_[next].later;
      for (Event& event : reverse(summary.events)) {
        event.later = later;
        later |= event.accessed;
      }
      changed |= std::exchange(summary.later, later) != later;
    }
    return changed;
  }

  bool follow_paths() {
    bool changed = false;
    for (auto& [block, summary] : blocks_) {
      History history = summary.history;
      for (const Event& event : summary.events) {
        history.access(event.accessed);
        add(conflicts_, event.accessed, history.unordered() | (history.accessed & event.later));
        add(earlier_, event.accessed, history.accessed);
        history.synchronise(event.steps);
      }
      for (BasicBlock* next : successors(block)) changed |= blocks_[next].history.merge(history);
    }
    return changed;
  }

  // The blocks that can run, in reverse post-order.
  MapVector<BasicBlock*, Summary> blocks_;
  std::vector<SharerSet> conflicts_, earlier_;
};

// Whether a constant is the variable's address, or an offset or a cast of it.
bool points_into(const Value* constant, const GlobalVariable* global) {
  while (isa<GEPOperator, AddrSpaceCastOperator>(constant)) constant = cast<User>(constant)->getOperand(0);
  return constant == global;
}

std::vector<Candidate> find_candidates(Function& kernel, std::vector<Slot>& slots, const Usage& usage) {
  DenseMap<unsigned, SmallVector<Use*>> operands;
  for (const Mention& mention : usage.mentions_in(kernel)) operands[mention.variable].push_back(mention.operand);

  std::vector<Candidate> candidates;
  for (Slot& slot : slots) {
    if (slot.through_call) continue;
    const GlobalVariable* global = usage.variables[slot.variable].global;
    PointerUses uses = trace_uses(operands[slot.variable]);
    for (Use* operand : operands[slot.variable])
      if (!points_into(operand->get(), global)) uses.escapes.push_back(operand);
    if (uses.escapes.empty())
      candidates.push_back({&slot, std::move(uses.accesses), {}});
    else
      remark_missed(*cast<Instruction>(uses.escapes.front()->getUser()), "AddressEscapes",
                    quoted(*global) + " shares no bytes, because its address escapes");
  }
  sort(candidates, [](const Candidate& a, const Candidate& b) {
    return std::tie(b.slot->size, a.slot) < std::tie(a.slot->size, b.slot);
  });
  candidates.resize(std::min(candidates.size(), kMaxSharers));
  return candidates;
}

}  // namespace

void Overlay::find_sharers(Function& kernel, std::vector<Slot>& slots) {
  if (count_if(slots, [](const Slot& slot) { return !slot.through_call; }) < 2) return;
  std::vector<Candidate> candidates = find_candidates(kernel, slots, usage_);
  if (candidates.size() < 2) return;

  if (!barriers_) barriers_.emplace(module_, usage_.calls);
  const Divergence divergence(kernel);
  const Instruction* unaligned = barriers_->first_unaligned(kernel, divergence);
  if (unaligned)
    remark_missed(*unaligned, "UnalignedBarrier",
                  "no bytes are shared across the barriers of " + quoted(kernel) +
                      ", because its waves may not all meet at the same ones");
  const Conflicts conflicts(kernel, candidates, divergence, unaligned == nullptr);

  for (unsigned i = 0; i < candidates.size(); ++i) {
    Sharer sharer{i, {}};
    for (size_t other = 0; other < candidates.size(); ++other) sharer.partners[other] = !conflicts.between(i, other);
    if (sharer.partners.none()) continue;
    candidates[i].slot->sharer = sharer;
    candidates[i].earlier = conflicts.earlier_than(i) & sharer.partners;
    for (const Use* access : candidates[i].accesses) {
      auto* instruction = cast<Instruction>(access->getUser());
      for (const unsigned kind :
           {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct,
            LLVMContext::MD_invariant_load, LLVMContext::MD_invariant_group})
        instruction->setMetadata(kind, nullptr);
    }
  }
  candidates_[&kernel] = std::move(candidates);
}

void Overlay::mark_lives(Function& kernel, function_ref<unsigned(const Slot&)> position_of) const {
  const auto found = candidates_.find(&kernel);
  if (found == candidates_.end()) return;
  const std::vector<Candidate>& candidates = found->second;
  std::optional<DominatorTree> dominators;
  for (const Candidate& candidate : candidates) {
    const auto left_bytes = [&](size_t i) {
      return candidate.earlier[i] && overlap(*candidate.slot, *candidates[i].slot);
    };
    if (none_of(seq(candidates.size()), left_bytes)) continue;
    if (!dominators) dominators.emplace(kernel);
    mark_life(*dominators, candidate.accesses, position_of(*candidate.slot));
  }
}

}  // namespace aqlet::lowering
