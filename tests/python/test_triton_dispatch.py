"""The native path of kernel[grid](...) against Triton's own choice."""

import collections
import gc
import itertools
import random
import sys
import weakref

import numpy
import pytest
import torch
import triton
import triton.language as tl
from triton_kernels import add, put

pytestmark = pytest.mark.usefixtures("triton_device")
STEP = tl.constexpr(1)


def python_calls(action):
    names = []
    sys.setprofile(lambda frame, event, _: names.append(frame.f_code.co_name) if event == "call" else None)
    try:
        action()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_a_known_call_runs_no_python(triton_device):
    array, tensor, buffer = numpy.ones(64, "float32"), torch.ones(64), triton_device.zeros(64, "float32")
    for call in (
        lambda: add[(1,)](array, tensor, buffer, 64),
        lambda: add[(1,)](array, n=64, out=buffer, y=tensor, BLOCK=64, num_warps=4),
        lambda: add.run(array, tensor, buffer, 64, grid=(1,), warmup=False),
    ):
        assert "run" in python_calls(call)
        buffer.fill(0)
        assert python_calls(call) == []
        assert buffer.numpy().tolist() == [2] * 64
    kernel = add[(1,)](array, tensor, buffer, 64)
    assert python_calls(lambda: kernel[(1, 1, 1)](array, tensor, buffer, 64, 64)) == []


class Pointer:
    def __init__(self, address, dtype, size):
        self.data_ptr, self.dtype, self.ptr_range = lambda: address, dtype, lambda: size


def test_it_picks_the_kernel_that_triton_would(triton_device, monkeypatch):
    @triton.jit(do_not_specialize=["b"], do_not_specialize_on_alignment=["c"])
    def probe(a, b=2, c=3, MODE: tl.constexpr = 0):
        pass

    # Compiling thousands of variants would take an hour, and an empty grid needs only their signatures.
    real = put.warmup(torch.float32, 2.0, grid=(1,))

    def compile_nothing(source, target, options):
        kernel = object.__new__(type(real))
        vars(kernel).update(vars(real), src=source, module=None, function=None, _run=None)
        return kernel

    probe.device_caches[triton.runtime.driver.active.get_current_device()]
    monkeypatch.setattr(probe, "compile", compile_nothing)

    Pair = collections.namedtuple("Pair", "left right")
    array, tensor, buffer = numpy.zeros(8, "float32"), torch.zeros(8), triton_device.zeros(8, "float32")
    values = [0, 1, 2, 16, -16, -1, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**63, True, False, 1.0, 0.5, None]
    values += [numpy.int32(1), numpy.float32(1), tl.constexpr(3), tl.constexpr(4), add, put]
    values += [array, array[1:], array[4:], array[4::-1], array.view("int32"), array.view("uint32"), array.view("bool")]
    values += [tensor, tensor[1:], tensor.half(), tensor.bfloat16(), triton.reinterpret(tensor, tl.int32)]
    values += [buffer, buffer[1:], buffer.view("int32"), buffer.view("uint32")]
    values += [Pointer(*facts) for facts in itertools.product([4096, 4100], [torch.float32, tl.int8], [2**31 - 1, 2**31])]
    values += [(), (1,), (2,), (2, 2), ((2,), 2), (2, (2,)), Pair(2, 2), (array, 16), (array[1:], 16)]
    modes = [0, 1, True, 1.0, 2, "a", "b", None, tl.float16, tl.float32, (1, 2), (1, 3), add, put]
    options = [{}, {"num_warps": 2}, {"num_warps": 8}, {"num_stages": 2}, {"debug": True}]

    calls = [((value,), {}) for value in values] + [((2,), {name: value}) for name in "bc" for value in values]
    calls += [((2, 2, 3, mode), {}) for mode in modes] + [((2,), {"MODE": mode}) for mode in modes]
    calls += [((2,), option) for option in options] + [((), {"c": 1, "a": 16}), ((), {"a": 1, "c": 16})]
    chosen, quick = set(), 0
    for buffer_ops, debug in [("1", False), ("0", False), ("1", True)]:
        monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", buffer_ops)
        monkeypatch.setattr(triton.knobs.runtime, "debug", debug)
        for args, named in random.Random(1).sample(calls * 2, 2 * len(calls)):
            launched = []
            names = python_calls(lambda: launched.append(probe[(0,)](*args, **named)))  # noqa: B023
            assert launched[0] is probe.run(*args, grid=None, warmup=True, **named), (args, named)
            chosen.add(launched[0])
            quick += "run" not in names
    assert len(chosen) > 200 and quick > 0.95 * 3 * len(calls)


def test_hooks_and_overrides_see_every_call(monkeypatch):
    @triton.jit
    def hooked(out):
        tl.store(out, STEP)

    out, seen = numpy.zeros(1, "int32"), []
    kernel = hooked[(1,)](out)
    assert hooked[(1,)](out) is kernel

    with monkeypatch.context() as patch:
        patch.setattr(triton.knobs.runtime.launch_exit_hook, "calls", [lambda facts: seen.append(facts.get()["name"])])
        hooked[(1,)](out)
        kernel[(1, 1, 1)](out)
    with monkeypatch.context() as patch:
        patch.setattr(hooked, "pre_run_hooks", [lambda *args, **options: seen.append("before")])
        hooked[(1,)](out)
    with monkeypatch.context() as patch:
        patch.setitem(vars(hooked), "run", lambda out, grid, warmup: seen.append(grid))
        hooked[(5,)](out)
    assert seen == ["hooked", "hooked", "before", (5,)]

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="STEP has changed"):
        patch.setitem(globals(), "STEP", tl.constexpr(2))
        hooked[(1,)](out)

    for kernels, *_ in hooked.device_caches.values():
        kernels.clear()
    assert hooked[(1,)](out) is not kernel

    alive = weakref.ref(hooked)
    del hooked, kernel, kernels, _, patch
    gc.collect()
    assert alive() is None
