"""The package's exception."""

from collections.abc import Iterable, Mapping
from typing import Any


class Error(RuntimeError):
    """A refusal, or something that went wrong on the device.

    `code` names the kind, such as "argument-count" or "global-out-of-bounds". `fields` has the names and numbers that
    the message gives, and `others` the further findings of the same wait.
    """

    __module__ = "aqlet"

    def __init__(
        self, code: str, message: str, fields: Mapping[str, int | str] | None = None, others: Iterable["Error"] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fields = dict(fields or {})
        self.others = tuple(others)

    @property
    def file(self) -> str | None:
        """The source file of a finding, if the code has a line table."""
        return None if "file" not in self.fields else str(self.fields["file"])

    @property
    def line(self) -> int | None:
        """The line in that file."""
        return None if "line" not in self.fields else int(self.fields["line"])

    def __str__(self) -> str:
        return "\n".join(f"[{error.code}] {error.message}" for error in (self, *self.others))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message, self.fields, self.others), self.__dict__
