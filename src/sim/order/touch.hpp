// What the shadow of global memory remembers of one access to one line. Plain values.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/order/past.hpp"

namespace aqlet::sim {

constexpr uint64_t kLineBytes = 64;
// One bit for each byte of a line.
using ByteMask = uint64_t;
// Counts the accesses of one work-group.
using GroupTime = uint32_t;

// How far a wave's fences had come at some moment. Each is the time of the last access that it covers.
struct Fenced {
  friend bool operator==(const Fenced&, const Fenced&) = default;

  // The accesses of the group's other waves that come before this wave's.
  GroupTime ordered = 0;
  // The wave's own stores that have completed.
  GroupTime completed = 0;
  // The group's stores that have been written back from a cache that other compute units do not share.
  GroupTime written_back = 0;
};

struct Touch {
  enum class Kind : uint8_t {
    load,
    // It may read any store: most targets do not mark atomic ones, and lock-free lists read links that are being
    // reused.
    atomic_load,
    store,
    atomic_store,
    // An atomic operation that returns nothing, and one that returns the old value.
    update,
    fetch,
    // One that may be trying a lock, which any store may give back: it swaps, or the code waits on it.
    exchange,
  };
  static constexpr GroupTime kLongestSpan = UINT16_MAX;

  // For a copy or the host, which have no instruction.
  static Touch of_transfer(PacketId packet, ByteMask bytes, Kind kind = Kind::store) {
    Touch touch;
    touch.bytes = bytes;
    touch.packet = packet;
    touch.kind = kind;
    return touch;
  }

  bool is_load() const { return kind < Kind::store; }
  bool is_store() const { return kind == Kind::store || kind == Kind::atomic_store; }
  bool is_update() const { return kind >= Kind::update; }
  bool learns() const { return kind == Kind::atomic_load || kind >= Kind::fetch; }

  unsigned lane_at(unsigned byte) const { return stride == 0 ? lane : lane + (byte - origin) / stride; }

  GroupTime last_time() const { return time + span; }
  // Fences that lie far back seem later than they were, which can only hide a finding.
  void set_fenced(const Fenced& fenced) {
    const auto age = [&](GroupTime then) { return std::min(last_time() - then, kLongestSpan); };
    ordered_age = age(fenced.ordered);
    completed_age = age(fenced.completed);
    written_back_age = age(fenced.written_back);
  }
  Fenced fenced() const {
    return {last_time() - ordered_age, last_time() - completed_age, last_time() - written_back_age};
  }

  ByteMask bytes = 0;
  PacketId packet = 0;
  // The low halves of the group's index and of the instruction's address.
  uint32_t group = 0, pc = 0;
  // A loop's accesses to one line share a touch. They came at `time`, and up to `span` later.
  GroupTime time = 0;
  uint16_t span = 0;
  // At the last of them. Any store may turn out to be a flag.
  uint16_t ordered_age = 0, completed_age = 0, written_back_age = 0;
  uint16_t wave : 5 = 0, lane : 6 = 0;
  Kind kind : 3 = Kind::store;
  // The store stays in a cache until a fence writes it back.
  bool lingers : 1 = false;
  // The bytes of `lane` start at `origin`, which may be before the line, and those of each next lane `stride` later.
  uint8_t stride = 0;
  int8_t origin = 0;
};

// Whether two accesses to one byte need an order. Of two stores, that is so only if their values differ.
constexpr bool conflict(Touch::Kind one, Touch::Kind other) {
  using enum Touch::Kind;
  const auto [first, second] = std::minmax(one, other);
  if (first == load) return second >= store;
  return first == store && second != exchange;
}

}  // namespace aqlet::sim
