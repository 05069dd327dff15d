// The public questions about the software GPU that need no device.
#include "abi/simulated.hpp"
#include "abi/target.hpp"
#include "aqlet/simulator.hpp"
#include "drivers/sim/system.hpp"
#include "runtime/process.hpp"

namespace aqlet {

std::vector<Target> simulated_targets() {
  std::vector<Target> targets;
  for (const abi::SimulatedBoard& board : abi::kSimulatedBoards) targets.push_back({std::string(board.processor)});
  return targets;
}

std::vector<UnsupportedInstruction> unsupported_instructions(const CodeObject& code, const Target& device) {
  const Target target = abi::simulated_target(device.id());
  File(code).code_objects(target);
  std::vector<UnsupportedInstruction> result;
  for (const auto& missing :
       runtime::shared_instance<sim::System>()->machine().missing_instructions(code.image(), target.processor))
    result.push_back({missing.mnemonic, missing.example, missing.function, missing.count});
  return result;
}

}  // namespace aqlet
