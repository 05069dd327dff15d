// Finds races on LDS between the waves of one work-group.
//
// Two accesses race if they share a byte, one of them writes, they are not both atomic, and neither happens before the
// other. Each byte remembers its last write and its last reads, and each wave has a vector clock that says how much of
// every other wave's past it has been ordered after: by a barrier, by an atomic operation that returns a value, or by
// a poll. The verdict therefore does not depend on which wave ran first.
//
// Waves that store the same value do no harm, and atomic stores look just like that, so they are left alone.
#include <algorithm>
#include <array>
#include <vector>

#include "sim/check/polling.hpp"
#include "sim/check/report.hpp"
#include "sim/checkers/registry.hpp"
#include "sim/isa/memory/transfer.hpp"

namespace aqlet::sim {
namespace {

using Action = MemoryOp::Action;

constexpr size_t kMostDeferredReads = 512, kReleaseBuckets = 509;

bool overlaps(const Spread& spread, uint32_t bytes, uint32_t begin, uint32_t end) {
  return spread.lowest < end && begin < spread.highest + bytes;
}

bool is_in_words(const Access& access) {
  const auto is_misaligned = [&](size_t lane) { return access.offset.lane[lane] % 4 != 0; };
  return access.bytes % 4 == 0 && (lanes_where(lanes_to_cover(access.lanes), is_misaligned) & access.lanes) == 0;
}

void describe_race(Report& report, const Finding& finding) {
  report.say_lds_bytes();
  report.say_lds_variable();
  report.say(" of {available} while work-item ");
  report.say_triple("other_item", finding.other.item);
  report.say(" of another wave {other_access} them, with no barrier in between",
             {{"other_access", verb_of(finding.other.action)}});
}

constexpr FindingKind kRace{Errc::lds_race, describe_race, ", and the other at ", "other_", FindingKind::Link::cause};

class GroupRaces final : public GroupChecker {
 public:
  explicit GroupRaces(PollDetector& detector) : polls_(detector) {}

  void assign(const Reporter& reporter) override;
  void group_started(const Surroundings& around, unsigned waves) override;
  void accessing(Wave& wave, const Instruction& instruction, const Access& access) override;
  void barrier_signalled(const Wave& wave) override { signalled_[wave.index] = now_; }
  void barrier_passed() override;

 private:
  static constexpr unsigned kMostWaves = abi::kMaxBlockSize / kHalfRow;
  using Time = uint32_t;
  using Clock = std::array<Time, kMostWaves>;

  // One lane's access to one cell.
  struct Touch {
    Time time = 0;
    // The low half of the pc.
    uint32_t pc = 0;
    uint8_t wave = 0, lane = 0;
    // A read of a value that the wave had stored itself, or a write that replaced one that is not settled yet.
    bool is_own = false, varied = false;
  };
  // Two are enough to tell whether any other wave was there.
  using Touches = std::array<Touch, 2>;
  // A word of LDS, or a byte once the kernel has made an access that needs it.
  struct Cell {
    Touch write;
    // The waves that have stored the present value.
    uint32_t writers = 0;
    // Of all the touches, or later.
    Time latest = 0;
    Touches reads, atomics;
  };
  // Where the lanes follow a pattern, only the offset of the first one in each chunk is kept.
  struct Read {
    Read(const Access& access, const Touch& made);
    void restore(Access& access) const;

    Spread spread;
    uint32_t bytes;
    LaneMask lanes;
    Touch touch;
    uint32_t offsets[kMaxLanes];
  };
  class Conflicts;

  bool is_unordered(const Touch& touch, unsigned wave) const { return touch.time > clocks_[wave][touch.wave]; }
  void remember(Touches& touches, const Touch& touch) const;
  void settle();
  void split_into_bytes();
  template <class Visit>
  void for_each_cell(const Access& access, Touch touch, Visit visit);

  void read(const Wave& wave, const Access& access, const Touch& touch);
  void write(const Wave& wave, const Instruction& instruction, const Access& access, const Touch& touch);
  void update(const Wave& wave, const Access& access, const Touch& touch);
  void remember_read(Cell& cell, Touch touch) const;
  void enter_deferred_reads(uint32_t lowest, uint32_t end);
  void begin_writing(const Access& access);

  void synchronise(const Instruction& instruction, const Access& access, unsigned wave);
  void acquire_from(unsigned wave, unsigned writer, Time time);
  void poll(const Access& access, const Touch& touch);

