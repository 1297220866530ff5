"""Running sums over an update log, too long to hold at once."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Records, read_only

_BLOCK_CELLS = 2**20
_ARRAY_CELLS = 2**24


class RunningSum:
    """A long array of values after each update, held as checkpoints. Index it, iterate it or `np.asarray` it."""

    def __init__(self, count: int, start: Floats, changes: Callable[[slice], Floats], cells_each: int = 1) -> None:
        self.shape = (count, *start.shape)
        self._changes = changes
        self._checkpoints = [start]
        cells = max(start.size, cells_each)
        self._size = max(_BLOCK_CELLS // cells, min(64, 1 + _ARRAY_CELLS // cells))

    def __len__(self) -> int:
        return self.shape[0]

    def _block(self, number: int) -> Floats:
        for current in range(min(number, len(self._checkpoints) - 1), number + 1):
            values = self._changes(slice(current * self._size, (current + 1) * self._size))
            values[0] += self._checkpoints[current]
            np.cumsum(values, axis=0, out=values)
            self._checkpoints[current + 1 : current + 2] = [values[-1].copy()]
        return values

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) else (key,)
        chosen = range(len(self))[first] if isinstance(first, int | slice) else np.arange(len(self))[first]
        updates = np.atleast_1d(np.asarray(chosen, dtype=np.int64))
        out = np.empty((len(updates), *self._checkpoints[0][tuple(rest)].shape))
        for number in np.unique(updates // self._size):
            here = updates // self._size == number
            out[here] = self._block(number)[updates[here] % self._size][(slice(None), *rest)]
        return out[0] if isinstance(chosen, int | np.integer) else out

    def __iter__(self) -> Iterator[Floats]:
        for number in range(-(-len(self) // self._size)):
            yield from self._block(number)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)

    def before(self, updates: Integers) -> Floats:
        values = np.empty((len(updates), *self.shape[1:]))
        values[updates == 0] = self._checkpoints[0]
        values[updates > 0] = self[updates[updates > 0] - 1]
        return values

    def as_array_if_small(self) -> Any:
        return read_only(self[:]) if np.prod(self.shape) <= _ARRAY_CELLS else self


def signed_steps(log: Records, vectors: int) -> Floats:
    """Each update's step on each weight vector."""
    steps = np.zeros((len(log), max(2, vectors)))
    updates = np.arange(len(log))
    steps[updates, log["own"]] = log["step"]
    steps[updates, log["rival"]] = -log["step"]
    return steps[:, -vectors:]


def plane_changes(log: Records, units: Floats, vectors: int) -> Floats:
    """What each update adds to each weight vector, where a step of 1 would add that update's row of `units`."""
    return signed_steps(log, vectors)[:, :, None] * units[:, None]
