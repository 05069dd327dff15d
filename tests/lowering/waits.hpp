// Judges machine code: what stands between each write to LDS and the later accesses to the same array.
//
// The software GPU completes every write at once, so results cannot show a missing wait. This follows every path
// through a compiler's assembly instead. Line tables tie each instruction to a line of the source, and the caller says
// which arrays each line names.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "harness/process.hpp"

namespace aqlet::test {

// What holds on every path from a write to an access.
enum class Order : uint8_t { none, waited, waited_then_barrier };

struct Dependence {
  unsigned write_line = 0, access_line = 0;
  bool is_copy = false;

  auto operator<=>(const Dependence&) const = default;
};
using Orders = std::map<Dependence, Order>;

Orders orders_in(const std::string& assembly, const std::function<bool(unsigned, unsigned)>& lines_share_an_array);

// A line for each access that `tested` orders less than `reference` does, or that may overtake a direct copy.
Words missing_waits(const Orders& reference, const Orders& tested);

}  // namespace aqlet::test