  PollCache polls_;
  unsigned waves_ = 0;
  // Ticks with every access. Cells are never cleared: what an earlier group left in them is simply in the past.
  Time now_ = 0, group_start_ = 0;
  // Everything up to then happens before whatever any wave does next.
  Time settled_ = 0;
  std::array<Clock, kMostWaves> clocks_{};
  Clock signalled_{}, last_global_store_{};
  // What atomic operations have released, by a hash of their address. A collision can only hide a race.
  std::vector<Clock> released_;

  uint32_t lds_size_ = 0;
  unsigned cell_shift_ = 2;
  std::vector<Cell> cells_;
  // Between most pairs of barriers nothing is written, or nothing near what is read. So reads outside this range are
  // only listed, and enter the cells if a write comes their way.
  uint32_t written_begin_ = 0, written_end_ = 0;
  std::vector<Read> deferred_;
};

GroupRaces::Read::Read(const Access& access, const Touch& made)
    : spread(access), bytes(access.bytes), lanes(access.lanes), touch(made) {
  if (spread.pattern == Spread::Pattern::scattered)
    std::memcpy(offsets, access.offset.lane, sizeof offsets);
  else
    for (size_t chunk = 0; chunk < kMaxLanes / kChunkLanes; ++chunk)
      offsets[chunk] = access.offset[chunk * kChunkLanes];
}

void GroupRaces::Read::restore(Access& access) const {
  const uint32_t stride = spread.pattern == Spread::Pattern::consecutive_in_chunks ? 4 : 0;
  access.bytes = bytes;
  access.lanes = lanes;
  for (unsigned lane = 0; lane < lanes_to_cover(lanes); ++lane)
    access.offset[lane] = spread.pattern == Spread::Pattern::scattered
                              ? offsets[lane]
                              : offsets[lane / kChunkLanes] + lane % kChunkLanes * stride;
}

// Gathers, for one lane at a time, the bytes that it shares with one earlier access.
class GroupRaces::Conflicts {
 public:
  Conflicts(const GroupRaces& checker, const Wave& wave, Action action)
      : checker_(checker), wave_(wave), action_(action) {}

  // `harmful` is false where the cell would keep its value.
  void check(const Touch& mine, const Touch& earlier, Action its_action, uint32_t byte, bool harmful = true) {
    if (!checker_.is_unordered(earlier, mine.wave)) [[likely]]
      return;
    const bool continues =
        open_ && mine.lane == lane_ && earlier.time == earlier_.time && earlier.lane == earlier_.lane;
    if (!continues) {
      if (open_ && mine.lane == lane_ && harmful_) return;
      finish();
      open_ = true;
      lane_ = mine.lane;
      earlier_ = earlier;
      earlier_action_ = its_action;
      first_byte_ = byte;
    }
    last_byte_ = byte + (1U << checker_.cell_shift_) - 1;
    harmful_ |= harmful;
  }

  // The report belongs to the read if there is one, or else to the plain write, so that it is the same in either order.
  void finish() {
    open_ = false;
    if (!std::exchange(harmful_, false)) return;
    const uint64_t earlier_pc = wave_.pc + static_cast<int32_t>(earlier_.pc - static_cast<uint32_t>(wave_.pc));
    Finding::Actor actor{wave_.pc, work_item(wave_, wave_.index, lane_), action_};
    Finding::Actor other{earlier_pc, work_item(wave_, earlier_.wave, earlier_.lane), earlier_action_};
    if (std::pair(other.action, other.pc) < std::pair(actor.action, actor.pc)) std::swap(actor, other);
    checker_.reporter().add(
        wave_, {.kind = &kRace, .actor = actor, .other = other, .first_byte = first_byte_, .last_byte = last_byte_});
  }

