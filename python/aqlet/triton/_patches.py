"""What aqlet replaces in Triton while it is in use, where a driver has no say."""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
import triton
from triton.backends.amd.compiler import HIPBackend
from triton.compiler import ASTSource, CompiledKernel
from triton.runtime import Autotuner, JITFunction, jit

from .. import _aqlet
from .._aqlet import Buffer
from .._error import Error
from ._driver import Driver

_applied = contextlib.ExitStack()
SMALL_BYTES = 2**31 - 1


def is_simulated() -> bool:
    driver = triton.runtime.driver._active
    return isinstance(driver, Driver) and driver.info.simulated


# The fast path. python/src/triton_dispatch.cpp says how it works.


def describe_parameters(function: Any, key_cache: dict[object, object]) -> object:
    by_name = {parameter.name: parameter.is_constexpr for parameter in function.params}
    return key_cache.setdefault(None, (tuple(by_name.values()), by_name))


def remember(
    function: Any,
    kernels: dict[str, object],
    key_cache: dict[object, object],
    key: object,
    kernel: object,
    positional: int,
    keywords: tuple[str, ...] | None,
) -> None:
    """Notes the kernel's name in Triton's cache, and which of the call's values each parameter takes, if any."""
    names = tuple(function.arg_names)
    given = [*names[:positional], *(keywords or ())]
    sources = tuple(given.index(name) if name in given else -1 for name in names)
    for name, cached in list(kernels.items()):
        if cached is kernel:
            key_cache[key] = name, names, sources, tuple(parameter.default for parameter in function.params)


# NumPy's arrays and aqlet's buffers, where Triton expects a tensor.


@dataclass
class StandIn:
    """What Triton specialises a kernel on."""

    dtype: object
    address: int
    is_small: bool

    def data_ptr(self) -> int:
        return self.address

    def ptr_range(self) -> int:
        return SMALL_BYTES + (not self.is_small)


def stand_in(value: Any) -> Any:
    if isinstance(value, tuple):
        members = map(stand_in, value)
        return type(value)(*members) if hasattr(value, "_fields") else tuple(members)
    if isinstance(value, numpy.generic):
        return value.item()
    if not isinstance(value, Buffer | numpy.ndarray):
        return value
    try:
        facts = (value.data_ptr(), value.nbytes <= SMALL_BYTES) if isinstance(value, Buffer) else _aqlet.triton_array_facts(value)
    except Error as error:
        raise Error(error.code, f"an argument {error.message}") from None
    if str(value.dtype) not in jit.type_canonicalisation_dict:
        raise Error("argument-type", f"Triton has no type for elements of {value.dtype}; convert them, or pass a view")
    return StandIn(value.dtype, *facts)


def specialize(original: Callable[..., object], backend: object, value: object, *flags: bool) -> object:
    return original(backend, stand_in(value), *flags)


def is_within_2gb(original: Callable[[object], bool], value: Any) -> bool:
    """Triton's own imports PyTorch, which may be missing."""
    if hasattr(value, "ptr_range"):
        return bool(value.ptr_range() <= SMALL_BYTES)
    return "torch" in sys.modules and original(value)


class Restorable:
    """What the autotuner's `reset_to_zero` and `restore_value` do with a tensor."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def zero_(self) -> None:
        self._array.fill(0)

    def clone(self) -> object:
        return self._array.clone() if isinstance(self._array, Buffer) else self._array.copy()

    def copy_(self, source: Any) -> None:
        if isinstance(self._array, Buffer):
            self._array.write(source)
        else:
            self._array[...] = source


@dataclass
class RestoringHook:
    hook: Callable[..., object]

    def __call__(self, named: dict[str, object], *args: object, **options: object) -> object:
        adapted = {name: Restorable(v) if isinstance(v, Buffer | numpy.ndarray) else v for name, v in named.items()}
        return self.hook(adapted, *args, **options)


def bench(original: Callable[..., object], tuner: Any, /, *args: object, **options: object) -> object:
    for hook in ("pre_hook", "post_hook"):
        if not getattr(tuner, f"user_defined_{hook}") and not isinstance(getattr(tuner, hook), RestoringHook):
            setattr(tuner, hook, RestoringHook(getattr(tuner, hook)))
    return original(tuner, *args, **options)


# Triton's caches on disk.


def check_disk_cache(original: Callable[..., bool], tuner: Any, key: object, configs: object, run: Any) -> bool:
    """A choice that was timed on the software GPU must not be stored as that of a real one."""
    if not is_simulated():
        return original(tuner, key, configs, run)
    run()
    return False


def source_hash(original: Callable[[object], str], source: Any) -> str:
    """Triton shares the code of equal functions in different files, and a finding would then name the wrong file."""
    if not is_simulated():
        return original(source)
    return hashlib.sha256(f"{original(source)}-{source.fn.fn.__code__.co_filename!a}".encode()).hexdigest()


def replace(owner: object, name: str, value: object) -> None:
    if name in vars(owner):
        _applied.callback(setattr, owner, name, vars(owner)[name])
    else:
        _applied.callback(delattr, owner, name)
    setattr(owner, name, value)


def wrap(owner: object, name: str, wrapper: Callable[..., object]) -> None:
    """The wrapper gets the original first."""
    original = getattr(owner, name)

    def wrapped(*args: object, **options: object) -> object:
        return wrapper(original, *args, **options)

    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
    replace(owner, name, staticmethod(wrapped) if is_static else wrapped)


def apply() -> None:
    run, bind_function, bind_kernel = _aqlet.triton_methods(
        JITFunction,
        CompiledKernel,
        knobs=triton.knobs,
        drivers=triton.runtime.driver,
        remember=remember,
        describe_parameters=describe_parameters,
        constant_types=(triton.language.constexpr, jit.JITCallable),
    )
    replace(JITFunction, "run", run)
    replace(JITFunction, "__getitem__", bind_function)
    replace(CompiledKernel, "__getitem__", bind_kernel)
    wrap(jit, "native_specialize_impl", specialize)
    wrap(HIPBackend, "is_within_2gb", is_within_2gb)
    wrap(Autotuner, "_bench", bench)
    wrap(Autotuner, "check_disk_cache", check_disk_cache)
    wrap(ASTSource, "hash", source_hash)


def undo() -> None:
    _applied.close()
