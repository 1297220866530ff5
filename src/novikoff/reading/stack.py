"""Batches held in memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from novikoff.encoding.cells import Batch


class Stack:
    """Batches, with their columns of numbers moved into one array, which is often X as it stands.

    `room` is how many cells to reserve for it. Those that are never written take no memory.
    """

    def __init__(self, room: int = 0) -> None:
        self.stubs: list[Batch] = []  # each batch, less any columns that were moved
        self._room = room
        self._names: list[str] = []
        self._array, self._ends = np.zeros((0, 0)), [0]

    @classmethod
    def of(cls, batch: Batch) -> "Stack":
        alone = cls(len(batch.lines) * batch.frame.dtypes.count(pl.Float64()))
        alone.add(batch)
        return alone

    def add(self, batch: Batch) -> None:
        names = [name for name, kind in batch.frame.schema.items() if kind == pl.Float64]
        if names and not self.stubs:
            self._names, self._array = names, np.empty((self._room // len(names), len(names)))
        start, stop = self._ends[-1], self._ends[-1] + len(batch.lines)
        if names == self._names and stop <= len(self._array) and len(self._ends) > len(self.stubs):
            self._array[start:stop] = pl.DataFrame([batch.frame[name] for name in names]).to_numpy()
            self._ends.append(stop)
            batch = replace(batch, frame=pl.DataFrame([column for column in batch.frame if column.dtype != pl.Float64]))
        self.stubs.append(batch)

    def __iter__(self) -> Iterator[Batch]:
        for batch, start, stop in zip(self.stubs, self._ends, self._ends[1:], strict=False):
            moved = pl.DataFrame(
                np.asfortranarray(self._array[start:stop]), self._names, orient="row", nan_to_null=True
            )
            yield replace(batch, frame=batch.frame.hstack(moved))
        yield from self.stubs[len(self._ends) - 1 :]

    def only(self, kept: np.ndarray) -> Iterator[Batch]:
        ends = np.cumsum([len(batch.lines) for batch in self.stubs])
        return (batch.filter(mask) for batch, mask in zip(self, np.split(kept, ends[:-1]), strict=True))

    def lines(self) -> np.ndarray:
        return np.concatenate([batch.lines for batch in self.stubs])

    def matrix(self, names: list[str]) -> np.ndarray | None:
        """The array, if it holds just these columns of every row, with no gap."""
        X = self._array[: self._ends[-1]]
        with np.errstate(all="ignore"):
            return X if names == self._names and len(self._ends) > len(self.stubs) and np.isfinite(X.sum()) else None