 private:
  const GroupRaces& checker_;
  const Wave& wave_;
  const Action action_;
  bool open_ = false, harmful_ = false;
  unsigned lane_ = 0;
  Touch earlier_;
  Action earlier_action_ = Action::none;
  uint32_t first_byte_ = 0, last_byte_ = 0;
};

void GroupRaces::assign(const Reporter& reporter) {
  GroupChecker::assign(reporter);
  lds_size_ = reporter.launch().lds_size + kLdsSlack;
  cell_shift_ = 2;
}

void GroupRaces::group_started(const Surroundings& /*around*/, unsigned waves) {
  if (now_ > UINT32_MAX / 2) {
    now_ = 0;
    cells_.clear();
    released_.clear();
  }
  cells_.resize(std::max<size_t>(cells_.size(), (lds_size_ >> cell_shift_) + 1));
  waves_ = waves;
  group_start_ = now_;
  for (unsigned wave = 0; wave < waves; ++wave) clocks_[wave].fill(now_);
  last_global_store_.fill(0);
  signalled_.fill(UINT32_MAX);
  settle();
}

void GroupRaces::settle() {
  settled_ = now_;
  deferred_.clear();
  written_begin_ = UINT32_MAX;
  written_end_ = 0;
}

// What a wave does between signalling a split barrier and waiting for it is not settled. A wave that has ended is.
void GroupRaces::barrier_passed() {
  bool all_settled = true;
  Clock settled{};
  for (unsigned wave = 0; wave < waves_; ++wave) {
    settled[wave] = std::min(signalled_[wave], now_);
    all_settled = all_settled && clocks_[wave][wave] <= settled[wave];
  }
  for (unsigned wave = 0; wave < waves_; ++wave)
    for (unsigned other = 0; other < kMostWaves; ++other)
      clocks_[wave][other] = std::max(clocks_[wave][other], settled[other]);
  signalled_.fill(UINT32_MAX);
  if (all_settled) settle();
}

void GroupRaces::split_into_bytes() {
  cells_.resize(std::max<size_t>(cells_.size(), lds_size_ + 1));
  for (size_t byte = lds_size_; byte != 0; --byte) cells_[byte] = cells_[byte / 4];
  cell_shift_ = 0;
}

// Calls visit(cell, touch, byte of LDS).
template <class Visit>
void GroupRaces::for_each_cell(const Access& access, Touch touch, Visit visit) {
  if (cell_shift_ != 0 && !is_in_words(access)) split_into_bytes();
  const unsigned shift = cell_shift_;
  const Time now = now_;
  Cell* const cells = cells_.data();
  for (const unsigned lane : Lanes(access.lanes)) {
    touch.lane = lane;
    for (uint32_t byte = access.offset[lane], end = byte + access.bytes; byte < end; byte += 1U << shift) {
      Cell& cell = cells[byte >> shift];
      visit(cell, touch, byte);
      cell.latest = now;
    }
  }
}

void GroupRaces::remember(Touches& touches, const Touch& touch) const {
  const bool first_is_needed = is_unordered(touches[0], touch.wave);
  // The lowest lane of an instruction makes the clearest report.
  if (touches[first_is_needed].time != touch.time) touches[first_is_needed] = touch;
}

void GroupRaces::remember_read(Cell& cell, Touch touch) const {
  touch.is_own = cell.write.time > group_start_ && has_lane(cell.writers, touch.wave);
  remember(cell.reads, touch);
}

void GroupRaces::enter_deferred_reads(uint32_t lowest, uint32_t end) {
  std::erase_if(deferred_, [&](const Read& read) {
    if (!overlaps(read.spread, read.bytes, lowest, end)) return false;
    Access access;
    read.restore(access);
    for_each_cell(access, read.touch, [&](Cell& cell, const Touch& touch, uint32_t) { remember_read(cell, touch); });
    return true;
  });
}

void GroupRaces::read(const Wave& wave, const Access& access, const Touch& touch) {
  if (!overlaps(access, access.bytes, written_begin_, written_end_)) {
    if (deferred_.size() == kMostDeferredReads) enter_deferred_reads(0, UINT32_MAX);
    deferred_.emplace_back(access, touch);
    return;
  }
  Conflicts conflicts(*this, wave, Action::load);
  for_each_cell(access, touch, [&](Cell& cell, const Touch& mine, uint32_t byte) {
    if (!has_lane(cell.writers, mine.wave)) conflicts.check(mine, cell.write, Action::store, byte);
    for (const Touch& atomic : cell.atomics) conflicts.check(mine, atomic, Action::atomic, byte);
    remember_read(cell, mine);
  });
  conflicts.finish();
}

void GroupRaces::begin_writing(const Access& access) {
  const uint32_t end = access.highest + access.bytes;
  enter_deferred_reads(access.lowest, end);
  written_begin_ = std::min(written_begin_, access.lowest);
  written_end_ = std::max(written_end_, end);
}

void GroupRaces::write(const Wave& wave, const Instruction& instruction, const Access& access, const Touch& touch) {
  begin_writing(access);
  const Operand& data = instruction.src[MemoryOp::kData];
  const unsigned other_wave = touch.wave == 0;
  Conflicts conflicts(*this, wave, Action::store);
  for_each_cell(access, touch, [&](Cell& cell, const Touch& mine, uint32_t byte) {
    const Row* const rows = &wave.v[data.reg];
    const uint32_t index = byte - access.offset[mine.lane];
    const bool changes = cell_shift_ == 0
                             ? stored_byte(rows, data, mine.lane, index) != access.memory[byte]
                             : rows[index / 4][mine.lane] != load_unaligned<uint32_t>(access.memory + byte);
    bool varied = false;
    if (cell.latest > settled_) {
      conflicts.check(mine, cell.write, Action::store, byte, changes || cell.write.varied);
      for (const Touch& read : cell.reads) conflicts.check(mine, read, Action::load, byte, changes || !read.is_own);
      for (const Touch& atomic : cell.atomics) conflicts.check(mine, atomic, Action::atomic, byte);
      const bool follows_own = cell.write.wave == mine.wave && is_unordered(cell.write, other_wave);
      varied = follows_own && cell.write.time != mine.time && (changes || cell.write.varied);
    }
    const bool agrees = !changes && cell.write.time > group_start_;
    cell.writers = (agrees ? cell.writers : 0) | 1U << mine.wave;
    cell.write = {mine.time, mine.pc, mine.wave, mine.lane, false, varied};
  });
  conflicts.finish();
}

void GroupRaces::update(const Wave& wave, const Access& access, const Touch& touch) {
  begin_writing(access);
  Conflicts conflicts(*this, wave, Action::atomic);
  for_each_cell(access, touch, [&](Cell& cell, const Touch& mine, uint32_t byte) {
    conflicts.check(mine, cell.write, Action::store, byte);
    for (const Touch& read : cell.reads) conflicts.check(mine, read, Action::load, byte);
    remember(cell.atomics, mine);
    cell.writers = 0;
  });
  conflicts.finish();
}

// Fences leave no reliable trace in machine code, so every atomic operation releases, and whatever learns the value
// acquires.
void GroupRaces::synchronise(const Instruction& instruction, const Access& access, unsigned wave) {
  released_.resize(kReleaseBuckets);
  Clock& mine = clocks_[wave];
  const Clock before = mine;
  uint64_t previous = UINT64_MAX;
  for (const unsigned lane : Lanes(access.lanes)) {
    if (std::exchange(previous, access.address(lane)) == access.address(lane)) continue;
    Clock& released = released_[access.address(lane) / 4 % kReleaseBuckets];
    for (unsigned i = 0; i < waves_ && instruction.dst; ++i) mine[i] = std::max(mine[i], released[i]);
    for (unsigned i = 0; i < waves_ && instruction.memory.writes(); ++i) released[i] = std::max(released[i], before[i]);
  }
}

// What the writer knows now stands in for what it knew then.
void GroupRaces::acquire_from(unsigned wave, unsigned writer, Time time) {
  if (time <= clocks_[wave][writer]) return;
  for (unsigned i = 0; i < waves_; ++i)
    clocks_[wave][i] = std::max(clocks_[wave][i], i == writer ? time : clocks_[writer][i]);
}

// The store that a poll sees was an atomic one. In global memory, it may have been any.
void GroupRaces::poll(const Access& access, const Touch& touch) {
  if (access.space == Space::global) {
    for (unsigned writer = 0; writer < waves_; ++writer) acquire_from(touch.wave, writer, last_global_store_[writer]);
    return;
  }
  for_each_cell(access, touch, [&](const Cell& cell, const Touch& mine, uint32_t) {
    acquire_from(mine.wave, cell.write.wave, cell.write.time);
  });
}

void GroupRaces::accessing(Wave& wave, const Instruction& instruction, const Access& access) {
  const Role role = polls_.role_of(wave, instruction, access, reporter().launch().code);
  const Action action = instruction.memory.action;
  const bool in_lds = access.space == Space::lds;
  if (!in_lds && action == Action::load && role != Role::poll) return;
  const Touch touch{++now_, static_cast<uint32_t>(wave.pc), static_cast<uint8_t>(wave.index)};
  clocks_[wave.index][wave.index] = now_;

  if (action == Action::atomic || role == Role::poll) synchronise(instruction, access, wave.index);
  if (role == Role::poll) return poll(access, touch);
  if (!in_lds) {
    if (action == Action::store) last_global_store_[wave.index] = now_;
  } else if (action == Action::store) {
    write(wave, instruction, access, touch);
  } else if (action == Action::atomic) {
    update(wave, access, touch);
  } else if (role == Role::ordinary) {
    read(wave, access, touch);
  }
}

class RaceChecker final : public Checker {
 public:
  // The lanes of one wave run in lockstep and cannot race. Accesses to global memory only order.
  Events events(const Launch& launch) const override {
    if (launch.is_skipped || launch.lds_size == 0 || launch.waves_per_group() == 1) return {};
    return {Event::group_started, Event::lds_access, Event::global_access, Event::barrier_signalled,
            Event::barrier_passed};
  }
  std::unique_ptr<GroupChecker> make_group_checker() override { return std::make_unique<GroupRaces>(detector_); }

 private:
  PollDetector detector_;
};

}  // namespace

std::unique_ptr<Checker> make_lds_race_checker() { return std::make_unique<RaceChecker>(); }

}  // namespace aqlet::sim
