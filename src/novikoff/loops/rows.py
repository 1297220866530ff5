"""Row access. Dense and sparse rows answer the same few methods, so each loop is written once."""

from typing import Any, NamedTuple

import numpy as np

EPSILON = 2.0**-52


def vector_dot(left: np.ndarray, i: int, right: np.ndarray, k: int, ahead: int) -> float:
    """left[i]·right[k], summed in any order. Compiled, it also starts to fetch left[ahead]."""
    return left[i] @ right[k]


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
        return vector_dot(self.values, i, weights, c, ahead)

    def squared_norm(self, i: int) -> float:
        return vector_dot(self.values, i, self.values, i, i)

    def rounds(self) -> bool:
        """Whether `quick_dot` can differ from `dot`."""
        return True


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

    def squared_norm(self, i: int) -> float:
        return 0.0  # only rounding bounds ask, and sparse sums need none

    def rounds(self) -> bool:
        return False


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
    if rows.rounds():
        for c in range(len(weights)):
            largest = max(largest, vector_dot(weights, c, weights, c, c))
    return largest


def rounding_bound(width: int, squared_norm: float, squared_reach: float) -> float:
    """How far two orders of summing w·x can differ. The small constants cover underflow."""
    return 2 * (width + 4) * EPSILON * np.sqrt((squared_norm + 1e-150) * (squared_reach + 1e-150))
