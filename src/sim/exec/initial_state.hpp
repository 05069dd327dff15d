// The registers with which a wave starts, as the kernel descriptor asks for them.
#pragma once

#include "sim/exec/launch.hpp"

namespace aqlet::sim {

// The wave's index, size and surroundings are set. Throws Halt if arguments to preload cannot be read.
void start_wave(Wave& wave, const Launch& launch);

}  // namespace aqlet::sim
