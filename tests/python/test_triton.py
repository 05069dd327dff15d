"""Triton's kernels on the software GPU."""

import inspect
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import aqlet
import numpy
import pytest
import torch
import triton
import triton.language as tl
from harness import only_in_full, refused
from triton.tools.tensor_descriptor import TensorDescriptor
from triton_kernels import add, copy, put

pytestmark = pytest.mark.usefixtures("triton_device")


def numbers(count=100):
    return numpy.arange(count, dtype=numpy.float32)


def test_arrays_tensors_and_buffers_mix(triton_device):
    other = aqlet.open("sim:gfx942")
    for out in (numbers(), torch.zeros(100), triton_device.empty(100, "float32"), other.zeros(100, "float32"), other.from_dlpack(numbers())):
        add[lambda meta: (triton.cdiv(meta["n"], meta["BLOCK"]),)](numbers(), torch.ones(100), out, numpy.int64(100))
        assert numpy.from_dlpack(out).tolist() == (numbers() + 1).tolist()


@pytest.mark.parametrize("checks", ["all", "none"], ids=["in place", "copied"])
def test_views_keep_their_strides_and_share_their_array(checks):
    aqlet.triton.use("sim:gfx942", checks=checks)
    array = numbers(16)
    copy[(1,)](array[1::2], 2, array[::2], 2, 8)
    assert array.tolist() == [value | 1 for value in range(16)]

    out = numbers(8)
    copy[(1,)](numbers(8)[::-1], -1, out, 1, 8)
    assert out.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]

    tensor = torch.zeros(4, 4)
    copy[(1,)](numbers(4), 1, tensor[:, 1], 4, 4)
    assert tensor.T.tolist() == [[0] * 4, [0, 1, 2, 3], [0] * 4, [0] * 4]

    addresses = numpy.zeros(2, numpy.int64)
    for view in (array[3:], numpy.frombuffer(bytearray(64), numpy.float32, offset=12)):
        where[(1,)](view, view[1:], addresses)
        assert addresses[0] % 16 == view.ctypes.data % 16 and addresses[1] - addresses[0] == 4


@triton.jit(do_not_specialize=["one", "other"])
def where(one, other, out):
    tl.store(out, one.to(tl.int64))
    tl.store(out + 1, other.to(tl.int64))


def test_a_read_only_array_is_not_written():
    frozen, out = numpy.frombuffer(numbers(8).tobytes(), numpy.float32), numpy.zeros(8, numpy.float32)
    copy[(1,)](frozen, 1, out, 1, 8)
    assert out.tolist() == frozen.tolist()
    with pytest.warns(RuntimeWarning, match="read-only"):
        copy[(1,)](out + 1, 1, frozen, 1, 8)
    assert frozen.tolist() == numbers(8).tolist()


@pytest.mark.parametrize(
    "array",
    [numbers().astype(">f4"), numpy.zeros(4, object), numpy.zeros(4, complex), numpy.frombuffer(bytearray(9), "f4", offset=1)],
    ids=["byte order", "objects", "complex", "misaligned"],
)
def test_an_array_that_would_be_misread_is_refused(array):
    add[(1,)](numbers(), numbers(), numbers(), 2)
    with refused("argument-type"):
        add[(1,)](array, numbers(), numbers(), 2)


@triton.jit
def wrong_mask(out, n):
    at = tl.arange(0, 64)
    tl.store(out + at, 1.0, at <= n)


def test_a_wrong_mask_is_raised_with_its_line():
    source, first = inspect.getsourcelines(wrong_mask.fn)
    for out in (numbers(10), torch.zeros(10)):
        with refused("global-out-of-bounds", "passed as out") as caught:
            wrong_mask[(1,)](out, 10)
        assert (caught.value.file, caught.value.line) == (__file__, first + len(source) - 1)
        assert "allocated" not in str(caught.value)
    wrong_mask[(1,)](out, 9)
    assert out.tolist() == [1] * 10


def test_a_finding_names_its_own_file_where_another_has_the_same_kernel(tmp_path):
    for name in ("one.py", "other.py"):
        path = tmp_path / name
        path.write_text("import triton\nimport triton.language as tl\n" + inspect.getsource(wrong_mask.fn))
        scope = {"__name__": "same"}
        exec(compile(path.read_text(), path, "exec"), scope)
        with refused("global-out-of-bounds") as caught:
            scope["wrong_mask"][(1,)](numbers(10), 10)
        assert caught.value.file == str(path)


def test_an_update_in_place_races_only_if_it_reads_a_neighbour():
    @triton.jit(do_not_specialize=["distance"])
    def smooth(x, distance, BLOCK: tl.constexpr):
        at = tl.arange(0, BLOCK)
        tl.store(x + at, tl.load(x + at) + tl.load(x + at + distance))

    for block in (32, 256):
        smooth[(1,)](numbers(512), 0, block)
    with refused("global-race"):
        smooth[(1,)](numbers(512), 1, 256)


def test_an_atomic_that_becomes_a_loop_is_no_race():
    @triton.jit
    def most(out):
        tl.atomic_max(out, tl.program_id(0))

    aqlet.triton.use("sim:gfx1100")
    out = numpy.zeros(1, numpy.int32)
    assert "cmpswap" in most[(8,)](out).asm["amdgcn"] and out == 7


def test_each_thread_gets_its_own_findings():
    def launch(n):
        try:
            wrong_mask[(1,)](numbers(10), n)
        except aqlet.Error:
            return n
        return 9

    launch(9)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(launch, [9, 10] * 10)) == [9, 10] * 10


