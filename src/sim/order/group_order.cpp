#include "sim/order/group_order.hpp"

namespace aqlet::sim {
namespace {

void learn_from(WaveOrder& wave, const WaveOrder& other) {
  wave.fenced.written_back = std::max(wave.fenced.written_back, other.fenced.written_back);
  if (&wave == &other || other.known.is_empty()) return;
  wave.known.add(other.known);
  for (size_t cache = 0; cache < kPrivateCaches; ++cache) wave.fresh[cache].add(other.fresh[cache]);
}

}  // namespace

void GroupOrder::start(unsigned waves, const abi::Processor& processor) {
  waves_.clear();
  waves_.resize(waves);
  rules_ = CacheRules(processor.caches);
  store_counter_ = processor.wait_counters == abi::WaitCounters::shared ? Counter::load : Counter::store;
  most_under_way_ = counter_limit(processor.wait_counters, store_counter_);
  now_ = 0;
}

void GroupOrder::note_store(const Wave& wave) {
  WaveOrder& mine = (*this)[wave];
  if (mine.under_way.size() > 2 * most_under_way_) {
    mine.fenced.completed = mine.under_way[most_under_way_].time;
    mine.under_way.erase(mine.under_way.begin(), &mine.under_way[most_under_way_]);
  }
  mine.under_way.push_back({wave.issued[store_counter_], now_});
}

void GroupOrder::note_fence(const Wave& wave, const Instruction& instruction) {
  WaveOrder& mine = (*this)[wave];
  if (instruction.memory.cache_action != CacheAction::none) {
    // Some releases of LLVM leave out the wait after a write-back, so none is asked for.
    if (rules_.writes_back(instruction.memory)) mine.fenced.written_back = now_;
    const Caches invalidated = rules_.invalidated_by(instruction.memory);
    for (size_t cache = 0; cache < kPrivateCaches; ++cache)
      if (invalidated[cache]) mine.fresh[cache] = mine.known;
    mine.emptied |= invalidated;
    if (invalidated.any()) mine.arrival = {};
    tick();
    return;
  }
  const std::optional<uint8_t> left = instruction.counting.waits_until[store_counter_];
  if (mine.under_way.empty() || !left) return;
  auto* pending = mine.under_way.begin();
  for (; pending != mine.under_way.end() && pending->ticket + *left <= wave.issued[store_counter_]; ++pending)
    mine.fenced.completed = pending->time;
  mine.under_way.erase(mine.under_way.begin(), pending);
}

// ROCm's barrier across the grid invalidates before it counts the group in, and not after it has waited for the count
// or reset it. Every group does so, and none loads meanwhile, so no old line is left.
void GroupOrder::note_arrival(WaveOrder& wave, bool counts, const Sighting& where) {
  if (!wave.emptied.all()) return;
  if (wave.arrival.overlaps(where))
    wave.fresh.fill(wave.known);
  else
    wave.arrival = counts ? where : Sighting();
}

void GroupOrder::pass_barrier() {
  for (const WaveOrder& wave : waves_) learn_from(waves_.front(), wave);
  for (WaveOrder& wave : waves_) {
    learn_from(wave, waves_.front());
    wave.synchronised = wave.fenced.ordered = now_;
  }
}

void GroupOrder::follow_group(WaveOrder& wave, GroupTime time) {
  for (const WaveOrder& other : waves_) learn_from(wave, other);
  wave.fenced.ordered = std::max(wave.fenced.ordered, time);
  wave.synchronised = now_;
}

}  // namespace aqlet::sim
