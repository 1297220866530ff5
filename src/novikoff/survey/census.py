"""Counting what each column holds, a batch at a time. No result depends on where the batches end."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

import numpy as np

from novikoff.base.arrays import Floats, Integers, read_only
from novikoff.compiler.running import Loop
from novikoff.loops.moments import add_tallies
from novikoff.model.cells.batch import Batch, Place, Texts
from novikoff.model.cells.gaps import na_is_a_code
from novikoff.model.cells.numerals import is_a_code
from novikoff.model.cells.spellings import merge_variants, spelling
from novikoff.model.columns.kinds.category import MAX_CATEGORIES

_ADD_TALLIES = Loop(add_tallies)
_MOST_CHARACTERS = 2**25  # of a column's distinct values


@dataclass
class Tally:
    """What one column holds."""

    name: str
    marks: frozenset[str]  # of a missing value
    exact_text: bool
    is_the_label: bool = False
    rows: int = 0
    numbers: int = 0  # cells that are numbers,
    total: float = 0.0  # and their sum
    least: float = np.inf
    greatest: float = -np.inf
    words: int = 0  # cells that are neither numbers nor missing
    first_word: tuple[Place, str] = (Place("", ""), "")  # its place and its text
    rows_as_text: int = 0
    typed: Counter[str] = field(default_factory=Counter)  # the cells that came as text, in the order first met
    decimal: str = "."
    characters: int = 0

    def add_text(self, cells: Texts, batch: Batch) -> None:
        self.rows_as_text += len(cells)
        self.decimal = cells.decimal
        is_word = np.isnan(cells.numbers) & ~cells.among(self.marks)
        if is_word.any() and not self.words:
            first = is_word.argmax()
            self.first_word = batch.place(cells.first_row_of(first), self.name), cells.values[first]
        self.words += int(cells.counts[is_word].sum())
        if not self.has_too_many_values:
            self.characters += sum(map(len, filterfalse(self.typed.__contains__, cells.values)))
            self.typed.update(dict(zip(cells.values, cells.counts.tolist(), strict=True)))

    @property
    def has_too_many_values(self) -> bool:
        return len(self.typed) > MAX_CATEGORIES or self.characters > _MOST_CHARACTERS

    @property
    def filled(self) -> int:
        return self.numbers + self.words

    @cached_property
    def values(self) -> list[str]:
        """The distinct cells that are not missing."""
        return [value for value in self.typed if value not in self.marks]

    @cached_property
    def holds_codes(self) -> bool:
        """Whether the column's numbers are all whole, and some have a leading zero, as 02139 has."""
        return all(map(str.isdecimal, self.values)) and any(map(is_a_code, self.values))

    @cached_property
    def _spellings(self) -> tuple[Counter[str], dict[str, str]]:
        marks = self.marks - {"NA"} if "NA" in self.typed and na_is_a_code(self.typed) else self.marks
        counts: Counter[str] = Counter()
        for value, count in self.typed.items():
            if value not in marks:
                counts[spelling(value, self.decimal)] += count
        return counts, {} if self.exact_text else merge_variants(counts, self.is_the_label)

    @property
    def categories(self) -> Counter[str]:
        """The row count of each label or category, with its spellings merged."""
        return self._spellings[0]

    @property
    def merged(self) -> dict[str, str]:
        """The spellings that were merged, each with the one that it was taken for."""
        return self._spellings[1]


class Census:
    def __init__(
        self, names: Iterable[str], label: str | None, batches: Iterable[Batch], marks: frozenset[str], exact_text: bool
    ) -> None:
        self.columns = {name: Tally(name, marks, exact_text) for name in names}
        self.label = Tally(label or "", marks, exact_text, is_the_label=True)
        self.rows = 0
        self.least_index = 1  # in a LIBSVM file
        self.greatest_index = 0
        self.counter = RowCounter()
        self._names = tuple(self.columns)
        self._tallies = np.array([[0.0], [0.0], [np.inf], [-np.inf]]).repeat(len(self._names), axis=1)
        for batch in batches:
            if len(batch):
                self._add(batch)
        self.label.rows = self.rows
        for tally, (numbers, total, least, greatest) in zip(
            self.columns.values(), self._tallies.T.tolist(), strict=True
        ):
            tally.rows = self.rows
            tally.numbers = int(numbers)
            tally.total = total
            tally.least = least
            tally.greatest = greatest

    @property
    def complete(self) -> list[str]:
        """The columns that have no gap."""
        return [name for name, tally in self.columns.items() if tally.filled == self.rows]

    def _add(self, batch: Batch) -> None:
        self.rows += len(batch)
        for name, cells in batch.texts.items():
            tally = self.label if name == self.label.name else self.columns.get(name)
            if tally is not None:
                tally.add_text(cells, batch)
        if batch.matrix is not None and batch.matrix.size:
            used = batch.matrix.indices  # type: ignore[union-attr]
            self.least_index = min(self.least_index, int(used.min()))
            self.greatest_index = max(self.greatest_index, int(used.max()))
        if self._names:
            self._add_numbers(batch, batch.as_numbers(self._names))

    def _add_numbers(self, batch: Batch, values: Floats) -> None:
        if self.counter.may_be_one:
            self.counter.follow(batch, values, self._names)
        _ADD_TALLIES(values.size, read_only(np.ascontiguousarray(values)), self._tallies)


class RowCounter:
    """A test of whether the first filled column counts the rows: from 0 or 1, by 1, or more past skipped lines."""

    def __init__(self) -> None:
        self.column = ""
        self.may_be_one = True
        self._last: tuple[float, int] | None = None

    def follow(self, batch: Batch, values: Floats, names: tuple[str, ...]) -> None:
        if not self.column:
            filled = (name for name, column in zip(names, values.T, strict=True) if _has_cells(batch, name, column))
            self.column = next(filled, names[0])
        counts = values[:, names.index(self.column)]
        lines: Integers = batch.lines
        last_count, last_line = self._last or (-1.0, lines[0] - 2)
        with np.errstate(invalid="ignore"):
            steps = np.diff(counts, prepend=last_count)
            room = np.maximum(np.diff(lines, prepend=last_line), 1)
            rises = ((steps >= 1) & (steps <= room) & (steps % 1 == 0)).all()
        self.may_be_one = bool(rises and (steps > 1).sum() <= 1 + len(steps) // 4)
        self._last = counts[-1], lines[-1]


def _has_cells(batch: Batch, name: str, numbers: Floats) -> bool:
    return bool(batch.texts[name].values) if name in batch.texts else not np.isnan(numbers).all()
