// A moment after the static destructors of the program and of all its libraries, which may still free memory.
#pragma once

namespace aqlet {

// Has `action` called then, if this very process ends by exit(). Each library has room for one. Thread-safe.
void at_last_exit(void (*action)());

}  // namespace aqlet
