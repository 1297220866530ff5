"""A column of numbers: one feature. A missing value gets the training rows' mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import ANY, InputError, Option
from novikoff.base.saved import SavedParts
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.encoding.census import Tally
from novikoff.tables.encoding.columns.base import Column, Events, Evidence
from novikoff.tables.encoding.gaps import MISSING
from novikoff.tables.encoding.numerals import BOOLEANS, numbers_in, numbers_with_either_mark


@dataclass(frozen=True)
class Number(Column):
    kind = "number"
    reads_text = False
    name: str
    fill: float | None = None

    @classmethod
    def claims(cls, tally: Tally) -> bool:
        return not tally.words and not tally.holds_codes

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        tally = evidence.tally
        mean = tally.total / max(tally.numbers, 1)
        return cls(tally.name, mean if math.isfinite(mean) else float(np.nan_to_num(mean)))

    def features_of_a_gap(self) -> Floats | None:
        return None if self.fill is None else np.array([self.fill])

    def with_gaps_kept(self) -> Self:
        return replace(self, fill=math.nan)

    @property
    def width(self) -> int:
        return 1

    def feature_names(self) -> list[str]:
        return [self.name]

    def recognises(self, cell: str) -> bool | None:
        if cell in MISSING or any(np.isfinite(numbers_in([cell], decimal)) for decimal in ".,"):
            return None  # a name can be a number too
        return False

    def saved_parts(self) -> dict[str, Any]:
        return {"fill": self.fill}

    @classmethod
    def restore(cls, name: str, saved: SavedParts) -> Self:
        return cls(name, saved.number("fill"))


def encode_numbers(
    columns: Sequence[Number], names: tuple[str, ...], batch: Batch, marks: frozenset[str], events: Events
) -> Floats:
    """All of a table's columns of numbers at once, as there may be thousands."""
    values = batch.as_numbers(names)
    if np.isfinite(values).all():
        return values
    batch.refuse_infinity(values, names)
    values = values.copy()
    for place in np.flatnonzero(np.isnan(values).any(axis=0)).tolist():
        column = columns[place]
        numbers = values[:, place]
        if column.name in batch.texts:
            numbers[:] = _numbers_or_gaps(batch, column.name, marks)
        is_gap = np.isnan(numbers)
        if is_gap.any() and column.fill is None:
            place_in_file = batch.place(is_gap.argmax(), column.name)
            raise InputError(f"{place_in_file}: the value is missing, and this model has none to fill in.")
        numbers[is_gap] = column.fill
        events.filled += int(np.count_nonzero(is_gap & ~np.isnan(numbers)))
    return values


def _numbers_or_gaps(batch: Batch, name: str, marks: frozenset[str]) -> Floats:
    cells = batch.texts[name]
    numbers = numbers_with_either_mark(cells.values, cells.decimal)
    numbers[cells.among(marks)] = np.nan
    for place in np.flatnonzero(np.isnan(numbers) & ~cells.among(marks)):
        word = cells.values[place]
        if word.lower() not in BOOLEANS:
            raise not_a_number(batch.place(cells.first_row_of(place), name), word)
        numbers[place] = BOOLEANS[word.lower()]
    return cells.by_row(numbers, np.nan)


def not_a_number(place: str, cell: str) -> InputError:
    problem = f"{place}: {cell[:80]!r} is not a number, though the rest of the column is."
    if place.startswith("The frame"):
        return InputError(f"{problem} Fix the cell, make it a missing value, or make the column categorical.")
    return InputError(
        f"{problem} Fix the cell, name it as a missing value with ",
        Option("missing", ANY),
        ", or train with the column under ",
        Option("text", ANY),
        " or ",
        Option("ignore", ANY),
    )
