"""What the rows of a sample are like, column by column, and how well another line fits among them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from novikoff.model.cells.calendar import could_be_a_date
from novikoff.model.cells.numerals import numbers_in
from novikoff.model.cells.spellings import spelling
from novikoff.reading.splitting import Cells

# alien: it cannot be a value of the column. odd: it would be a rare one. usual: it is like the others.
Plausibility = Literal["alien", "odd", "unknown", "usual"]

_RARE = 0.26  # the chance of a new value, below which one is odd
_COMMON_NAMES = re.compile(
    "body|category|class|comment|code|content|description|id|intent|labels?|message|name|question|review|sentence"
    "|sentiment|subject|tags?|target|text|title|topic|tweet"
)
_SUMMARIES = re.compile(
    "(?:(?:grand |sub)?totals?|sum|average|avg|mean|median|summe|gesamt|mittelwert|итого|среднее|合计|总计|平均值?):?"
)


def is_a_common_name(cell: str) -> bool:
    return _COMMON_NAMES.fullmatch(cell.casefold()) is not None


def names_a_summary(cell: str) -> bool:
    return _SUMMARIES.fullmatch(cell.casefold()) is not None


@dataclass
class ColumnProfile:
    cells: Cells  # those that are not missing
    number_of: dict[str, float]  # each cell of the sample that is a number

    @cached_property
    def is_numeric(self) -> bool:
        return 2 * sum(cell in self.number_of for cell in self.cells) > len(self.cells)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(map(self._key, self.cells))

    @cached_property
    def repeats(self) -> bool:
        """Whether a new value would be rare, by the Good-Turing estimate (1953): the share of values seen once."""
        lone = sum(count == 1 for count in self.counts.values())
        return (lone + 1) / (len(self.cells) + 2) < _RARE

    @cached_property
    def is_prose(self) -> bool:
        return not self.repeats and 2 * sum(map(_is_a_phrase, self.cells)) > len(self.cells)

    def _key(self, cell: str) -> str:
        return str(self.number_of[cell]) if cell in self.number_of else spelling(cell).casefold()

    def times_seen(self, cell: str) -> int:
        return self.counts[self._key(cell)]

    def fit_of(self, cell: str) -> Plausibility:
        if not self.cells:
            return "unknown"
        if self.is_numeric and cell not in self.number_of:
            return "alien"
        if self.times_seen(cell):
            return "usual"
        if self.is_numeric:
            return self._fit_of_number(self.number_of[cell])
        if all(map(could_be_a_date, self.cells[:5])):
            return "usual" if could_be_a_date(cell) else "alien"
        if self.repeats or is_a_common_name(cell):
            return "odd"
        if self.is_prose and _is_a_phrase(cell):
            return "usual"
        return "odd" if self.is_prose and len(self.cells) > 5 and len(cell) < min(map(len, self.cells)) else "unknown"

    def is_summed_up_by(self, cell: str) -> bool:
        """Whether the cell is a number that could be the column's sum or mean, and hardly one of its values."""
        if not self.is_numeric or cell not in self.number_of or self.times_seen(cell):
            return False
        number = self.number_of[cell]
        numbers = np.array([self.number_of[own] for own in self.cells if own in self.number_of]).clip(-1e300, 1e300)
        is_a_fraction_among_whole_ones = not number.is_integer() and not (numbers % 1).any()
        is_exact = np.isclose([numbers.sum(), numbers.mean()], number, rtol=1e-4, atol=0).any()
        is_far = abs(number - numbers.mean()) > 2 * np.ptp(numbers)
        return bool(is_a_fraction_among_whole_ones or is_exact or is_far)

    def _fit_of_number(self, number: float) -> Plausibility:
        numbers = np.array([self.number_of[cell] for cell in self.cells if cell in self.number_of]).clip(-1e300, 1e300)
        room = 2 * np.ptp(numbers)
        is_far = len(numbers) > 2 and not numbers.min() - room <= number <= numbers.max() + room
        is_the_only_whole_one = len(numbers) > 5 and number.is_integer() and np.mean(numbers % 1 == 0) < 0.2
        return "odd" if is_far or is_the_only_whole_one or self.repeats else "unknown"


class Profile:
    def __init__(self, rows: list[Cells], width: int, number_of: dict[str, float], marks: frozenset[str]) -> None:
        self._rows = rows
        self.rows = len(rows)
        self.width = width
        self.number_of = number_of
        self._marks = marks
        columns = zip(*(row[:width] for row in rows), strict=True) if rows else [()] * width
        self.columns = [ColumnProfile([cell for cell in cells if cell not in marks], number_of) for cells in columns]

    def fits_of(self, row: Cells) -> list[Plausibility]:
        """How plausible the row's first and last cells are in their columns. More cells would add only time."""
        places = [place for place in range(min(len(row), self.width)) if place < 40 or place >= self.width - 5]
        return ["unknown" if row[place] in self._marks else self.columns[place].fit_of(row[place]) for place in places]

    def is_a_summary(self, row: Cells, named_at: int, decimal: str) -> bool:
        """Whether a line with a word such as Total sums up the rows. With usual cells, it is one of them."""
        if named_at >= self.width or self.columns[named_at].is_prose:
            return False
        others = [own for own in self._rows if not names_a_summary(own[named_at])]
        if 2 * len(others) < self.rows:
            return False
        profile = Profile(others, self.width, self.number_of | numbers_by_cell([row], decimal), self._marks)
        cells = [*row, *[""] * self.width][: self.width]
        pairs = [pair for place, pair in enumerate(zip(cells, profile.columns, strict=True)) if place != named_at]
        lacks_a_cell = any(not cell and len(column.cells) == len(others) for cell, column in pairs)
        return lacks_a_cell or any(column.is_summed_up_by(cell) for cell, column in pairs)

    def numbers_of(self, row: Cells) -> list[float]:
        """The numbers that the row has in columns of numbers."""
        pairs = zip(row, self.columns, strict=False)
        return [self.number_of[cell] for cell, column in pairs if cell in self.number_of and column.is_numeric]


def numbers_by_cell(rows: list[Cells], decimal: str) -> dict[str, float]:
    distinct = list(set().union(*rows))
    pairs = zip(distinct, numbers_in(distinct, decimal).tolist(), strict=True)
    return {cell: number for cell, number in pairs if number == number}


def _is_a_phrase(cell: str) -> bool:
    return cell.count(" ") >= 2 or len(cell) > 30 or (len(cell) > 7 and max(cell) > "\u2e80")
