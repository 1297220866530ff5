"""A column of dates or times: a few numbers that carry over to later dates.

The hour, the weekday and the season come round again, so each is a point on a circle. The date itself is held
within the range that training saw, so that a trend is not followed far past the evidence.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import ANY, InputError, Option
from novikoff.model.cells.batch import Batch, Place
from novikoff.model.cells.calendar import (
    DAY,
    DateOrder,
    clocks_and_offsets,
    could_be_a_date,
    orders_that_fit,
    seconds_of,
)
from novikoff.model.cells.gaps import Cell, text_in
from novikoff.model.cells.one_date import clock_and_offset
from novikoff.model.cells.zones import Zone
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Entries, Evidence, FeatureValues

if TYPE_CHECKING:
    from novikoff.survey.census import Tally
_YEAR = 365.2425 * DAY
_EXAMPLES = 200


Wave = Callable[[Any, Any], Any]  # of some seconds, by way of `math` for one or of NumPy for many


def _circle(name: str, period: float) -> dict[str, Wave]:
    return {
        f"{name}, sine": lambda seconds, library: library.sin(seconds % period * (2 * math.pi / period)),
        f"{name}, cosine": lambda seconds, library: library.cos(seconds % period * (2 * math.pi / period)),
    }


def _is_weekend(seconds: Any, library: Any) -> Any:
    return 1.0 * ((seconds // DAY + 3) % 7 >= 5)  # 1970 began on a Thursday


CYCLES = {
    "day": _circle("time of day", DAY) | _circle("time of half-day", DAY / 2),
    "week": _circle("time of week", 7 * DAY) | {"weekend": _is_weekend},
    "year": _circle("time of year", _YEAR),
}


@dataclass(frozen=True)
class Date(Column):
    kind = "date"
    note = "Took the trend and the cycles of {count}: {names}."
    noun = "date column"
    name: str
    order: DateOrder | None  # in 01/02/24; None if training did not tell
    earliest: float  # seconds since 1970, on the zone's clock
    latest: float
    middle: float  # the trend of a missing date
    cycles: list[Literal["day", "week", "year"]]
    zone: Zone | None = None

    @classmethod
    def claims(cls, tally: "Tally") -> bool:
        examples = tally.values[:_EXAMPLES]
        if 10 * sum(map(could_be_a_date, examples)) < 9 * len(examples) or not examples:
            return False
        is_a_date = np.isfinite([seconds_of(examples, order) for order in get_args(DateOrder)]).any(axis=0)
        is_clock_alone = not tally.words  # then any other cell makes them durations
        return bool(np.isfinite(seconds_of(tally.values, None)).all() if is_clock_alone else is_a_date.mean() >= 0.9)

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        tally = evidence.tally
        order = evidence.date_order or _order_shown_by(tally)
        parts = (cells.values for cells in evidence.cells()) if tally.has_too_many_values else [tally.values]
        clocks, offsets = np.hstack([clocks_and_offsets(values, order) for values in parts])
        zone = Zone.shown_by(clocks, offsets)
        seconds = clocks[np.isfinite(clocks)]
        if not len(seconds):
            return cls(tally.name, order, 0.0, 0.0, 0.0, [])
        earliest = float(seconds.min())
        latest = float(seconds.max())
        # A cycle can be learned only from rows that go round it, and that fall on more than one point of it.
        is_learnable = {
            "day": np.ptp(seconds % DAY) > 0,
            "week": latest - earliest >= 14 * DAY and np.ptp(seconds // DAY % 7) > 0,
            "year": latest - earliest >= 0.75 * _YEAR,
        }
        cycles: Any = [cycle for cycle in CYCLES if is_learnable[cycle]]
        return cls(tally.name, order, earliest, latest, (earliest + latest) / 2, cycles, zone)

    def relearn(self, evidence: Evidence) -> Self:
        return self.learn(evidence._replace(date_order=self.order))

    def features_of_a_gap(self) -> Floats:
        return np.append((self.middle - self.earliest) / DAY, np.zeros(self.width - 1))

    def with_gaps_kept(self) -> Self:
        return replace(self, middle=np.nan)

    def feature_names(self) -> list[str]:
        parts = ["days since the first", *(part for cycle in self.cycles for part in CYCLES[cycle])]
        return [f"{self.name}: {part}" for part in parts]

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Entries:
        cells = batch.as_texts(self.name)
        by_value, offsets = clocks_and_offsets(cells.values, self.order)
        if self.zone is not None:
            by_value = self.zone.all_on_its_clock(by_value, offsets)
        for place in np.flatnonzero(np.isnan(by_value) & ~cells.among(marks))[:1]:
            raise _not_a_date(batch.place(cells.first_row_of(place), self.name), cells.values[place], self.order)
        seconds = np.append(by_value, np.nan)
        trend = (np.nan_to_num(seconds, nan=self.middle).clip(self.earliest, self.latest) - self.earliest) / DAY
        parts = [feature(seconds, np) for cycle in self.cycles for feature in CYCLES[cycle].values()]
        values = np.column_stack([trend, *map(np.nan_to_num, parts)])[cells.codes]
        events.filled += int((np.isnan(seconds) & ~np.isnan(trend))[cells.codes].sum())
        return Entries(np.arange(values.shape[1]), values)

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        typed = text_in(cell, decimal) or ""
        seconds, offset = clock_and_offset(typed, self.order)
        if math.isnan(seconds):
            if typed not in marks:
                raise ValueError(f"{typed!r} is not a date like the others in {self.name!r}.")
            events.filled += not math.isnan(self.middle)
            return [(0, (self.middle - self.earliest) / DAY)]
        if self.zone is not None:
            seconds = self.zone.on_its_clock(seconds, offset)
        trend = (min(max(seconds, self.earliest), self.latest) - self.earliest) / DAY
        parts = [feature(seconds, math) for cycle in self.cycles for feature in CYCLES[cycle].values()]
        return list(enumerate([trend, *parts]))

    def recognises(self, cell: str) -> bool | None:
        return could_be_a_date(cell) if cell else None


def _order_shown_by(tally: "Tally") -> DateOrder | None:
    orders = orders_that_fit(tally.values)
    if "ymd" in orders and len(orders) > 1:
        place, cell = tally.first_word
        problem = f"{place}: {cell!r} could have its year first or last."
        if place.is_in_a_frame:
            raise InputError(f"{problem} Convert the column to dates, as with to_datetime.")
        ways_out = Option("year_first", True), ", ", Option("day_first", True), " or ", Option("day_first", False)
        raise InputError(f"{problem} Write the dates as 2024-12-31, or say which with ", *ways_out)
    return orders[0] if len(orders) == 1 else None


def _not_a_date(place: Place, cell: str, order: DateOrder | None) -> InputError:
    is_ambiguous = order is None and np.isfinite(seconds_of([cell], "dmy")).all()
    if place.is_in_a_frame:
        problem = "could have its day or its month first" if is_ambiguous else "is not a date like the others"
        return InputError(f"{place}: {cell[:80]!r} {problem}. Convert the column to dates, as with to_datetime.")
    if is_ambiguous:
        return InputError(
            f"{place}: {cell!r} could have its day or its month first. Write the dates as 2024-12-31, or train with ",
            Option("day_first", True),
            " or ",
            Option("day_first", False),
        )
    return InputError(
        f"{place}: {cell[:80]!r} is not a date like the others. Fix the cell, or name it as a missing value with ",
        Option("missing", ANY),
    )
