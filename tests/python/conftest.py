import os

import aqlet
import numpy
import pytest
from harness import CACHE, compile_kernels

os.environ.setdefault("TRITON_CACHE_DIR", str(CACHE / "triton"))


@pytest.fixture
def device():
    return aqlet.open("sim:gfx942")


@pytest.fixture
def queue(device):
    return device.queue()


@pytest.fixture
def typed(device):
    return device.load(compile_kernels("kernels/test/typed.hip"))


@pytest.fixture
def untyped(device):
    return device.load(compile_kernels("kernels/test/runtime.hip"))


@pytest.fixture
def gate(device, untyped):
    """Holds a queue until it is opened."""

    class Gate:
        flag, out = device.pinned(1, numpy.uint32), device.zeros(1, numpy.uint32)
        on_host = numpy.from_dlpack(flag)

        def hold(self, queue, out=out):
            queue.launch(untyped.kernel("wait_then_store"), self.flag, out, numpy.uint32(7), groups=1, block=1)

        def open(self):
            self.on_host[0] = 1

    made = Gate()
    yield made
    made.open()


@pytest.fixture
def triton_device():
    yield aqlet.triton.use("sim:gfx942")
    aqlet.triton.reset()
