"""Keeping the rows that are read: all of them if they fit in memory, or else an even sample."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from novikoff.data import SAMPLE_CELLS, lots
from novikoff.io.cells import Batch

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BYTES_PER_CELL = 32  # as read, as features, and room to train


@cache
def cells_that_fit() -> int:
    import psutil

    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().available, *map(int, filter(str.isdigit, limits))]) // _BYTES_PER_CELL


class Holder:
    def __init__(self, sample_only: bool = False) -> None:
        self.sample_only = sample_only
        self.batches: list[Batch] = []
        self.numbers: list[np.ndarray] = []  # of the rows held, among all rows

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        self.batches, self.numbers = [], []
        seen, cells, share = 0, 0, 1.0
        for batch in batches:
            cells += self._hold(batch, np.arange(seen, seen + len(batch.lines)), share)
            seen += len(batch.lines)
            while cells > SAMPLE_CELLS and (self.sample_only or cells > cells_that_fit()):
                held, share = zip(self.batches, self.numbers, strict=True), share / 2
                self.sample_only, self.batches, self.numbers = True, [], []
                cells = sum(self._hold(*part, share) for part in held)
            yield batch

    def _hold(self, batch: Batch, numbers: np.ndarray, share: float) -> int:
        if share < 1:
            kept = lots(numbers) < share
            batch, numbers = batch.filter(kept), numbers[kept]
        if len(numbers):
            self.batches.append(batch)
            self.numbers.append(numbers)
        return len(numbers) * batch.frame.width + (0 if batch.matrix is None else batch.matrix.nnz)

    def release(self) -> Iterator[Batch]:
        """Hand the batches over one by one, so that each can be freed once it is used."""
        while self.batches:
            yield self.batches.pop(0)