def test_an_empty_grid_does_nothing_and_a_bad_one_is_refused():
    out = numbers()
    add[(0,)](out, out, out, 100)
    add[(1, 0)](numbers(0), torch.zeros(0), out, 100)
    assert out.tolist() == numbers().tolist()
    for grid, code in [((-1,), "invalid-argument"), ((1, 1, 1, 2), "invalid-argument"), ((2**31,), "grid-limit")]:
        with refused(code):
            add[grid](out, out, out, 100)


def test_print_and_assert(capsys):
    @triton.jit(debug=True)
    def talk(x):
        value = tl.load(x)
        tl.device_print("value", value)
        tl.device_assert(value > 0, "not positive")

    talk[(1,)](numpy.array([42], numpy.int32), num_warps=1)
    assert "value: 42" in capsys.readouterr().out
    with refused("trap", "not positive"):
        talk[(1,)](numpy.array([-1], numpy.int32), num_warps=1)
    assert "not positive" in capsys.readouterr().err


def test_autotuning_and_heuristics(triton_device, tmp_path):
    configs = [triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 128})]

    @triton.autotune(configs, ["n"], reset_to_zero=["total"], restore_value=["x"], cache_results=True)
    @triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
    @triton.jit
    def double_and_sum(x, total, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
        tl.static_assert(EVEN)
        at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        values = tl.load(x + at)
        tl.store(x + at, 2 * values)
        tl.atomic_add(total, tl.sum(values))

    for make in (numpy.array, triton_device.upload):
        x, total = make(numbers(128)), make(numbers(1))
        double_and_sum.cache.clear()
        double_and_sum[lambda meta: (128 // meta["BLOCK"],)](x, total, 128)
        assert numpy.array(x).tolist() == (2 * numbers(128)).tolist() and numpy.array(total) == numbers(128).sum()
        assert all(0 < times[0] < float("inf") for times in double_and_sum.configs_timings.values())
        del double_and_sum.configs_timings
    assert triton.testing.do_bench(lambda: put[(1,)](numbers(), 2.0), warmup=0, rep=0) > 0


def test_scalars_tuples_and_descriptors():
    @triton.jit
    def gather(out, pair, half: tl.float16, wide, flag, descriptor):
        tl.store(out, tl.load(pair[0]) + pair[1][0] + half + (wide >> 40) + flag + tl.sum(descriptor.load([4])))

    out = numbers(1)
    descriptor = TensorDescriptor.from_tensor(torch.arange(6.0), [4])
    for _ in range(2):
        gather[(1,)](out, (numbers()[4:], (0.25, None)), 0.5, 3 << 40, True, descriptor)
        assert out == 4 + 0.25 + 0.5 + 3 + 1 + 9


def test_a_compiled_kernel_holds_its_arguments_to_its_promises():
    out = numbers()
    kernel = add.warmup(out, out, out, 64, grid=(1,))
    kernel[(1, 1, 1)](out, numbers(), out, 64, 64)
    assert out[63] == 126 and kernel.n_regs > 0
    for args, code in [
        ((out[1:], out, out, 64, 64), "argument-value"),
        ((out, out, out, 63, 64), "argument-value"),
        ((out, out, out, 2**31, 64), "argument-value"),
        ((out.astype(numpy.float64), out, out, 64, 64), "argument-type"),
        ((out, out, "out", 64, 64), "argument-type"),
        ((out, out, out, 64), "argument-count"),
    ]:
        with refused(code):
            kernel[(1, 1, 1)](*args)
    with refused("invalid-argument", "stream"):
        kernel[(1, 1, 1)](out, out, out, 64, 64, stream=1234)


def test_ctrl_c_stops_a_kernel():
    @triton.jit
    def spin(flag):
        while tl.load(flag, volatile=True) == 0:
            pass

    spin[(1,)](numpy.ones(1, numpy.int32))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        spin[(1,)](numpy.zeros(1, numpy.int32))
    spin[(1,)](numpy.ones(1, numpy.int32))


def test_devices_come_and_go_and_triton_is_left_as_it_was():
    out = numbers(1)
    for round in range(70):
        target = ["gfx942", "gfx1100"][round % 2]
        aqlet.triton.use(f"sim:{target}", threads=1)
        assert put[(1,)](out, float(round)).metadata.target.arch == target and out == round
    aqlet.triton.reset()
    assert triton.JITFunction.run.__module__ == "triton.runtime.jit" and triton.runtime.driver._active is None
    with refused("invalid-argument", "would do nothing"):
        aqlet.triton.use("gpu:0", checks="all")


@triton.jit
def matmul(a, b, c, size, BLOCK: tl.constexpr):
    rows, columns = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)), (tl.program_id(1) * BLOCK + tl.arange(0, BLOCK))
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, size, BLOCK):
        inner = start + tl.arange(0, BLOCK)
        total += tl.dot(tl.load(a + rows[:, None] * size + inner), tl.load(b + inner[:, None] * size + columns))
    tl.store(c + rows[:, None] * size + columns, total)


@pytest.mark.parametrize(
    "target", [pytest.param(name, marks=[] if name == "gfx942" else only_in_full) for name in aqlet.simulated_targets()]
)
def test_a_matrix_product(target):
    if target == "gfx906":
        pytest.skip("Triton 3.6 does not compile for gfx906")
    aqlet.triton.use(f"sim:{target}")
    a, b = numpy.random.default_rng(1).integers(-4, 4, (2, 64, 64)).astype(numpy.float16)
    c = numpy.empty((64, 64), numpy.float32)
    matmul[(2, 2)](a, b, c, 64, 32)
    numpy.testing.assert_array_equal(c, a @ b)
