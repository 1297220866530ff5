"""Row access. Dense and sparse rows answer the same few methods, so each loop is written once."""

from typing import Any, NamedTuple

import numpy as np

EPSILON = 2.0**-52
as_index: Any = np.int64  # one type for all indices, so that each helper compiles once


def vector_dots(left: np.ndarray, i: int, right: np.ndarray, others: tuple[int, ...], ahead: int) -> Any:
    """left[i]·right[k] for each k in `others`, summed in any order. Compiled, it also fetches left[ahead]."""
    return [left[i].astype(np.float64) @ right[k] for k in others]


def prefetch(values: np.ndarray, position: Any) -> None:
    """Compiled, this asks the processor to fetch values[position]. Any position is safe."""


class Dense(NamedTuple):
    """A C-ordered matrix. Positions are unsigned, which spares the test for negative indices."""

    values: np.ndarray

    def span(self, i: int) -> tuple[Any, Any]:
        return np.uint64(0), np.uint64(self.values.shape[1])

    def entry(self, i: int, position: int) -> tuple[Any, Any]:
        return position, np.float64(self.values[np.uint64(i), position])

    def quick_dot(self, i: int, weights: np.ndarray, c: int, ahead: int) -> float:
        return vector_dots(self.values, i, weights, (c,), ahead)[0]

    def five_quick_dots(self, i: int, weights: np.ndarray, c: int, ahead: int) -> Any:
        """With weights[c : c + 5]; any past the last are not to be used."""
        last = len(weights) - 1
        group = c, min(c + 1, last), min(c + 2, last), min(c + 3, last), min(c + 4, last)
        return vector_dots(self.values, i, weights, group, ahead)

    def squared_norm(self, i: int) -> float:
        return vector_dots(self.values, i, self.values, (i,), i)[0]

    def reach_of(self, weights: np.ndarray, c: int) -> float:
        return vector_dots(weights, c, weights, (c,), c)[0]

    def lookahead(self) -> int:
        """How many visits ahead to fetch a row."""
        width = self.values.shape[1]
        return 24 if width < 48 else 8 if width < 160 else 2 if width < 512 else 1

    def announce(self, i: int) -> None:
        """Fetch what it will take to find row i."""


class Sparse(NamedTuple):
    """A CSR matrix whose columns ascend within each row, with unsigned index arrays."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray

    def span(self, i: int) -> tuple[Any, Any]:
        return np.uint64(self.starts[np.uint64(i)]), np.uint64(self.starts[np.uint64(i + 1)])

    def entry(self, i: int, position: int) -> tuple[Any, Any]:
        return self.columns[position], np.float64(self.values[position])

    def quick_dot(self, i: int, weights: np.ndarray, c: int, ahead: int) -> float:
        start, stop = self.span(ahead)
        for position in range(np.int64(start), min(np.int64(stop), np.int64(start) + 64) + 7, 8):
            prefetch(self.values, position)
            prefetch(self.columns, position)
        return dot(self, i, weights, c)

    def five_quick_dots(self, i: int, weights: np.ndarray, c: int, ahead: int) -> Any:
        return (
            self.quick_dot(i, weights, c, ahead),
            dot(self, i, weights, c + 1) if c + 1 < len(weights) else 0.0,
            dot(self, i, weights, c + 2) if c + 2 < len(weights) else 0.0,
            dot(self, i, weights, c + 3) if c + 3 < len(weights) else 0.0,
            dot(self, i, weights, c + 4) if c + 4 < len(weights) else 0.0,
        )

    def squared_norm(self, i: int) -> float:
        return 0.0  # only rounding bounds ask for norms, and `quick_dot` is exact here

    def reach_of(self, weights: np.ndarray, c: int) -> float:
        return 0.0

    def lookahead(self) -> int:
        return 4

    def announce(self, i: int) -> None:
        prefetch(self.starts, i)


Rows = Dense | Sparse


def dot(rows: Rows, i: int, weights: np.ndarray, c: int) -> float:
    """Row i · weights[c], summed left to right as the textbook's loop does."""
    total = 0.0
    start, stop = rows.span(i)
    for position in range(start, stop):
        column, value = rows.entry(i, position)
        total += value * weights[c, column]
    return total


def add(rows: Rows, i: int, weights: np.ndarray, c: int, step: float, gain: np.ndarray) -> None:
    """weights[c] += step × row i, with each column times its gain if there are gains."""
    start, stop = rows.span(i)
    if len(gain):
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            weights[c, column] += step * value * gain[column]
    else:
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            weights[c, column] += step * value


def reach(rows: Rows, weights: np.ndarray) -> float:
    """The largest squared norm of a weight vector, where rounding bounds need it."""
    largest = 0.0
    for c in range(len(weights)):
        largest = max(largest, rows.reach_of(weights, c))
    return largest


def rounding_bound(rows: Rows, squared_norm: float, squared_reach: float) -> float:
    """How far two orders of summing w·x can differ. The small constants cover underflow."""
    return 2 * (rows.values.shape[-1] + 4) * EPSILON * np.sqrt((squared_norm + 1e-150) * (squared_reach + 1e-150))
