"""Fast, checked kernel launches for AMD GPUs, with a software GPU that runs the same machine code.

    device = aqlet.open("sim:gfx942")
    scale, queue = device.load("k.hsaco").kernel("scale"), device.queue()
    y = device.upload(numpy.full(4, 3, numpy.float32))
    queue.launch(scale, y, 2, 4, groups=1, block=4)
    y.numpy()

aqlet.triton makes Triton launch through aqlet.
"""

import atexit
import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from . import _aqlet
from ._aqlet import (
    ArgInfo,
    Buffer,
    CodeObject,
    DeclaredArg,
    DeclaredField,
    Device,
    DeviceInfo,
    Event,
    Expression,
    File,
    Kernel,
    KernelInfo,
    LaunchPlan,
    LdsVariable,
    Local,
    Module,
    Occupancy,
    Queue,
    Recorder,
    Recording,
    Region,
    ceil_divide,
    maximum,
    minimum,
    reads,
    simulated_targets,
    writes,
)
from ._devices import gpus, open
from ._error import Error

__all__ = [
    "ArgInfo",
    "Buffer",
    "CodeObject",
    "DeclaredArg",
    "DeclaredField",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "Expression",
    "File",
    "Kernel",
    "KernelInfo",
    "LaunchPlan",
    "LdsVariable",
    "Local",
    "Module",
    "Occupancy",
    "Queue",
    "Recorder",
    "Recording",
    "Region",
    "ceil_divide",
    "gpus",
    "maximum",
    "minimum",
    "open",
    "reads",
    "simulated_targets",
    "writes",
]
__version__: str = _aqlet.version

if TYPE_CHECKING:
    from . import triton as triton
else:

    def __getattr__(name: str) -> ModuleType:
        # Triton is optional, and slow to import.
        if name == "triton":
            return importlib.import_module(".triton", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@atexit.register
def _at_exit() -> None:
    _aqlet.triton_stop()
    _aqlet.deliver()
    # Kernels that are still running print straight to the process's streams, which must come after Python's text.
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            continue
    _aqlet.close_mailbox()
