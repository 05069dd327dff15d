// Random HIP kernels that use LDS in many ways, and whose output is defined: none races or reads what nothing wrote.
//
// Each is called kernelN and has the arguments of the portable kernels. It runs as kGeneratedGroups work-groups of
// kGeneratedBlock work-items, with 4 bytes of dynamic LDS for each work-item.
#pragma once

#include <cstdint>
#include <string>

namespace aqlet::test {

constexpr uint32_t kGeneratedGroups = 2, kGeneratedBlock = 192;

// The kernels share helpers. Where one variable ends and the next begins with no barrier, the text has the macro GAP,
// which is empty unless the compiler's command line defines it.
std::string generate_kernels(unsigned seed, unsigned count);

}  // namespace aqlet::test
