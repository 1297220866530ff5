"""How a variant or a kind of column reads its own part of a model file."""

from typing import Protocol

from numpy.typing import DTypeLike

from novikoff.base.arrays import Floats, Integers, Matrix, Records


class SavedParts(Protocol):
    """Values by name. Each method refuses what does not fit, as the loops check no bounds."""

    def floats(self, name: str, *shape: int | None) -> Floats:
        """None stands for any length."""

    def integers(self, name: str, below: int, count: int | None = None) -> Integers: ...

    def rows(self, name: str, count: int | None, width: int) -> Matrix: ...

    def records(self, name: str, dtype: DTypeLike) -> Records: ...

    def whole_number(self, name: str, below: int = ...) -> int:
        """From 0."""

    def number(self, name: str) -> float: ...

    def flag(self, name: str) -> bool: ...

    def text(self, name: str) -> str: ...

    def texts(self, name: str) -> list[str]: ...

    def has(self, name: str) -> bool:
        """Whether the value is there, and not None."""
