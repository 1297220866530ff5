"""The kind of a loop's arguments: all that its machine code takes for granted about them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

# NumPy's own flags.
BY_ROW = 0x1
BY_COLUMN = 0x2
ALIGNED = 0x100
WRITABLE = 0x400

BOOLS = (bool, np.bool_)
INTS = (int, np.integer)
REALS = (float, np.floating)


class Kind(NamedTuple):
    instance_of: Any
    parts: tuple["Kind", ...] = ()  # of a tuple
    dtype: Any = None  # and the rest, of an array
    ndim: int = 0
    flags: int = 0


def kind_of(value: Any, preferred: int = BY_ROW) -> Kind:
    """The kind of a value. A matrix that is both C- and Fortran-contiguous gets the `preferred` layout."""
    if isinstance(value, tuple):
        return Kind(type(value), tuple(kind_of(part, preferred) for part in value))
    if isinstance(value, np.ndarray):
        flags = value.flags.num & (BY_ROW | BY_COLUMN | ALIGNED | WRITABLE)
        if flags & BY_ROW and flags & BY_COLUMN:
            flags -= BY_ROW + BY_COLUMN
            flags += preferred if value.ndim > 1 else BY_ROW
        return Kind(np.ndarray, (), value.dtype, value.ndim, flags)
    if type(value) is dict:
        return Kind(dict)
    for scalars in (BOOLS, INTS, REALS):
        if isinstance(value, scalars):
            return Kind(scalars)
    raise TypeError(f"A loop takes arrays, numbers, dicts and tuples of them, not a {type(value).__name__}.")


def layouts_of(kind: Kind) -> str:
    """A digit for the memory layout of each matrix in the kind."""
    if kind.ndim > 1:
        return str(kind.flags & (BY_ROW | BY_COLUMN))
    return "".join(map(layouts_of, kind.parts))


def with_layouts(kind: Kind, layouts: Iterator[str]) -> Kind:
    if kind.ndim > 1:
        return kind._replace(flags=kind.flags & (ALIGNED | WRITABLE) | int(next(layouts)))
    return kind._replace(parts=tuple(with_layouts(part, layouts) for part in kind.parts))
