"""Counting what each column holds, a batch at a time. No result depends on where the batches end."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl

from novikoff.encoding.cells import Batch
from novikoff.encoding.spellings import is_number, merge_variants, spelling

MAX_CATEGORIES = 1_000_000


class Census:
    def __init__(self, names: list[str], label: str, batches: Iterable[Batch], exact_text: bool) -> None:
        self.names, self.rows = names, 0
        self.numbers, self.sums = np.zeros(len(names), np.int64), np.zeros(len(names))
        self.words: Counter[str] = Counter()  # cells that are not numbers, by column
        self.first_word: dict[str, tuple[str, str]] = {}  # its place and its text
        self.spelled: Counter[str] = Counter()  # cells that came as text, by column
        self.values: dict[str, Counter[str]] = {}
        self.labels: Counter[str] = Counter()
        self.indices = [1, 0]  # the least and greatest in a LIBSVM file
        self.first, self.first_counts_rows = "", True  # of the first column that is not empty
        self._last_count: tuple[float, int] | None = None
        for batch in batches:
            self._add(batch, label)
        self.merged = {
            name: merge_variants(seen) for name, seen in {label: self.labels, **self.values}.items() if not exact_text
        }

    def _add(self, batch: Batch, label: str) -> None:
        cells = batch.frame[label]
        for value, count in _tallied(cells) if len(self.labels) <= MAX_CATEGORIES else ():
            name = spelling(value, batch.decimal)
            self.labels[name] += count
            if label not in self.first_word and not is_number(name):
                self.first_word[label] = batch.place(cells.index_of(value) or 0, label), name
        if batch.matrix is not None and batch.matrix.nnz:
            used = batch.matrix.indices
            self.indices = [min(self.indices[0], int(used.min())), max(self.indices[1], int(used.max()))]
        self.rows += len(batch.lines)
        if not self.names or not len(batch.lines):
            return

        values = batch.numbers(self.names)
        gaps = np.isnan(values)
        if self.first_counts_rows:
            self.first = self.first or next((n for n in self.names if batch.frame[n].count()), self.names[0])
            self._follow_counter(values[:, self.names.index(self.first)], batch.lines)
        for place, name in enumerate(self.names):
            cells = batch.frame[name]
            if cells.dtype == pl.String:
                self._add_text(batch, cells, gaps[:, place] & cells.is_not_null().to_numpy())
        self.numbers += len(values)
        if gaps.any():
            self.numbers -= gaps.sum(axis=0)
            values[gaps] = 0
        with np.errstate(all="ignore"):
            values[0] += self.sums
            # Strictly row after row: NumPy sums a lone column in pairs, but not several.
            self.sums = values.sum(axis=0) if len(self.names) > 1 else values.cumsum(axis=0)[-1]

    def _add_text(self, batch: Batch, cells: pl.Series, words: np.ndarray) -> None:
        name = cells.name
        self.spelled[name] += len(cells) - cells.null_count()
        self.words[name] += int(words.sum())
        if words.any() and name not in self.first_word:
            self.first_word[name] = batch.place(words.argmax(), name), cells[int(words.argmax())]
        seen = self.values.setdefault(name, Counter())
        for value, count in _tallied(cells) if len(seen) <= MAX_CATEGORIES else ():
            seen[spelling(value, batch.decimal)] += count

    def _follow_counter(self, counts: np.ndarray, lines: np.ndarray) -> None:
        """A counter starts at 0 or 1 and rises by 1, or by more where lines were left out."""
        count, line = self._last_count or (-1.0, lines[0] - 2)
        steps, room = np.diff(counts, prepend=count), np.maximum(np.diff(lines, prepend=line), 1)
        self.first_counts_rows = bool(((steps >= 1) & (steps <= room) & (steps % 1 == 0)).all())
        self.first_counts_rows &= int((steps > 1).sum()) <= 1 + len(steps) // 4
        self._last_count = counts[-1], lines[-1]

    def mean(self, place: int) -> float:
        return float(np.nan_to_num(self.sums[place] / max(self.numbers[place], 1)))


def _tallied(cells: pl.Series) -> Iterable[tuple[str, int]]:
    return cells.alias("value").value_counts().drop_nulls().sort("value").iter_rows()
