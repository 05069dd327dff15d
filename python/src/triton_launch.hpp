// Launches Triton's compiled kernels on the device that aqlet.triton.use chose. Everything here needs the GIL.
#pragma once

#include "objects.hpp"

namespace aqlet::python {

// What stands for the device in Triton's caches, if `driver` is the one in use; otherwise null.
nb::handle triton_device_key(nb::handle driver);

// Launches a CompiledKernel, with `args` for all of its parameters. Returns false, having done nothing, if its launcher
// is not aqlet's or has not been made yet. `stream` may be null.
bool launch_compiled(nb::handle compiled, nb::handle grid, nb::handle stream, std::span<PyObject* const> args);
bool has_launcher(nb::handle compiled);

// For one of Triton's launch hooks, which is None, a chain or a function.
bool has_calls(nb::handle hook);

}  // namespace aqlet::python
