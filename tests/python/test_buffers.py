"""Conversions and DLPack."""

import gc
import weakref

import numpy
import pytest
import torch
from harness import refused

GRID = numpy.arange(12, dtype=numpy.float32).reshape(3, 4)


@pytest.mark.parametrize(
    "array",
    [GRID, GRID.T, GRID[::-1, ::2], GRID.astype(">f4"), numpy.broadcast_to(GRID[0], (2, 4)), GRID[:0], GRID[1, 1]],
    ids=["plain", "transposed", "strided", "big-endian", "broadcast", "empty", "scalar"],
)
def test_any_layout_is_uploaded_by_value(device, array):
    buffer = device.upload(array)
    assert (buffer.shape, buffer.dtype, buffer.size) == (array.shape, numpy.float32, array.size)
    assert buffer.view(numpy.uint8).numpy().tobytes() == numpy.asarray(array, "<f4").tobytes()
    numpy.testing.assert_array_equal(buffer, array)


def test_a_structured_array_gets_the_byte_order_of_the_device(device):
    array = numpy.array([(1, 2.5)], [("a", ">i4"), ("b", "<f4")])
    assert device.upload(array).view("int32").numpy().tolist() == [1, 0x40200000]


@pytest.mark.parametrize(
    "values, dtype",
    [
        ([1.5], "int32"),
        ([-1], "uint64"),
        ([2**31], "int32"),
        ([2**24 + 1], "float32"),
        ([2], "bool"),
        ([1e39], "float32"),
        ([numpy.nan], "int8"),
        ([1j], "float64"),
        (["1"], None),
        ([object()], None),
        ([1.0], "bfloat16"),
        (numpy.ma.array([1, 2], mask=[0, 1]), None),
    ],
    ids=str,
)
def test_a_conversion_that_changes_a_value_is_refused(device, values, dtype):
    with refused("invalid-argument"):
        device.upload(values, dtype)


def test_writing_filling_slicing_and_copying(device, queue):
    buffer = device.zeros((3, 4), numpy.float32)
    buffer.write(GRID.astype(numpy.float64))
    buffer[-1:].fill(0.1)
    queue.copy(buffer[:1], buffer.clone()[1:2])
    numpy.testing.assert_array_equal(buffer.numpy(), [GRID[1], GRID[1], numpy.full(4, 0.1, numpy.float32)])
    for wrong in (
        lambda: buffer.write(GRID.T),
        lambda: buffer.write(buffer.clone().view("int32")),
        lambda: buffer[::2],
        lambda: buffer.view("float64", 5),
        lambda: device.zeros(-1, "float32"),
    ):
        with refused("invalid-argument"):
            wrong()
    with refused("out-of-memory"):
        device.zeros((2**40, 2**40), "float32")


def test_a_buffer_is_exported_without_a_copy_after_its_work(device, queue, typed):
    buffer = device.upload(GRID)
    queue.launch(typed.kernel("scale"), buffer, 2, 12, groups=1, block=12)
    tensor, array = torch.from_dlpack(buffer), numpy.from_dlpack(buffer[1:])
    assert tensor.data_ptr() == buffer.data_ptr() and tensor.tolist() == (2 * GRID).tolist()
    assert numpy.from_dlpack(buffer, copy=True).ctypes.data != buffer.data_ptr()
    del buffer
    gc.collect()
    tensor[1, 0] = -1
    assert array[0, 0] == -1


def test_what_a_consumer_writes_counts_as_written(device, queue, typed):
    buffer = device.empty(4, numpy.float32)
    torch.from_dlpack(buffer).fill_(2)
    queue.launch(typed.kernel("scale"), buffer, 2, 4, groups=1, block=4)
    assert buffer.numpy().tolist() == [4] * 4


def test_a_tensor_passes_without_a_copy(device, queue, typed):
    tensor = torch.ones(8)
    buffer = device.from_dlpack(tensor[2:6])
    tensor[2] = 5
    queue.launch(typed.kernel("scale"), buffer, 2, 4, groups=1, block=4)
    queue.launch(typed.kernel("scale"), tensor[6:], 3, 2, groups=1, block=4)
    queue.wait()
    assert tensor.tolist() == [1, 1, 10, 2, 2, 2, 3, 3]
    assert torch.from_dlpack(buffer).data_ptr() == tensor[2:].data_ptr()
    assert buffer.numpy().tolist() == [10, 2, 2, 2]

    queue.launch(typed.kernel("scale"), buffer, 0, 5, groups=1, block=8)
    with refused("global-out-of-bounds"):
        queue.wait()
    assert tensor[6] == 3


def test_a_borrowed_array_lives_until_its_work_has_finished(device, queue, gate):
    array = numpy.zeros(1, numpy.uint32)
    alive = weakref.ref(array)
    gate.hold(queue, array)
    del array
    assert not queue.idle() and alive() is not None
    gate.open()
    device.synchronize()
    assert alive() is None


def test_types_that_numpy_lacks(device):
    tensor = torch.tensor([[1.5, -2]], dtype=torch.bfloat16).T
    buffer = device.upload(tensor)
    assert buffer.dtype == "bfloat16" and torch.equal(torch.from_dlpack(buffer), tensor)
    assert device.from_dlpack(torch.zeros(2, dtype=torch.float8_e4m3fn)).dtype == "float8_e4m3fn"
    assert device.zeros(2, torch.float16).dtype == numpy.float16
    with refused("invalid-argument", "view"):
        buffer.numpy()
