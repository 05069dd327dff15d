// Follows a fact about a wave's recent instructions from block to block, without looking at a block twice.
//
// A model says what a block makes of the state in which a wave enters it. States are few, and waves take the same paths
// again and again, so the answer is kept with the block, and a step is then two comparisons.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "sim/check/checker.hpp"

namespace aqlet::sim {

// `Model` has the types Entry, of which a state is a list, and Effect, and the method
// `Effect advance(std::vector<Entry>& state, const CodeBlock& block) const`. Thread-safe.
template <class Model>
class BlockAutomaton {
 public:
  using State = std::vector<typename Model::Entry>;
  using Effect = Model::Effect;

  // Where one wave is.
  class Cursor {
    friend BlockAutomaton;
    // Null if the automaton had no room for the state, which is then `own_`.
    const State* known_ = nullptr;
    State own_;
    Effect effect_;
  };

  // It still works, but no longer remembers.
  bool is_full() const { return entries_.load(std::memory_order_relaxed) >= kMostEntries; }

  void start(Cursor& cursor) const { cursor.known_ = &initial_; }

  // `row` is the checker's. The result is valid until the next step on this thread.
  const Effect& step(Cursor& cursor, const CodeBlock& block, unsigned row, const Model& model) {
    const auto* const memo = static_cast<const Memo*>(block.memos[row].get());
    if (!memo || memo->automaton != serial_ || !memo->last || memo->last->first != cursor.known_) [[unlikely]]
      return look_up(cursor, block, block.memos[row], model);
    cursor.known_ = memo->last->second.to;
    return memo->last->second.effect;
  }

 private:
  // Some tens of megabytes.
  static constexpr size_t kMostEntries = 1 << 20;

  struct Transition {
    const State* to;
    Effect effect;
  };
  struct Memo final : CodeBlock::Memo {
    explicit Memo(uint64_t serial) : automaton(serial) {}

    const uint64_t automaton;
    const std::pair<const State* const, Transition>* last = nullptr;
    std::unordered_map<const State*, Transition> by_origin;
  };

  [[gnu::noinline]] const Effect& look_up(Cursor& cursor, const CodeBlock& block,
                                          std::unique_ptr<CodeBlock::Memo>& kept, const Model& model) {
    if (!kept || static_cast<Memo&>(*kept).automaton != serial_) kept = std::make_unique<Memo>(serial_);
    Memo& memo = static_cast<Memo&>(*kept);
    const State* const from = cursor.known_;
    auto found = memo.by_origin.find(from);
    if (found == memo.by_origin.end()) {
      if (from) cursor.own_ = *from;
      cursor.effect_ = model.advance(cursor.own_, block);
      cursor.known_ = intern(cursor.own_);
      if (!from || !cursor.known_) return cursor.effect_;
      found = memo.by_origin.emplace(from, Transition{cursor.known_, std::move(cursor.effect_)}).first;
    }
    memo.last = &*found;
    cursor.known_ = found->second.to;
    return found->second.effect;
  }

  const State* intern(const State& state) {
    if (state.empty()) return &initial_;
    const std::lock_guard lock(mutex_);
    if (const auto found = states_.find(state); found != states_.end()) return &*found;
    if (is_full()) return nullptr;
    // Its node and its transitions weigh as much as a few entries.
    entries_ += state.size() + 8;
    return &*states_.insert(state).first;
  }

  static inline std::atomic<uint64_t> serials_ = 0;
  const uint64_t serial_ = ++serials_;
  const State initial_;
  std::mutex mutex_;
  std::set<State> states_;
  std::atomic<size_t> entries_ = 0;
};

// A checker whose dispatches share an automaton, until that is full and the next dispatch gets a new one.
template <class Model>
class AutomatonChecker : public Checker {
 public:
  struct Shared final : DispatchState {
    std::shared_ptr<BlockAutomaton<Model>> automaton;
  };

  std::unique_ptr<DispatchState> make_state(const Launch& /*launch*/) override {
    auto state = std::make_unique<Shared>();
    const std::lock_guard lock(mutex_);
    if (!automaton_ || automaton_->is_full()) automaton_ = std::make_shared<BlockAutomaton<Model>>();
    state->automaton = automaton_;
    return state;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<BlockAutomaton<Model>> automaton_;
};

}  // namespace aqlet::sim
