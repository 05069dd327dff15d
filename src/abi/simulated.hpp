// The processors that the software GPU can be. CMake and tools/test read their names from the rows below.
#pragma once

#include <cstdint>
#include <string_view>

namespace aqlet::abi {

// The board that the virtual KFD shows. ROCm trusts a PCI ID that it knows more than the stated version, so the two
// must agree.
struct SimulatedBoard {
  std::string_view processor;
  uint32_t pci_id, drm_family;
};

inline constexpr SimulatedBoard kSimulatedBoards[] = {
    {"gfx90a", 0x740f, 141},   // Instinct MI210
    {"gfx942", 0x74a1, 141},   // Instinct MI300X
    {"gfx950", 0x75a0, 141},   // Instinct MI350X
    {"gfx1030", 0x73bf, 143},  // Radeon RX 6800
    {"gfx1100", 0x744c, 145},  // Radeon RX 7900 XTX
    {"gfx1201", 0x7550, 152},  // Radeon RX 9070
};

// Null for a processor that is not simulated.
constexpr const SimulatedBoard* find_simulated(std::string_view processor) {
  for (const SimulatedBoard& board : kSimulatedBoards)
    if (board.processor == processor) return &board;
  return nullptr;
}

}  // namespace aqlet::abi
