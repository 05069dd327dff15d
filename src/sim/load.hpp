// Loads libaqlet-sim.so, for the hosts of the software GPU. It is inline because they link nothing of this room.
#pragma once

#include <memory>

#include "sim/machine.hpp"
#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace aqlet::sim {

// Throws no_such_device.
inline std::unique_ptr<Machine> load_machine() {
  const auto library = SharedLibrary::sibling("libaqlet-sim.so");
  decltype(aqlet_sim_create_machine)* create = nullptr;
  library.bind(create, "aqlet_sim_create_machine");
  if (Machine* machine = create(kInterfaceVersion)) return std::unique_ptr<Machine>(machine);
  throw make_error(Errc::no_such_device, "{library} is from another release of aqlet; install one release whole",
                   {{"library", library.path().native()}});
}

}  // namespace aqlet::sim
