"""Arguments, options and errors of a launch."""

import ctypes
import pickle

import aqlet
import numpy
import pytest
from harness import compile_kernels, refused

ONE = {"groups": 1, "block": 1}


def test_numbers_take_the_types_of_the_kernel(device, queue, typed):
    y = device.upload(numpy.full(4, 3, numpy.float32))
    queue.launch(typed.kernel("scale"), y, 2, 4, groups=1, block=4)
    queue.launch(typed.kernel("scale"), y, 0.1, numpy.int64(2), groups=(1, 1), block=[4])
    queue.wait()
    assert y.numpy().tolist() == [numpy.float32(6) * numpy.float32(0.1)] * 2 + [6, 6]


def test_every_width_arrives(device, queue, typed):
    out = device.zeros(6, numpy.float64)
    queue.launch(typed.kernel("widths"), out, 255, -(2**53), 2**32 - 1, True, numpy.int16(3), numpy.float32(0.5), **ONE)
    assert out.numpy().tolist() == [255, -(2**53), 2**32 - 1, 1, 3, 0.5]


@pytest.mark.parametrize(
    "index, value, code",
    [
        (0, 3, "argument-type"),
        (0, 1.5, "argument-type"),
        (0, "text", "argument-type"),
        (0, [1.0], "argument-type"),
        (0, numpy.zeros(6, numpy.float32), "argument-type"),
        (0, numpy.zeros(48, numpy.uint8), "argument-type"),
        (0, numpy.zeros(6, ">f8"), "argument-type"),
        (0, numpy.zeros(12)[::2], "argument-type"),
        (0, numpy.zeros((2, 3), order="F"), "argument-type"),
        (0, numpy.broadcast_to(numpy.zeros(6), 6), "argument-type"),
        (1, 256, "argument-value"),
        (1, -1, "argument-value"),
        (1, 2.0, "argument-type"),
        (1, None, "argument-type"),
        (1, numpy.int8(-1), "argument-value"),
        (2, 2**63, "argument-value"),
        (2, -(2**200), "argument-value"),
        (3, -1, "argument-value"),
        (3, ctypes.c_float(1), "argument-type"),
        (4, 2, "argument-value"),
        (5, 1e6, "argument-value"),
        (6, 2**53 + 1, "argument-value"),
        (6, 1j, "argument-type"),
    ],
    ids=str,
)
def test_a_value_that_would_be_misread_is_refused(device, queue, typed, index, value, code):
    values = [device.zeros(6, numpy.float64), 0, 0, 0, False, 0, 0]
    values[index] = value
    with refused(code) as caught:
        queue.launch(typed.kernel("widths"), *values, **ONE)
    assert caught.value.fields["argument"] == index
    assert typed.kernel("widths").check(*values, **ONE).code == code
    assert queue.idle()


def test_a_float_is_rounded_but_never_overflows(device, queue, typed):
    with refused("argument-value", "1e\\+39"):
        queue.launch(typed.kernel("scale"), device.zeros(1, "float32"), 1e39, 1, **ONE)
    with refused("argument-value"):
        queue.launch(typed.kernel("scale"), device.zeros(1, "float32"), 2**24 + 1, 1, **ONE)


def test_nothing_is_guessed_for_a_kernel_that_states_no_types(device, queue, typed):
    y = device.upload([3.0], numpy.float32)
    with refused("argument-type", "signature"):
        queue.launch(typed.kernel("bare_scale"), y, 2, 1, **ONE)
    with refused("argument-size"):
        queue.launch(typed.kernel("bare_scale"), y, numpy.float64(2), numpy.int32(1), **ONE)
    queue.launch(typed.kernel("bare_scale"), y, numpy.float32(2), numpy.int32(1), **ONE)
    queue.launch(typed.kernel("bare_scale", "f32 *, f32, i32"), y, 2, 1, **ONE)
    queue.launch(typed.kernel("bare_scale", ["void*", numpy.float32, "any"]), y, 2, ctypes.c_int(1), **ONE)
    assert y.numpy() == 24


@pytest.mark.parametrize(
    "signature, code",
    [("f32*, i32, i32", "argument-type"), ("f32*, f32", "argument-count"), ("float*, float, int", "invalid-argument")],
)
def test_a_wrong_signature_is_refused(typed, signature, code):
    with refused(code):
        typed.kernel("scale", signature)


