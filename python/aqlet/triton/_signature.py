"""A compiled kernel's signature, in the form that the native launcher reads."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Slot:
    """One parameter, or one member of a tuple."""

    name: str
    # Triton's, such as "i32", "*fp16" and "constexpr"; or "tuple".
    type: str
    # What the compiler was promised of the value, and whether of memory under 2 GiB.
    divisibility: int = 1
    small: bool = False
    members: Sequence["Slot"] = ()
    # Turns the argument into the tuple.
    expand: Callable[[Any], Sequence[object]] | None = None


def members_of_descriptor(descriptor: Any) -> Sequence[object]:
    """Triton passes the shape and the strides twice, since AMD's GPUs have no descriptors of their own."""
    extents = (*descriptor.shape, *descriptor.strides)
    return descriptor.base, *extents, descriptor.padding == "nan", *extents


def slot_of(name: str, kind: Any, path: tuple[int, ...], promises: dict[tuple[int, ...], Any]) -> Slot:
    if isinstance(kind, tuple):
        members = [slot_of(f"{name}[{index}]", member, (*path, index), promises) for index, member in enumerate(kind)]
        return Slot(name, "tuple", members=members)
    if descriptor := re.match(r"tensordesc<(\w+)\[([^]]*)\]", kind):
        rank = descriptor[2].count(",") + 1
        types = [f"*{descriptor[1]}", *["i64"] * 2 * rank, "u1", *["i32"] * rank, *["i64"] * rank]
        return Slot(name, "tuple", members=[Slot(name, member) for member in types], expand=members_of_descriptor)
    promised = dict(promises.get(path) or ())
    return Slot(name, kind, promised.get("tt.divisibility", 1), promised.get("tt.pointer_range") == 32)


def slots_of(source: Any) -> list[Slot]:
    """`source` is Triton's ASTSource, or its IRSource, whose parameters have numbers for names."""
    names = source.fn.arg_names if hasattr(source, "fn") else list(source.signature)
    promises = getattr(source, "attrs", {})
    return [slot_of(str(name), kind, (names.index(name),), promises) for name, kind in source.signature.items()]
