"""Keeping the rows that are read: all of them if they fit in memory, or else an even sample."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Flags, Floats, Integers, even_fractions
from novikoff.linear.samples import SAMPLE_CELLS
from novikoff.model.cells.batch import Batch
from novikoff.reading.memory import available_bytes
from novikoff.reading.spill import Spill

_BYTES_PER_CELL = 32  # as read, as features, and room to train
_LONG_TEXT = 30  # characters, from which a cell will make about one feature for each


def cells_that_fit() -> int:
    return available_bytes() // _BYTES_PER_CELL


class HeldRows:
    """Batches in memory, with their numbers moved into one array, which is often X as it stands.

    `room` is how many cells to reserve for it. Those that are never written take no memory.
    """

    def __init__(self, room: int = 0) -> None:
        self.batches: list[Batch] = []
        self._room = room
        self._array = np.zeros((0, 0))
        self._rows_moved = 0

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def add(self, batch: Batch) -> None:
        width = len(batch.number_names)
        if width and not self.batches:
            self._array = np.empty((self._room // width, width))
        space = self._array[self._rows_moved :][: len(batch)]
        if space.shape == batch.numbers.shape and batch.number_names == (self.batches or [batch])[0].number_names:
            space[:] = batch.numbers
            batch = replace(batch, numbers=space)
            self._rows_moved += len(batch)
        self.batches.append(batch)

    def only(self, kept: Flags) -> list[Batch]:
        ends = np.cumsum(list(map(len, self.batches)))
        return [batch.filter(mask) for batch, mask in zip(self.batches, np.split(kept, ends[:-1]), strict=True)]

    def lines(self) -> Integers:
        return np.concatenate([batch.lines for batch in self.batches])

    @np.errstate(all="ignore")
    def as_they_stand(self, names: tuple[str, ...]) -> Floats | None:
        """The array of numbers, if it holds just these columns of every row with no gap, or else None."""
        X = self._array[: self._rows_moved]
        is_whole = names and self._rows_moved == len(self) and names == self.batches[0].number_names
        return X if is_whole and np.isfinite(X.sum()) else None


class RowStore:
    """A store of the rows read. Once it holds only a sample, it passes every batch on to its `spill`, if any."""

    def __init__(self, sample_only: bool = False, spill: Spill | None = None) -> None:
        self.sample_only = sample_only
        self.spill = spill
        self.seen = 0
        self.rows = HeldRows()
        self._numbers: list[Integers] = []

    @property
    def row_numbers(self) -> Integers:
        """The position of each held row among all the rows."""
        return np.concatenate(self._numbers)

    @property
    def holds_all(self) -> bool:
        return len(self.rows) == self.seen

    def watch(self, batches: Iterable[Batch], most_cells: int = 0) -> Iterator[Batch]:
        room = 0 if self.sample_only else most_cells
        self._start_again(room if room < SAMPLE_CELLS else min(room, cells_that_fit()))
        self.seen = 0
        if self.spill:
            self.spill.clear()
        cells = 0
        share = 1.0
        for batch in batches:
            cells += self._hold(batch, self.seen + np.arange(len(batch)), share)
            self.seen += len(batch)
            to_spill = [batch] if self.sample_only else []
            if not self.sample_only and cells > SAMPLE_CELLS and cells > cells_that_fit():
                self.sample_only = True
                to_spill = self.rows.batches
            if self.spill:
                self.spill.add(to_spill)
            while self.sample_only and cells > SAMPLE_CELLS:
                held = zip(self.rows.batches, self._numbers, strict=True)
                share /= 2
                self._start_again(0)
                cells = sum(self._hold(*part, share) for part in held)
            yield batch

    def read_again(self, read_files: Callable[[], Iterable[Batch]]) -> Iterable[Batch]:
        """All the rows, from the nearest place that has them."""
        if self.holds_all:
            return self.rows.batches
        return self.spill if self.spill and self.spill.whole else read_files()

    def _start_again(self, room: int) -> None:
        self.rows = HeldRows(room)
        self._numbers = []

    def _hold(self, batch: Batch, numbers: Integers, share: float) -> int:
        if share < 1:
            kept = even_fractions(numbers) < share
            batch = batch.filter(kept)
            numbers = numbers[kept]
        if len(numbers):
            self.rows.add(batch)
            self._numbers.append(numbers)
        cells = batch.numbers.size + len(batch) * len(batch.texts) + (0 if batch.matrix is None else batch.matrix.size)
        for texts in batch.texts.values():
            lengths = np.fromiter(map(len, texts.values), np.int64, len(texts.values))
            cells += int((lengths * (lengths >= _LONG_TEXT)) @ texts.counts)
        return cells
