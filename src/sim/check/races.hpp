// Finds races on LDS between the waves of one work-group.
//
// Two accesses race if they share a byte, one of them writes, they are not both atomic, and neither happens before the
// other. Each byte remembers its last write and its last reads, and each wave has a vector clock that says how much of
// every other wave's past it has been ordered after: by a barrier, by an atomic operation that returns a value, or by
// a poll. The verdict therefore does not depend on which wave ran first.
//
// Waves that store the same value do no harm, and atomic stores look just like that, so they are left alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/findings.hpp"
#include "sim/check/polling.hpp"

namespace aqlet::sim {

class RaceChecker {
 public:
  explicit RaceChecker(const Reporter& reporter) : reporter_(reporter) {}

  void assign(uint32_t lds_size);
  void begin_group(unsigned waves);
  // For LDS and for global memory, which only orders.
  void accessing(const Wave& wave, const Instruction& instruction, const Access& access, Role role);
  void barrier_signalled(unsigned wave) { signalled_[wave] = now_; }
  void barrier_passed();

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

  const Reporter& reporter_;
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

}  // namespace aqlet::sim
