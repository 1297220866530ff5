"""A column of numbers: one feature. A missing value gets the training rows' mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import ANY, InputError, Option
from novikoff.model.cells.batch import Batch, Place
from novikoff.model.cells.gaps import MISSING, Cell
from novikoff.model.cells.numerals import measurement_in, number_in
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Evidence, FeatureValues

if TYPE_CHECKING:
    from novikoff.survey.census import Tally


@dataclass(frozen=True)
class Number(Column):
    kind = "number"
    reads_text = False
    name: str
    fill: float | None = None

    @classmethod
    def claims(cls, tally: "Tally") -> bool:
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

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        number = number_or_gap(cell, decimal, marks)
        if not math.isnan(number):
            return [(0, number)]
        if self.fill is None:
            raise ValueError(f"The value of {self.name!r} is missing, and this model has none to fill in.")
        events.filled += not math.isnan(self.fill)
        return [(0, self.fill)]

    def recognises(self, cell: str) -> bool | None:
        if cell in MISSING or any(math.isfinite(number_in(cell, decimal)) for decimal in ".,"):
            return None  # a name can be a number too
        return False


def number_or_gap(cell: Cell, decimal: str, marks: frozenset[str]) -> float:
    """The value of one cell in a column of numbers, or NaN for a gap. Anything else raises ValueError."""
    if cell is None or cell in marks:
        return math.nan
    number = measurement_in(cell, decimal) if isinstance(cell, str) else float(cell)
    if not math.isfinite(number):
        raise ValueError(f"{cell!r} is not a finite number.")
    return number


def encode_numbers(
    columns: Sequence[Number], names: tuple[str, ...], batch: Batch, marks: frozenset[str], events: Events
) -> Floats:
    """Encode all of a table's columns of numbers at once, as there may be thousands."""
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
    numbers = cells.numbers.copy()
    for place in np.flatnonzero(np.isnan(numbers)).tolist():
        try:
            numbers[place] = number_or_gap(cells.values[place], cells.decimal, marks)
        except ValueError:
            raise not_a_number(batch.place(cells.first_row_of(place), name), cells.values[place]) from None
    return cells.by_row(numbers, np.nan)


def not_a_number(place: Place, cell: str) -> InputError:
    problem = f"{place}: {cell[:80]!r} is not a number, though the rest of the column is."
    if place.is_in_a_frame:
        return InputError(f"{problem} Fix the cell, make it a missing value, or make the column categorical.")
    return InputError(
        f"{problem} Fix the cell, name it as a missing value with ",
        Option("missing", ANY),
        ", or train with the column under ",
        Option("text", ANY),
        " or ",
        Option("ignore", ANY),
    )
