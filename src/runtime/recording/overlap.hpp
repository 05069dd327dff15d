// Decides which launches of a recording need the barrier bit, from the memory that they declare. Plain values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace aqlet::detail {

// What one launch may touch, whatever values a submit sets.
struct Accesses {
  struct Range {
    uint64_t start, end;
    bool is_written;
  };

  std::vector<Range> ranges;
  // False if it may touch anything else too.
  bool is_complete = false;
};

// The launches since the last barrier, any of which may still be running.
class Overlap {
 public:
  // A range that one of them writes, or that one of them reads and the next would write.
  std::optional<Accesses::Range> conflict_with(const Accesses& next) const;
  bool allows(const Accesses& next) const { return is_complete_ && next.is_complete && !conflict_with(next); }
  void add(const Accesses& next, bool has_barrier);

 private:
  // The end of each range, by its start. They neither overlap nor touch.
  using Ranges = std::map<uint64_t, uint64_t>;

  Ranges read_, written_;
  // Nothing is known of what comes before a recording.
  bool is_complete_ = false;
};

}  // namespace aqlet::detail
