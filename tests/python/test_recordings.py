import aqlet
import numpy
import pytest
from harness import refused

ONE = {"groups": 1, "block": 1}


def test_a_whole_step(device, queue, typed):
    put, add = typed.kernel("put", "u32*, u32"), typed.kernel("sum")
    a, b, c, d = (device.zeros(4, numpy.uint32) for _ in range(4))
    cache = device.zeros(32, numpy.uint32)
    layer = device.recorder()
    layer.launch(put, aqlet.writes(a), 10, groups=1, block=4)
    layer.launch(put, aqlet.writes(b), layer.parameter("value", 20), groups=1, block=4)
    layer.launch(add, aqlet.writes(c), aqlet.reads(a), aqlet.reads(b), groups=1, block=4)

    step = device.recorder()
    position = step.parameter("position", 0)
    step.launch(put, cache + (position * 4 + 8), position + 1, groups=aqlet.ceil_divide(position + 1, 2), block=1)
    step.append(layer.finish())
    step.copy(d, c)
    step.fill((a + position).first(1), 5)
    recording = step.finish()
    assert (len(recording), recording.parameters) == (6, ["position", "value"])

    queue.submit(recording, position=3, value=1)
    assert cache.numpy()[19:23].tolist() == [0, 4, 4, 0]
    assert (d.numpy().tolist(), a.numpy().tolist()) == ([11] * 4, [10, 10, 10, 5])
    for settings, code in [({"position": 6}, "argument-value"), ({"position": 1.0}, "argument-type"), ({"x": 1}, "invalid-argument")]:
        with refused(code):
            queue.submit(recording, **settings)


def test_expressions_divide_as_python_does(device, queue, typed):
    out, recorder = device.zeros(2, numpy.int64), device.recorder()
    a, b = recorder.parameter("a", 0), recorder.parameter("b", 1)
    recorder.launch(typed.kernel("put_wide", "i64*, i64"), out, a // b, **ONE)
    recorder.launch(typed.kernel("put_wide", "i64*, i64"), out[1:], a % b, **ONE)
    recording = recorder.finish()
    for left, right in [(7, 2), (-7, 2), (7, -2), (-7, -2), (-6, 3)]:
        queue.submit(recording, a=left, b=right)
        assert tuple(out.numpy()) == divmod(left, right)


def test_parameters_of_each_kind(device, queue, typed):
    one, other = device.upload([1.0] * 4, "float32"), device.upload([2.0] * 4, "float32")
    recorder = device.recorder()
    y, factor = recorder.parameter("y", one), recorder.parameter("factor", numpy.float32(2))
    recorder.launch(typed.kernel("scale"), y, factor, 4, groups=recorder.parameter("grid", (1,)), block=1)
    recording = recorder.finish()
    queue.submit(recording)
    queue.submit(recording, y=other, factor=0.1, grid=(3, 1))
    assert one.numpy().tolist() == [2, 1, 1, 1]
    assert other.numpy().tolist() == [numpy.float32(0.2)] * 3 + [2]


def test_nothing_is_guessed(device, typed):
    recorder, out = device.recorder(), device.zeros(1, numpy.uint64)
    with refused("argument-type", "width"):
        recorder.parameter("real", 0.5)
    with refused("argument-type", "no known type"):
        recorder.launch(typed.kernel("put_wide"), out, recorder.parameter("count", 1) + 1, **ONE)
    with refused("invalid-argument"):
        recorder.copy(out, device.zeros(1, numpy.float64))
    with pytest.raises(TypeError):
        max(recorder.parameter("count"), 1)
    assert len(recorder.finish()) == 0


def test_a_recording_may_be_longer_than_the_ring(device, untyped):
    total, recorder = device.zeros(1, numpy.uint32), device.recorder()
    for _ in range(200):
        recorder.launch(untyped.kernel("add"), total, numpy.uint32(1), **ONE)
    device.queue(slots=64).submit(recorder.finish())
    assert total.numpy() == 200
