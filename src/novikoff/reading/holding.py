"""Keeping the rows that are read: all of them if they fit in memory, or else an even sample."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from novikoff.arrays import lots
from novikoff.data import SAMPLE_CELLS
from novikoff.encoding.cells import Batch
from novikoff.reading.spill import Spill
from novikoff.reading.stack import Stack

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BYTES_PER_CELL = 32  # as read, as features, and room to train


@cache
def cells_that_fit() -> int:
    import psutil

    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().available, *map(int, filter(str.isdigit, limits))]) // _BYTES_PER_CELL


class Holder:
    """Once it holds only a sample, it passes every batch on to the `spill`, if it has one."""

    def __init__(self, sample_only: bool = False, spill: Spill | None = None) -> None:
        self.sample_only, self.spill = sample_only, spill
        self.numbers: list[np.ndarray] = []  # of the rows held, among all rows
        self.rows = Stack()

    def watch(self, batches: Iterable[Batch], most_cells: int = 0) -> Iterator[Batch]:
        room = 0 if self.sample_only else most_cells if most_cells < SAMPLE_CELLS else min(most_cells, cells_that_fit())
        self.rows, self.numbers = Stack(room), []
        self.seen, cells, share = 0, 0, 1.0
        if self.spill:
            self.spill.clear()
        for batch in batches:
            cells += self._hold(batch, self.seen + np.arange(len(batch.lines)), share)
            self.seen += len(batch.lines)
            spilled: Iterable[Batch] = [batch] if self.sample_only else []
            if not self.sample_only and cells > SAMPLE_CELLS and cells > cells_that_fit():
                self.sample_only, spilled = True, self.rows
            if self.spill:
                self.spill.add(spilled)
            while self.sample_only and cells > SAMPLE_CELLS:
                held, share = zip(self.rows, self.numbers, strict=True), share / 2
                self.rows, self.numbers = Stack(), []
                cells = sum(self._hold(*part, share) for part in held)
            yield batch

    def _hold(self, batch: Batch, numbers: np.ndarray, share: float) -> int:
        if share < 1:
            kept = lots(numbers) < share
            batch, numbers = batch.filter(kept), numbers[kept]
        if len(numbers):
            self.rows.add(batch)
            self.numbers.append(numbers)
        return len(numbers) * batch.frame.width + (0 if batch.matrix is None else batch.matrix.nnz)
