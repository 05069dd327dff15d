"""Opening devices."""

import ctypes
import functools
import importlib.util
import os
from pathlib import Path

from . import _aqlet
from ._aqlet import Device, DeviceInfo
from ._error import Error

# The GPUs that were opened through HIP, by name, which stay open. Their buffers are ordered against HIP's streams too.
through_hip: dict[str, Device] = {}


def full_name(name: str | None) -> str:
    return name or os.environ.get("AQLET_DEVICE") or "gpu:0"


@functools.cache
def prefer_rocr_of_pytorch() -> None:
    """A wheel of PyTorch brings its own ROCr, and the driver serves only one in a process."""
    spec = importlib.util.find_spec("torch")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (library := Path(folder, "lib", "libhsa-runtime64.so")).exists():
            ctypes.CDLL(str(library))


def refuse_simulator_options(name: str, **options: object) -> None:
    """A check that was asked for and not made would be a false pass."""
    for option, value in options.items():
        if value is not None and (option, value) != ("checks", "none"):
            raise Error(
                "invalid-argument",
                f"{option}={value!r} is only for a new software GPU, and would do nothing on {name}; leave it out, or "
                "name a device such as 'sim:gfx942'",
                {"device": name, "option": option},
            )


def open(
    name: str | None = None, *, checks: str | None = None, threads: int | None = None, kernel_deadline: float | None = None
) -> Device:
    """Opens "gpu:N" or "sim:TARGET"; by default $AQLET_DEVICE, else "gpu:0". Each "sim:" is a new GPU.

    The options are for the software GPU, and are refused for any other. `checks` is a list such as "bounds,lds-race",
    by default "all". `threads` is by default one for each core. A kernel that runs for more than `kernel_deadline`
    seconds is stopped.
    """
    name = full_name(name)
    if name.startswith("gpu:"):
        refuse_simulator_options(name, checks=checks, threads=threads, kernel_deadline=kernel_deadline)
        prefer_rocr_of_pytorch()
    return through_hip.get(name) or _aqlet.open(name, checks, threads or 0, kernel_deadline)


def gpus() -> list[DeviceInfo]:
    """The GPUs that the job was given, numbered as HIP numbers them. There are none without ROCm."""
    prefer_rocr_of_pytorch()
    return _aqlet.gpus()
