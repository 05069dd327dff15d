"""Triton's launches through aqlet, on an AMD GPU or on the software GPU.

    aqlet.triton.use("sim:gfx942")
    add[grid](x, y, out, n, BLOCK=256)

The arguments may be NumPy arrays, aqlet's buffers, or tensors.
"""

from collections.abc import Callable

import triton
from triton.runtime import driver as drivers

from .. import _aqlet, _devices
from .._aqlet import Device, Queue
from .._error import Error
from . import _patches
from ._driver import Driver, stream_of_pytorch

__all__ = ["queue", "reset", "synchronize", "use"]

# The driver that Triton had before use(). It is empty while aqlet is not in use.
_displaced: list[object] = []


def use(
    device: str | Device | None = None,
    *,
    checks: str | None = None,
    threads: int | None = None,
    kernel_deadline: float | None = None,
    stream: Callable[[], int] | None = None,
) -> Device:
    """From now on Triton compiles for this device and launches through aqlet. Returns the device.

    A name and its options are those of aqlet.open. With PyTorch for ROCm, launches on a GPU go to PyTorch's current
    stream. `stream` may give another hipStream_t, as an integer, at each launch. With neither, they go to `queue()`.
    """
    if not triton.__version__.startswith("3.6."):
        raise Error("unsupported", f"aqlet works with Triton 3.6, and this is {triton.__version__}; install triton==3.6.*")
    if triton.knobs.runtime.interpret:
        raise Error("invalid-argument", "Triton's interpreter is on, so no kernel would reach aqlet; unset TRITON_INTERPRET")

    name = device.info.name if isinstance(device, Device) else _devices.full_name(device)
    if isinstance(device, Device) or name.startswith("gpu:"):
        _devices.refuse_simulator_options(name, checks=checks, threads=threads, kernel_deadline=kernel_deadline)
    # Without `bounds`, a kernel that strays from an array that is used in place could damage the interpreter's memory.
    borrows = name.startswith("sim:") and not isinstance(device, Device) and _aqlet.has_check(checks or "all", "bounds")

    if name.startswith("gpu:") and name[4:].isdecimal() and (stream := stream or stream_of_pytorch(int(name[4:]))):
        device = _devices.through_hip.setdefault(name, _aqlet.open_through_hip(int(name[4:])))
    elif stream:
        raise Error("invalid-argument", f"{name} has no HIP streams; leave `stream` out")
    elif not isinstance(device, Device):
        device = _devices.open(name, checks=checks, threads=threads, kernel_deadline=kernel_deadline)

    if _displaced:
        synchronize()
    else:
        _displaced.append(drivers._active)
        _patches.apply()
    driver = Driver(device, stream)
    _aqlet.triton_start(device, driver, driver.get_current_device(), stream, borrows)
    drivers.set_active(driver)
    return device


def reset() -> None:
    """Waits for the launches so far, and leaves Triton as it was before use()."""
    if not _displaced:
        return
    try:
        synchronize()
    finally:
        _patches.undo()
        _aqlet.triton_stop()
        earlier = _displaced.pop()
        if isinstance(drivers._active, Driver):
            drivers.set_active(earlier)


def synchronize() -> None:
    """Waits for Triton's launches, and raises what went wrong in them."""
    _aqlet.triton_wait()


def queue() -> Queue:
    """The queue that Triton's launches go to, unless they go to a stream. After an error it is a new one."""
    return _aqlet.triton_queue()
