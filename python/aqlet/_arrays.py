"""Which arrays and dtypes a buffer takes, and how they are converted. The native module calls these."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import NDArray

from ._error import Error

if TYPE_CHECKING:
    from ._aqlet import Buffer

# A buffer's dtype is one of these names where NumPy has no such type. Their bits are kept in these integers.
BITS_OF = {"bfloat16": "uint16", **{f"float8_{kind}": "uint8" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")}}

BufferType = numpy.dtype[Any] | str


def refuse(message: str) -> Error:
    return Error("invalid-argument", message)


def describe(given: Any) -> tuple[BufferType, str, int]:
    """A buffer's dtype for one of NumPy's or PyTorch's, its name, and the bytes of an element."""
    if type(given).__module__ == "torch":
        given = str(given).removeprefix("torch.")
    if isinstance(given, str) and given in BITS_OF:
        return given, given, numpy.dtype(BITS_OF[given]).itemsize
    if given is None:
        raise refuse("a buffer needs a dtype, such as numpy.float32")
    dtype = numpy.dtype(given).newbyteorder("=")
    if dtype.hasobject or dtype.subdtype or dtype.itemsize == 0 or dtype.kind in "SUTmM" or dtype.char in "gG":
        raise refuse(f"a kernel cannot read elements of type {dtype}; use numbers, or a structured type of them")
    return dtype, dtype.name, dtype.itemsize


def as_array(values: Any) -> tuple[NDArray[Any], BufferType]:
    torch = sys.modules.get("torch")
    if torch and isinstance(values, torch.Tensor):
        dtype, name, _ = describe(values.dtype)
        tensor = values.detach().cpu().resolve_conj().resolve_neg()
        return (tensor.view(getattr(torch, BITS_OF[name])) if name in BITS_OF else tensor).numpy(), dtype
    if numpy.ma.is_masked(values):
        raise refuse("a masked array has no values under its mask; pass its filled()")
    array = numpy.asarray(values)
    return array, describe(array.dtype)[0]


def converted(array: NDArray[Any], dtype: numpy.dtype[Any]) -> NDArray[Any]:
    """Only a real number may change, and only by rounding."""
    if array.dtype.names or dtype.names or (array.dtype.kind == "c" and dtype.kind != "c"):
        raise refuse(f"elements of type {array.dtype} do not convert to {dtype}; convert them yourself")
    with numpy.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
        if dtype.kind in "biu":
            changed = (result != array) | (result.astype(array.dtype) != array)
        elif array.dtype.kind in "iu":
            changed = ~numpy.isfinite(result) | (result.real.astype(array.dtype) != array)
        else:
            changed = numpy.isfinite(array) & ~numpy.isfinite(result)
    if changed.any():
        raise refuse(f"{dtype} cannot hold the value {array[changed].flat[0]}; use astype() if the change is meant")
    return result


def convert(values: Any, wanted: Any, shape: tuple[int, ...] | None = None) -> tuple[NDArray[Any], BufferType]:
    """An array in C order with the bytes that the device is to get, and their dtype."""
    array, found = as_array(values)
    dtype, name, _ = describe(found if wanted is None else wanted)
    if shape is not None and array.shape != shape:
        raise refuse(f"the values have the shape {array.shape}, and {shape} is needed")
    if isinstance(dtype, str) or isinstance(found, str):
        if describe(found)[1] == name:
            return numpy.asarray(array, order="C"), dtype
        if name in BITS_OF and not isinstance(found, str) and not array.any():
            return numpy.zeros(array.shape, BITS_OF[name]), dtype
        raise refuse(f"NumPy cannot convert {found} to {dtype}; convert a tensor with PyTorch, and pass that")
    return (numpy.asarray(array, dtype, order="C") if found == dtype else converted(array, dtype)), dtype


def empty(shape: tuple[int, ...], dtype: BufferType) -> NDArray[Any]:
    if isinstance(dtype, str):
        raise refuse(f"NumPy has no {dtype}; use torch.from_dlpack(buffer), or buffer.view({BITS_OF[dtype]!r}) for the bits")
    return numpy.empty(shape, dtype)


def require_same_dtype(destination: BufferType, source: BufferType) -> None:
    if str(destination) != str(source):
        raise refuse(f"a copy would read elements of type {source} as {destination}; copy a view() if their bits are meant")


def require_alike(destination: "Buffer", source: "Buffer") -> None:
    require_same_dtype(destination.dtype, source.dtype)
    if destination.shape != source.shape:
        raise refuse(f"cannot copy the shape {source.shape} into {destination.shape}; take a slice or a view()")


def signature_names(signature: str | Iterable[Any]) -> list[str]:
    """The types of a kernel's signature, which is one text with commas, or a list of names and dtypes."""
    if isinstance(signature, str):
        signature = signature.split(",") if signature.strip() else []
    return ["".join(item.split()) if isinstance(item, str) else describe(item)[1] for item in signature]
