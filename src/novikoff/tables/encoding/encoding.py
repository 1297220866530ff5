"""How raw columns become features. A model keeps this, so that it reads later files and frames the same way."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Flags, Floats, Integers, Matrix, side_by_side, sparse_rows
from novikoff.base.errors import InputError
from novikoff.linear.groups import Group, Groups
from novikoff.tables.encoding import matching
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.encoding.census import Census
from novikoff.tables.encoding.columns import Column, Events, Number, Slots, Words
from novikoff.tables.encoding.columns.gap_codes import NumberWithGapCodes
from novikoff.tables.encoding.columns.number import encode_numbers
from novikoff.tables.encoding.columns.words import MOST_PASSES
from novikoff.tables.encoding.gaps import missing_marks
from novikoff.tables.encoding.roles import Batches, evidence_of


@dataclass(frozen=True)
class Encoding:
    names: list[str]  # all columns of the training table, in order
    has_header: bool
    label: str | None  # None for a frame, whose labels came apart
    columns: list[Column] = field(default_factory=list)  # those of free text come last
    missing: list[str] = field(default_factory=list)
    exact_text: bool = False
    decimal: str = "."
    keeps_gaps: bool = False  # as NaN, for a model that gives them a weight of their own

    has_columns: ClassVar[bool] = True  # see `indices`

    @cached_property
    def marks(self) -> frozenset[str]:
        return missing_marks(self.missing, self.exact_text)

    @cached_property
    def starts(self) -> Integers:
        """Each column's first feature, and then the width."""
        return np.cumsum([0, *(column.width for column in self.columns)])

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def text_columns(self) -> frozenset[str]:
        return frozenset(column.name for column in self.columns if column.reads_text)

    @cached_property
    def is_plain(self) -> bool:
        """Whether each column is one number."""
        return all(isinstance(column, Number) for column in self.columns)

    @cached_property
    def _is_all_text(self) -> bool:
        return 0 < self.word_features == self.width

    @cached_property
    def word_features(self) -> int:
        """How many of the last features stand for free text."""
        return sum(column.width for column in self.columns if isinstance(column, Words))

    @property
    def groups(self) -> Groups:
        if not self.word_features:
            return ()
        return (Group(self.width - self.word_features, self.width, most_passes=MOST_PASSES),)

    def feature_names(self) -> list[str]:
        return self.names_of(np.arange(self.width))

    def names_of(self, features: Integers) -> list[str]:
        return [self._all_names[feature] for feature in features.tolist()]

    @cached_property
    def _all_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names()]

    def relearned(self, batches: Batches) -> "Encoding":
        """The encoding as some of its rows alone would give it."""
        census = Census((column.name for column in self.columns), None, batches(), self.marks, self.exact_text)
        return replace(
            self, columns=[column.relearn(evidence_of(census, column.name, batches)) for column in self.columns]
        )

    def grown(self, batch: Batch) -> tuple["Encoding", Integers]:
        """With the batch's new categories and words; and each old feature's place among the features then."""
        columns = []
        places = []
        start = 0
        for column in self.columns:
            own: Integers = np.arange(column.width)
            if column.reads_text:
                column, own = column.grown(batch.as_texts(column.name), self.marks)
            columns.append(column)
            places.append(start + own)
            start += column.width
        if not columns or start == self.width:
            return self, np.arange(self.width)
        return replace(self, columns=columns), np.concatenate(places)

    @cached_property
    def _encoders(self) -> list[Column]:
        return [column.with_gaps_kept() for column in self.columns] if self.keeps_gaps else self.columns

    @cached_property
    def _numbers(self) -> tuple[list[Number], tuple[str, ...]]:
        columns = [column for column in self._encoders if isinstance(column, Number)]
        return columns, tuple(column.name for column in columns)

    def encode(self, batch: Batch, events: Events | None = None) -> Matrix:
        events = events or Events()
        if self._is_all_text:
            return side_by_side([column.encode(batch, self.marks, events) for column in self.columns])
        numbers = encode_numbers(*self._numbers, batch, self.marks, events)
        if self.is_plain:
            return numbers
        parts = [
            None if isinstance(column, Number) else column.encode(batch, self.marks, events)
            for column in self._encoders
        ]
        free_text = [part for part in parts if part is not None and not isinstance(part, Slots)]
        slots = [part for part in parts if part is None or isinstance(part, Slots)]
        matrices = [self._from_slots(numbers, slots), *free_text] if slots else free_text
        return side_by_side(matrices)

    def _from_slots(self, numbers: Floats, parts: list[Slots | None]) -> Matrix:
        """Where a part is None, the next column of numbers takes its place."""
        rows = len(numbers)
        sizes = [1 if part is None else part.values.shape[1] for part in parts]
        features = np.empty((rows, sum(sizes)), np.int32)
        features[:] = np.repeat(self.starts[: len(parts)], sizes)
        values = np.empty(features.shape)
        number_slots = []
        slot = 0
        for part, size in zip(parts, sizes, strict=True):
            if part is None:
                number_slots.append(slot)
            else:
                features[:, slot : slot + size] += part.features
                values[:, slot : slot + size] = part.values
            slot += size
        values[:, number_slots] = numbers

        width = self.width - self.word_features
        if self.word_features or width > max(64, 4 * slot):
            return sparse_rows(values.ravel(), features.ravel(), np.arange(rows + 1) * slot, width)
        X = np.zeros((rows, width))
        X[np.arange(rows)[:, None], features] = values
        return X

    def complete_rows(self, batches: list[Batch]) -> Flags:
        """Those in which no number is filled in."""
        return np.concatenate(list(map(self._complete_rows_of, batches)))

    def _complete_rows_of(self, batch: Batch) -> Flags:
        is_complete = np.ones(len(batch), bool)
        for column in self.columns:
            if isinstance(column, Number | NumberWithGapCodes):
                values = encode_numbers([Number(column.name, np.inf)], (column.name,), batch, self.marks, Events())
                is_complete &= ~np.isin(values[:, 0], [np.inf, *getattr(column, "codes", ())])
        return is_complete

    def widths(self) -> list[list[str]]:
        """The columns that a table without names may have: all, all but the label, or just those that are used."""
        return [self.names, [name for name in self.names if name != self.label], self._used_in_order]

    @cached_property
    def _used_in_order(self) -> list[str]:
        used = {column.name for column in self.columns}
        return [name for name in self.names if name in used]

    def locate(self, names: list[str], has_header: bool, origin: str, may_lack_any: bool = False) -> dict[str, str]:
        """For each column that the model reads, and for its label if present, which of `names` holds it."""
        wanted = self._used_in_order if self.label is None else [*self._used_in_order, self.label]
        if has_header and self.has_header:
            return matching.by_name(wanted, names, wanted if may_lack_any else [self.label], origin)
        sources = matching.by_place(wanted, self.widths(), names)
        if sources is None and self.label is None:  # the last may be a label, whose name the model never knew
            sources = matching.by_place(wanted, self.widths(), names[:-1])
        if sources is None:
            features = len(self.widths()[1])
            needed = f"The model needs {features}, or {features + 1} with the label."
            raise InputError(f"{origin} has {text.count(len(names), 'column')}. {needed}")
        return sources
