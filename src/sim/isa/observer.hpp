// What the executor tells those who watch it. An observer changes no register or memory that a kernel can see, and
// belongs to one work-group at a time, on the thread that runs it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/isa/memory/spread.hpp"
#include "sim/machine.hpp"

namespace aqlet::sim {

// The lanes of one instruction that reach one stretch of one memory.
// Its Spread is not set for global memory.
struct Access : Spread {
  uint64_t address(unsigned lane) const { return origin + offset[lane]; }

  // Where one byte of a lane's access is on the host.
  std::byte* host(unsigned lane, unsigned byte = 0) const {
    const size_t at = size_t{offset[lane]} + byte;
    return memory + (space == Space::scratch ? at / 4 * sizeof(Row) + size_t{lane} * 4 + at % 4 : at);
  }

  Row offset;
  // lds, scratch or global.
  Space space;
  LaneMask lanes;
  // For each lane.
  uint32_t bytes;
  // Offset zero, for the GPU and for the host.
  uint64_t origin;
  std::byte* memory;
};

// For an access that is out of bounds in private or global memory.
inline Halt memory_fault(Space space, uint64_t address, bool is_write) {
  return {Halt::Cause::memory, (space == Space::scratch ? kPrivateAperture : 0) + address, is_write};
}

constexpr unsigned kMostObservers = 16;

// Straight-line code, as it is announced to observers. It belongs to one thread.
// Only its last instruction may change EXEC, or be a flat access.
struct CodeBlock {
  // What an observer has worked out about the block.
  struct Memo {
    virtual ~Memo() = default;
  };

  uint64_t pc = 0;
  // With waits and hints. They live as long as the GPU.
  std::vector<const Instruction*> instructions;
  // One place for each kind of observer. They are dropped when the code changes.
  mutable std::array<std::unique_ptr<Memo>, kMostObservers> memos;
};

// Each calls the Observer method of its name, and the first three call accessing(). They are in the order of Space.
enum class Event : uint8_t {
  lds_access,
  private_access,
  global_access,
  scalar_load,
  global_accessed,
  outside,
  entering,
  executing,
  ordering,
  no_op,
  barrier_signalled,
  barrier_passed,
  group_started,
  wave_ended,
  halted,
};
constexpr unsigned kEventKinds = static_cast<unsigned>(Event::halted) + 1;

constexpr Event access_to(Space space) { return static_cast<Event>(space); }
static_assert(access_to(Space::scratch) == Event::private_access && access_to(Space::global) == Event::global_access);

// A set of events, with one bit for each.
struct Events {
  constexpr Events(std::initializer_list<Event> events = {}) {
    for (const Event event : events) bits |= 1U << static_cast<unsigned>(event);
  }

  uint32_t bits = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Before any of the group's waves has its registers.
  virtual void group_started(const Surroundings& /*around*/, unsigned /*waves*/) {}
  // Before a vector memory access that is in bounds.
  virtual void accessing(Wave& /*wave*/, const Instruction& /*instruction*/, const Access& /*access*/) {}
  // Event::scalar_load: before a scalar load that is in bounds.
  virtual void loading_scalars(Wave& /*wave*/, const Instruction& /*instruction*/, uint64_t /*address*/,
                               uint32_t /*bytes*/) {}
  // Event::global_accessed: after either of those in global memory, also if it has thrown or was never announced.
  virtual void accessed(Wave& /*wave*/) noexcept {}
  // In place of an access that is out of bounds. `addresses` has an entry for each lane.
  virtual void outside(Wave& /*wave*/, const Instruction& /*instruction*/, Space /*space*/, LaneMask /*lanes*/,
                       const uint64_t* /*addresses*/) {}
  // Event::outside: whether one lane may load the word at `address`, of which its buffer has only one or two bytes.
  virtual bool allows_last_word(const Wave& /*wave*/, const Instruction& /*load*/, unsigned /*lane*/,
                                uint64_t /*address*/) {
    return true;
  }
  // Before a wave runs a block, watched or not.
  virtual void entering(Wave& /*wave*/, const CodeBlock& /*block*/) {}
  // At each wait for a counter of memory operations, and each instruction that maintains a cache, watched or not.
  virtual void ordering(Wave& /*wave*/, const Instruction& /*instruction*/) {}
  // Before each instruction of a wave that this observer is watching.
  virtual void executing(Wave& /*wave*/, const Instruction& /*instruction*/) {}
  // At `s_nop 0`, by which a compiler can mark a place. The wave need not be watched.
  virtual void no_op(const Wave& /*wave*/) {}
  // The wave has reached the barrier. With a split barrier it may run on before it waits.
  virtual void barrier_signalled(const Wave& /*wave*/) {}
  virtual void barrier_passed() {}
  // At s_endpgm.
  virtual void wave_ended(const Wave& /*wave*/) {}
  // The wave goes no further, and its dispatch will fail.
  virtual void halted(const Wave& /*wave*/, const Halt& /*cause*/) {}

  // A watched wave runs several times more slowly. No observer's choice affects another's.
  void watch(Wave& wave, bool watches) const { wave.watchers = (wave.watchers & ~bit_) | (watches ? bit_ : 0); }
  bool is_watching(const Wave& wave) const { return (wave.watchers & bit_) != 0; }

 private:
  friend class Subscribers;
  // In Wave::watchers.
  uint32_t bit_ = 0;
};

// The observers of one work-group, listed by event, so that an event costs only what its subscribers do.
class Subscribers {
 public:
  static constexpr unsigned kMost = kMostObservers;

  void clear() {
    counts_ = {};
    observers_ = 0;
  }
  // The observer is borrowed until clear().
  void add(Observer& observer, Events events) {
    observer.bit_ = 1U << observers_++;
    for (const unsigned event : Lanes(events.bits)) lists_[event][counts_[event]++] = &observer;
  }
  std::span<Observer* const> to(Event event) const {
    const auto index = static_cast<unsigned>(event);
    return {lists_[index].data(), counts_[index]};
  }

 private:
  std::array<uint8_t, kEventKinds> counts_{};
  unsigned observers_ = 0;
  std::array<std::array<Observer*, kMost>, kEventKinds> lists_{};
};

// Spans an access to `space`, from before it is announced.
class AccessScope {
 public:
  AccessScope(Wave& wave, Space space) : wave_(wave), is_global_(space == Space::global) {}
  AccessScope(const AccessScope&) = delete;
  AccessScope& operator=(const AccessScope&) = delete;
  ~AccessScope() {
    if (is_global_)
      for (Observer* observer : wave_.around->subscribers->to(Event::global_accessed)) observer->accessed(wave_);
  }

 private:
  Wave& wave_;
  const bool is_global_;
};

}  // namespace aqlet::sim
