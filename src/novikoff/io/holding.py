"""Keeping the rows that are read: all of them if they fit in memory, or else an even sample."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from novikoff.data import SAMPLE_CELLS, lots
from novikoff.io.cells import Batch
from novikoff.io.spill import Spill

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BYTES_PER_CELL = 32  # as read, as features, and room to train


@cache
def cells_that_fit() -> int:
    import psutil

    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    return min([psutil.virtual_memory().available, *map(int, filter(str.isdigit, limits))]) // _BYTES_PER_CELL


def read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read each batch while the one before it is in use."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


class Holder:
    """Once it holds only a sample, it passes every batch on to the `spill`, if it has one."""

    def __init__(self, sample_only: bool = False, spill: Spill | None = None) -> None:
        self.sample_only, self.spill = sample_only, spill
        self.batches: list[Batch] = []
        self.numbers: list[np.ndarray] = []  # of the rows held, among all rows

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        self.batches, self.numbers = [], []
        seen, cells, share = 0, 0, 1.0
        if self.spill:
            self.spill.clear()
        for batch in batches:
            cells += self._hold(batch, np.arange(seen, seen + len(batch.lines)), share)
            seen += len(batch.lines)
            spilled = [batch] if self.sample_only else []
            if not self.sample_only and cells > SAMPLE_CELLS and cells > cells_that_fit():
                self.sample_only, spilled = True, self.batches
            if self.spill:
                self.spill.add(spilled)
            while self.sample_only and cells > SAMPLE_CELLS:
                held, share = zip(self.batches, self.numbers, strict=True), share / 2
                self.batches, self.numbers = [], []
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
