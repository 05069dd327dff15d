"""The host's cost of a launch from Python, beside Triton's own launcher. `tools/bench python` runs it on a GPU."""

import json
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy
import triton
import triton.language as tl
from triton.backends.amd.driver import HIPDriver

import aqlet

LAUNCHES, SAMPLES, ROUNDS = 2048, 3, 9
COUNT = 1024


@triton.jit  # type: ignore[untyped-decorator]
def saxpy(y, x, a, n, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(y + at, at < n) + a * tl.load(x + at, at < n), at < n)


class Tensor:
    """What Triton asks of a tensor, since PyTorch for the CPU has none on a GPU."""

    def __init__(self, buffer: aqlet.Buffer) -> None:
        self.dtype, self._buffer, self._address = tl.float32, buffer, buffer.data_ptr()

    def data_ptr(self) -> int:
        return self._address

    def ptr_range(self) -> int:
        return 4 * COUNT


def loops_of_triton(y: object, x: object) -> dict[str, Callable[[], None]]:
    kernel = saxpy[(4,)](y, x, 2.0, COUNT, BLOCK=256)

    def jit() -> None:
        for _ in range(LAUNCHES):
            saxpy[(4,)](y, x, 2.0, COUNT, BLOCK=256)

    def compiled() -> None:
        for _ in range(LAUNCHES):
            kernel[(4, 1, 1)](y, x, 2.0, COUNT, 256)

    return {"jit": jit, "compiled": compiled}


def driver_of_triton() -> Any:
    """Its two questions for PyTorch get answers that cost less than PyTorch's."""
    driver = HIPDriver()
    driver.get_current_device = lambda: 0
    driver.get_current_stream = lambda device: 0
    return driver


def main() -> None:
    # Opened through HIP, so that Triton's launcher knows the memory.
    device = aqlet.triton.use("gpu:0", stream=int)
    buffers = [device.zeros(COUNT, numpy.float32) for _ in range(2)]
    tensors = [Tensor(buffer) for buffer in buffers]
    own_driver, queue = driver_of_triton(), device.queue()
    kernel = device.load(sys.argv[1]).kernel("saxpy", "f32*, f32*, f32, i32")
    times = defaultdict(list)

    def on_queue() -> None:
        y, x = buffers
        for _ in range(LAUNCHES):
            queue.launch(kernel, y, x, 2.0, COUNT, groups=4, block=256)

    def measure(prefix: str, loops: dict[str, Callable[[], None]]) -> None:
        for name, loop in loops.items():
            for _ in range(SAMPLES):
                device.synchronize()
                start = time.thread_time_ns()
                loop()
                times[f"{prefix}_{name}_ns"].append((time.thread_time_ns() - start) / LAUNCHES)

    for _ in range(ROUNDS):
        aqlet.triton.reset()
        triton.runtime.driver.set_active(own_driver)
        measure("triton", loops_of_triton(*tensors))
        measure("queue", {"launch": on_queue})
        aqlet.triton.use("gpu:0")
        measure("aqlet", loops_of_triton(*tensors))
        measure("aqlet_buffers", loops_of_triton(*buffers))
        aqlet.triton.use("gpu:0", stream=int)
        measure("aqlet_stream", loops_of_triton(*tensors))

    costs = {name: statistics.median(samples) for name, samples in times.items()}
    result: dict[str, object] = {"runtime": device.info.runtime_version, "triton": triton.__version__}
    result |= {name: round(cost) for name, cost in costs.items()}
    for name, cost in costs.items():
        if not name.startswith("triton"):
            peer = costs["triton_jit_ns" if name.endswith("_jit_ns") else "triton_compiled_ns"]
            result[name.replace("_ns", "_times_cheaper")] = round(peer / cost, 1)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
