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

// Generic code runs on the first that fits.
inline constexpr SimulatedBoard kSimulatedBoards[] = {
    {"gfx90a", 0x740f, 141},   // Instinct MI210
    {"gfx942", 0x74a1, 141},   // Instinct MI300X
    {"gfx950", 0x75a0, 141},   // Instinct MI350X
    {"gfx1030", 0x73bf, 143},  // Radeon RX 6800
    {"gfx1100", 0x744c, 145},  // Radeon RX 7900 XTX
    {"gfx1201", 0x7550, 152},  // Radeon RX 9070
    {"gfx906", 0x66a1, 141},   // Instinct MI50
    {"gfx908", 0x738c, 141},   // Instinct MI100
    {"gfx1101", 0x747e, 145},  // Radeon RX 7800 XT
    {"gfx1102", 0x7480, 145},  // Radeon RX 7600
    {"gfx1103", 0x15bf, 148},  // Radeon 780M
    {"gfx1150", 0x150e, 150},  // Radeon 890M
    {"gfx1151", 0x1586, 150},  // Radeon 8060S
    {"gfx1200", 0x7590, 152},  // Radeon RX 9060 XT
};

// Null for a processor that is not simulated.
constexpr const SimulatedBoard* find_simulated(std::string_view processor) {
  for (const SimulatedBoard& board : kSimulatedBoards)
    if (board.processor == processor) return &board;
  return nullptr;
}

}  // namespace aqlet::abi
