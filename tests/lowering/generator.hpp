// Random HIP kernels that use LDS in many ways, and whose output is defined: none races or reads what nothing wrote.
//
// Each is called kernelN and has the arguments of the portable kernels; some then have a `local` argument of
// kGeneratedLocalBytes. It runs as kGeneratedGroups work-groups of kGeneratedBlock work-items, with 4 bytes of dynamic
// LDS for each work-item.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace aqlet::test {

constexpr uint32_t kGeneratedGroups = 2, kGeneratedBlock = 192, kGeneratedLocalBytes = 1200;

// The kernels share helpers. Where one variable ends and the next begins with no barrier, the text has the macro GAP,
// which is empty unless the compiler's command line defines it. On a target without direct copies, stores stand in.
// No array has fewer than `least_length` elements.
std::string generate_kernels(unsigned seed, unsigned count, unsigned least_length);

// The LDS arrays that each line of such a text names, by line number. Each access has a line of its own.
std::vector<std::set<std::string>> arrays_by_line(const std::string& text);

}  // namespace aqlet::test
