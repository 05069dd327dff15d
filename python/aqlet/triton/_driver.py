"""What Triton asks of a driver."""

import functools
import importlib
import importlib.util
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import triton
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from .. import _aqlet
from .._aqlet import Device, Recording
from .._error import Error
from ._signature import slots_of


class DeviceKey(int):
    """A device's number, which equals no other object.

    Triton files its kernels under the number. They must be kept apart from those of another target, and from those
    that Triton's own driver launches on the same GPU.
    """

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


@functools.cache
def key_for(ordinal: int, processor: str) -> DeviceKey:
    return DeviceKey(ordinal)


def pytorch_for_rocm() -> Any:
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    return torch if torch and torch.version.hip and torch.cuda.is_available() else None


def stream_of_pytorch(ordinal: int) -> Callable[[], int] | None:
    torch = pytorch_for_rocm()
    return functools.partial(torch._C._cuda_getCurrentRawStream, ordinal) if torch else None


def make_launcher(source: Any, metadata: Any) -> _aqlet.TritonLauncher:
    for is_needed, what in (
        (metadata.launch_cooperative_grid, "a cooperative launch"),
        (metadata.num_ctas > 1, "clusters of work-groups"),
        (getattr(metadata, "profile_scratch_size", 0), "memory for Proton's instrumentation"),
    ):
        if is_needed:
            message = f"kernel '{metadata.name}' needs {what}, which aqlet does not offer"
            raise Error("unsupported", message, {"kernel": metadata.name})
    return _aqlet.TritonLauncher(slots_of(source), metadata.num_warps * metadata.warp_size, metadata.shared)


class Event:
    """As much of torch.cuda.Event as triton.testing.do_bench uses."""

    def __init__(self, enable_timing: bool = False) -> None:
        self._mark: _aqlet.Event | None = None

    def record(self) -> None:
        if triton.runtime.driver.active.stream:
            _aqlet.triton_wait()
        self._mark = _aqlet.triton_queue().mark()

    def elapsed_time(self, end: "Event") -> float:
        """In milliseconds."""
        if not self._mark or not end._mark:
            raise Error("invalid-argument", "an event has no time until it has been recorded")
        return 1000 * end._mark.since(self._mark)


class DeviceInterface:
    """As much of torch.cuda."""

    Event = Event
    synchronize = staticmethod(_aqlet.triton_wait)


def run_once(call: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object) -> float | list[float]:
    """The autotuner's benchmark on the software GPU. Its time says little of a GPU's, but each run is checked."""
    before = _aqlet.triton_time_waited()
    call()
    milliseconds = 1000 * (_aqlet.triton_time_waited() - before)
    return [milliseconds] * len(quantiles) if quantiles else milliseconds


class Driver(DriverBase):  # type: ignore[misc]
    """It is its own `utils` too."""

    launcher_cls = staticmethod(make_launcher)

    def __init__(self, device: Device, stream: Callable[[], int] | None) -> None:
        super().__init__()
        # Not the device: a driver that has been replaced must not keep it open.
        self.info = device.info
        self.stream = stream
        self.is_simulator = self.info.name.startswith("sim:")
        self.processor = self.info.target.split(":")[0]
        self.wave_size = 64 if self.processor.startswith("gfx9") else 32
        self._key = key_for(0 if self.is_simulator else int(self.info.name[4:]), self.processor)

    @property
    def utils(self) -> "Driver":
        return self

    @classmethod
    def is_active(cls) -> bool:
        return isinstance(triton.runtime.driver._active, cls)

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(ty_to_cpp(ty))

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.processor, self.wave_size)

    def get_current_device(self) -> int:
        return self._key

    def set_current_device(self, device: int) -> None:
        if int(device) != int(self._key):
            raise Error("invalid-argument", f"Triton launches on {self.info.name}; call aqlet.triton.use for another GPU")

    def get_current_stream(self, device: int | None = None) -> int:
        return self.stream() if self.stream else 0

    def get_active_torch_device(self) -> Any:
        torch = importlib.import_module("torch")
        return torch.device("cuda", int(self._key)) if self.stream and pytorch_for_rocm() else torch.device("cpu")

    def get_device_interface(self) -> Any:
        follows_pytorch = isinstance(self.stream, functools.partial) and pytorch_for_rocm()
        return follows_pytorch.cuda if follows_pytorch else DeviceInterface

    def get_benchmarker(self) -> Any:
        return run_once if self.is_simulator else importlib.import_module("triton.testing").do_bench

    def get_empty_cache_for_benchmark(self) -> Recording | None:
        """A fill of more memory than any cache holds. The software GPU has none to empty."""
        if self.info.simulated:
            return None
        device = _aqlet.triton_queue().device
        recorder = device.recorder()
        recorder.fill(device.empty(64 << 20, numpy.uint32), 0)
        return recorder.finish()

    def clear_cache(self, cache: Recording | None) -> None:
        if cache is not None:
            queue = _aqlet.triton_queue()
            queue.submit(cache)
            if self.stream:
                queue.wait()

    def load_binary(self, name: str, code: bytes, shared: int, device: int) -> tuple[object, object, int, int, int]:
        """The module, the function, its registers, its words of private memory, and its largest block."""
        program = _aqlet.TritonProgram(name, code)
        info = program.load()
        return program, program, info.vgpr_count, info.private_size // 4, info.max_block_size

    def get_device_properties(self, device: int | None = None) -> dict[str, int | str]:
        """As HIP reports them, but for the clocks and the bus, which aqlet does not know."""
        return {
            "arch": self.info.target,
            "max_num_regs": 65536,
            "max_shared_mem": self.info.max_lds,
            "max_threads_per_sm": 2048,
            "multiprocessor_count": self.info.compute_units // (1 if self.wave_size == 64 else 2),
            "warpSize": self.wave_size,
        }
