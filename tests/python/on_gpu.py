"""The package on gpu:0, through the real ROCr and HIP. test_on_gpu.py runs this under `aqlet exec`."""

import ctypes
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import aqlet
import numpy
import triton
from harness import compile_kernels, refused
from triton_kernels import add


def buffers_and_dlpack(device):
    scale, queue = device.load(compile_kernels("kernels/test/typed.hip", "gfx90a")).kernel("scale"), device.queue()
    buffer = device.upload(numpy.ones(4, numpy.float32))
    assert buffer.__dlpack_device__() == (10, 0)
    borrowed = device.from_dlpack(buffer[2:])
    assert borrowed.data_ptr() == buffer.data_ptr() + 8
    queue.launch(scale, borrowed, 3, 2, groups=1, block=2)
    assert buffer.numpy().tolist() == [1, 1, 3, 3]
    with refused("argument-type", "upload"):
        queue.launch(scale, numpy.ones(4, numpy.float32), 3, 2, groups=1, block=2)


def triton_on_a_queue(device):
    assert aqlet.triton.use("gpu:0") == device
    ones, total = device.upload(numpy.ones(100, numpy.float32)), device.zeros(100, numpy.float32)
    for _ in range(5):
        add[(2,)](ones, total, total, 100)
    array = numpy.zeros(101, numpy.float32)
    add[(2,)](total, ones, array[1:], 100)
    assert array.tolist() == [0] + [6] * 100
    assert triton.testing.do_bench(lambda: add[(2,)](ones, total, total, 100), warmup=0, rep=0) > 0


def triton_on_the_current_stream(hip, opened_before):
    """A stand-in for PyTorch for ROCm names the stream. HIP's own work before and after a launch must stay in order."""

    def call(name, *args):
        assert getattr(hip, name)(*(ctypes.c_void_p(arg) if isinstance(arg, int) else arg for arg in args)) == 0, name

    streams, current = [ctypes.c_void_p(), ctypes.c_void_p()], 0
    for stream in streams:
        call("hipStreamCreateWithFlags", ctypes.byref(stream), 1)
    torch = sys.modules["torch"]
    torch.version = SimpleNamespace(hip="7")
    torch.cuda.is_available = lambda: True
    torch._C._cuda_getCurrentRawStream = lambda ordinal: streams[current].value

    device = aqlet.triton.use("gpu:0")
    assert aqlet.open("gpu:0") == device
    x, out, result = (device.zeros(64, numpy.int32) for _ in range(3))
    flag = device.pinned(1, numpy.uint32)
    flag_on_host = numpy.from_dlpack(flag)
    add[(1,)](x, x, out, 64)
    for current, stream in enumerate(streams):
        device.synchronize()
        flag_on_host[0] = 0
        call("hipStreamWaitValue32", stream, flag.data_ptr(), 1, 1, 0xFFFFFFFF)
        call("hipMemsetD32Async", x.data_ptr(), current + 1, 64, stream)
        add[(1,)](x, x, out, 64)
        call("hipMemcpyAsync", result.data_ptr(), out.data_ptr(), 256, 3, stream)
        flag_on_host[0] = 1
        assert result.numpy().tolist() == [2 * (current + 1)] * 64

    array = numpy.zeros(64, numpy.int32)
    add[(1,)](x, opened_before.upload(numpy.ones(64, numpy.int32)), array, 64)
    assert array.tolist() == [3] * 64


# HIP 5 does not load Triton's code objects. On the virtual device, HIP starts only before ROCr's first copies.
hip = ctypes.CDLL(str(Path(os.environ["ROCM_PATH"], "lib/libamdhip64.so"))) if os.environ["ROCM_PATH"] else None
assert not hip or hip.hipInit(0) == 0
gpu = aqlet.open("gpu:0")
assert gpu.info.simulated and aqlet.gpus()[0].target == gpu.info.target
buffers_and_dlpack(gpu)
triton_on_a_queue(gpu)
if hip:
    triton_on_the_current_stream(hip, gpu)
print("passed")
