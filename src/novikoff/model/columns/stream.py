"""The columns of a live stream, whose features have come one by one, each with a running scale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np

from novikoff.base.arrays import FewRows, Flags, Integers, Matrix, Records
from novikoff.base.errors import InputError
from novikoff.base.parts import Name, Shape
from novikoff.compiler.running import Loop
from novikoff.loops.online import FEATURE, standardise
from novikoff.model.cells.calendar import DateOrder
from novikoff.model.cells.word_rules import RULE, WORD_RULES
from novikoff.model.columns.base import Caller, Columns, FeatureSources
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.kinds.base import Column
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.stream_cells import CELL_KINDS, RowFeatures, column_of, features_in

_STANDARDISE = Loop(standardise, starts_plain=True)


class StreamTable(NamedTuple):
    """How the command line read the stream, so that it reads later files alike."""

    names: tuple[str, ...] = ()  # empty if the model has read no table
    used: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()  # those that the user or the file has called so,
    numbers: tuple[str, ...] = ()  # or so
    label: str | None = None
    has_header: bool = False
    decimal: Literal[".", ","] = "."
    exact_text: bool = False
    missing: tuple[str, ...] = ()
    date_order: DateOrder | None = None

    def as_encoding(self) -> Encoding | None:
        """The table as an `Encoding`, for matching a later file's columns."""
        if not self.names:
            return None
        columns: list[Column] = [Category(name, []) for name in self.used]
        return Encoding([*self.names], self.has_header, self.label, columns, decimal=self.decimal)


@dataclass(eq=False)
class StreamColumns(Columns):
    """The columns of an online model. A last feature, which is always there, carries the bias."""

    kind = "stream"
    numbers: dict[Name, int] = field(default_factory=dict)  # each one's feature
    terms: dict[tuple[Name, str], int] = field(default_factory=dict)  # the same, by column and text
    kinds: dict[Name, str] = field(default_factory=dict)  # of the columns that hold text or dates; see `stream_cells`
    zones: dict[Name, float] = field(default_factory=dict)  # the seconds by which a column of dates is ahead of UTC
    word_rule: str = RULE
    reads_as_a_table: bool = True  # before format 5, -999 was a number, and an unclear date had no day
    table: StreamTable = field(default_factory=StreamTable)
    scales: Annotated[Records, Shape("features", dtype=FEATURE)] = field(default_factory=lambda: np.zeros(0, FEATURE))
    rows: float = 0.0  # that those scales have followed

    def is_valid(self) -> object:
        places_fit = sorted([*self.numbers.values(), *self.terms.values()]) == list(range(len(self.scales)))
        return places_fit and set(self.kinds.values()) <= set(CELL_KINDS) and self.word_rule in WORD_RULES

    def copy(self) -> Self:
        """A copy that does not change when more rows are learned."""
        tables = {name: getattr(self, name).copy() for name in ("numbers", "terms", "kinds", "zones")}
        return replace(self, **tables, scales=np.array(self.scales[: self.width]))

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.terms)

    @property
    def scored_width(self) -> int:
        return self.width + 1

    def own_names(self) -> Iterable[Any]:
        return {*self.numbers, *(column for column, _ in self.terms)}

    def rows_with(self, number: Any) -> int:
        return int(self.scales["count"][self.numbers[number]]) if number in self.numbers else 0

    def features_of(self, X: Any, caller: Caller = Caller()) -> Matrix:
        import narwhals

        if isinstance(X, Mapping) or not isinstance(X, Iterable):
            raise InputError(f"X must be a list of dicts or a data frame, not one {type(X).__name__}.")
        frame = narwhals.from_native(X, pass_through=True, eager_only=True)
        records = frame.rows(named=True) if isinstance(frame, narwhals.DataFrame) else X
        return self.encode([features_in(record, self) for record in records])

    def few_rows_of(self, X: Any) -> FewRows | None:
        return self._encode([features_in(record, self) for record in X]) if type(X) is list and len(X) == 1 else None

    def encode(self, rows: Sequence[RowFeatures]) -> Matrix:
        return self._encode(rows).as_csr()

    def _encode(self, rows: Sequence[RowFeatures]) -> FewRows:
        """The rows' features, each row divided by its update margin, as it is when probabilities are learned."""
        entries = []
        starts = [0]
        for row in rows:
            numbers = ((self.numbers.get(name), value) for name, value in row.numbers.items() if value == value)
            terms = zip(map(self.terms.get, row.terms), row.terms.values(), strict=True)
            entries += sorted(entry for entry in chain(numbers, terms) if entry[0] is not None)
            entries.append((self.width, 1.0))
            starts.append(len(entries))
        if not entries:
            raise InputError("X has no rows.")
        features = np.array([feature for feature, _ in entries], np.int64)
        values = np.array([value for _, value in entries], np.float64)
        is_a_number = self._is_a_number[features]
        scaled = values[is_a_number]
        _STANDARDISE(len(scaled), self.scales, features[is_a_number], scaled, float(self.rows))
        squares = np.where(is_a_number, 1.0, values**2)
        squares[features == self.width] = 0.0
        values[is_a_number] = scaled
        margins = np.maximum(2 * np.add.reduceat(squares, starts[:-1]), 2.0)
        return FewRows(values / margins.repeat(np.diff(starts)), features, starts, self.scored_width)

    @cached_property
    def _is_a_number(self) -> Flags:
        is_a_number = np.zeros(self.scored_width, bool)
        is_a_number[list(self.numbers.values())] = True
        return is_a_number

    def scored_names(self, features: Integers, short: bool = False) -> list[str]:
        name_of = {place: str(name) for name, place in self.numbers.items()} | {self.width: "bias"}
        name_of |= {
            place: f"{column}: {term.removeprefix('=') or term}" for (column, term), place in self.terms.items()
        }
        return [name_of[feature] for feature in features.tolist()]

    def sources(self) -> FeatureSources:
        column_by_feature = {place: column_of(name, self) for name, place in self.numbers.items()}
        column_by_feature |= {place: column for (column, _), place in self.terms.items()}
        number_of: dict[Any, int] = {}
        numbers = [number_of.setdefault(column_by_feature[place], len(number_of)) for place in range(self.width)]
        names = [*map(str, number_of)]
        terms = np.flatnonzero(~self._is_a_number[:-1])
        return FeatureSources(lambda own: [names[number] for number in own], np.array([*numbers, -1]), terms[:0], terms)