def test_structs_and_local_blocks(device, queue, untyped):
    mixed = numpy.array((1, 2.5, [0, 0, 0, 0, 4]), numpy.dtype([("a", "i1"), ("b", "f8"), ("c", "i2", 5)], align=True))
    out = device.zeros(1, numpy.float64)
    queue.launch(untyped.kernel("mixed", "f64*, bool, any, i64, f16"), out, True, mixed[()], 10, 0.5, **ONE)
    assert out.numpy() == 19

    words = device.zeros(3, numpy.uint32)
    kernel = device.load(compile_kernels("kernels/test/opencl.cl")).kernel("locals")
    queue.launch(kernel, words, aqlet.Local(3), aqlet.Local(32), **ONE)
    assert words.numpy()[2] == 6


def test_options_are_checked(device, queue, untyped):
    nothing = untyped.kernel("nothing")
    for options, code in [
        ({"groups": -1, "block": 1}, "invalid-argument"),
        ({"groups": 1.0, "block": 1}, "invalid-argument"),
        ({"groups": (1, 1, 1, 1), "block": 1}, "invalid-argument"),
        ({"groups": 2**40, "block": 1}, "grid-limit"),
        ({"groups": 1, "block": 2048}, "block-limit"),
        ({**ONE, "lds": 1 << 20}, "lds-limit"),
        ({**ONE, "stack": 2**32}, "invalid-argument"),
        ({**ONE, "acquire": "device"}, "invalid-argument"),
    ]:
        with refused(code):
            queue.launch(nothing, **options)
    with pytest.raises(TypeError, match="'grid'"):
        queue.launch(nothing, grid=1, block=1)
    with pytest.raises(TypeError, match="Kernel"):
        queue.launch(device, **ONE)
    assert queue.try_launch(nothing, **{"".join(["it", "ems"]): 64}, block=64, lds=None, barrier=False, release="system")


def test_an_error_has_its_code_and_numbers_also_after_pickling(queue, typed):
    with refused("argument-count") as caught:
        queue.launch(typed.kernel("scale"), 1, **ONE)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.code, copy.fields["expected"], copy.fields["given"]) == ("argument-count", 3, 1)
    assert str(copy) == str(caught.value)


def test_a_finding_names_its_line(device, queue):
    scale = device.load(compile_kernels("kernels/test/typed.hip", "gfx942", "-gline-tables-only")).kernel("scale")
    queue.launch(scale, device.zeros(4, numpy.float32), 2, 5, groups=1, block=8)
    with refused("global-out-of-bounds") as caught:
        queue.wait()
    assert caught.value.file.endswith("typed.hip") and caught.value.line == 7


def test_checks_are_chosen_and_never_ignored():
    with refused("invalid-argument"):
        aqlet.open("sim:gfx942", checks="boundz")
    with refused("invalid-argument", "would do nothing on gpu:0"):
        aqlet.open("gpu:0", checks="all")
    with refused("no-such-device"):
        aqlet.open("sim:gfx600")
    device = aqlet.open("sim:gfx942", checks="none")
    scale = device.load(compile_kernels("kernels/test/typed.hip")).kernel("scale")
    device.queue().launch(scale, device.zeros(4, numpy.float32), 2, 5, groups=1, block=8)
    device.synchronize()


def test_inspection_needs_no_device():
    path = compile_kernels("examples/kernels/reduce.hip", "gfx942", "-g")
    for file in (aqlet.File(path), aqlet.File(path.read_bytes())):
        (code,) = file.code_objects
        assert (code.target, code.version, code.unsupported_instructions("gfx942")) == ("gfx942", 5, {})
        info = file.kernel("reduce", "gfx942")
        del file, code
        assert [(arg.name, arg.element) for arg in info.declared_args] == [("in", "f32"), ("out", "f32"), ("count", "i32")]
        assert [arg.offset for arg in info.args if not arg.hidden] == [0, 8, 16]
        assert "static_lds=16" in repr(info)
        fit = info.occupancy("gfx942", 256, lds=30000)
        assert (fit.groups_per_unit, fit.limited_by) == (2, "lds")
        assert info.max_dynamic_lds("gfx942", 2) == 32768 - 16
    with refused("bad-file"):
        aqlet.File(b"text")
    assert "gfx1100" in aqlet.simulated_targets()


def test_a_plan_and_a_variable(device, untyped):
    plan = untyped.kernel("store").plan(None, numpy.uint32(0x01020304), groups=(2, 3), block=4, lds=8)
    assert (plan.items, plan.block, plan.lds, plan.kernarg[8:12]) == ((8, 3, 1), (4, 1, 1), 8, b"\4\3\2\1")
    assert untyped.variable("tables::weights").view(numpy.float32).numpy().tolist() == [1, 2, 3, 4]
