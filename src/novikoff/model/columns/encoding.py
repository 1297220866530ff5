"""How raw columns become features. A model keeps this, so that it reads later files and frames the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import FewRows, Flags, Floats, Integers, Matrix, side_by_side, sparse_rows
from novikoff.base.errors import InputError
from novikoff.base.parts import imported
from novikoff.linear.groups import Group, Groups
from novikoff.model.cells import matching, records
from novikoff.model.cells.batch import Batch
from novikoff.model.cells.gaps import Cell, missing_marks
from novikoff.model.cells.numerals import gaps_that_are_numbers, is_a_code, number_in
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Entries, FeatureValues
from novikoff.model.columns.kinds.gap_codes import NumberWithGapCodes
from novikoff.model.columns.kinds.number import Number, encode_numbers

_PASSES_OVER_TEXT = 10  # by then nearly all rows are right, and more passes only fit the odd ones


@dataclass(frozen=True)
class Encoding:
    names: list[str]  # all columns of the training table, in order
    has_header: bool
    label: str | None  # None for a frame, whose labels came apart
    columns: list[Column] = field(default_factory=list)  # those of free text come last
    missing: list[str] = field(default_factory=list)
    exact_text: bool = False
    decimal: Any = "."
    keeps_gaps: bool = False  # as NaN, for a model that gives them a weight of their own
    complete: list[str] = field(default_factory=list)  # the columns in which training saw no gap

    has_columns: ClassVar[bool] = True  # see `indices`
    kind: ClassVar[str] = "columns"

    @staticmethod
    def of_kind(kind: str) -> type["Encoding"]:
        return imported("model.columns", {"columns": "encoding.Encoding", "indices": "indices.ByIndex"}[kind])

    def is_valid(self) -> object:
        names = [column.name for column in self.columns]
        is_free_text = [column.is_free_text for column in self.columns]
        are_known = len(set(names)) == len(names) and set(names) <= set(self.names) - {self.label}
        is_in_order = is_free_text == sorted(is_free_text)
        return are_known and is_in_order and self.label in (None, *self.names) and self.decimal in (".", ",")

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
        return sum(column.width for column in self.columns if column.is_free_text)

    @cached_property
    def is_sparse(self) -> bool:
        """Whether so few of a row's features are not 0 that rows are stored sparse."""
        filled = sum(1 if column.category_features else column.width for column in self.columns)
        return self.has_columns and (self.word_features > 0 or self.width > max(64, 4 * filled))

    @property
    def groups(self) -> Groups:
        if not self.word_features:
            return ()
        return (Group(self.width - self.word_features, self.width, most_passes=_PASSES_OVER_TEXT),)

    def feature_names(self) -> list[str]:
        return self.names_of(np.arange(self.width))

    def names_of(self, features: Integers) -> list[str]:
        return [self._all_names[feature] for feature in features.tolist()]

    @cached_property
    def _all_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names()]

    def grown(self, batch: Batch) -> tuple["Encoding", Integers]:
        """The encoding with the batch's new categories and words, and each old feature's position in it."""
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

    def cells_of_record(self, record: Any) -> list[Cell]:
        """One dict's value for each of the columns."""
        flat = records.flattened(record)
        if not self._known_names.issuperset(flat):
            if misfit := records.first_misfit([flat], self._used_names, self.names, self.complete):
                raise InputError(f"The record {misfit[1]}")
            flat = {name: value for name, (value,) in records.values_of([flat], self._used_names).items()}
        values = [*map(flat.get, self._used_names)]
        if records.PLAIN_TYPES.issuperset(map(type, values)):
            return values
        return [*map(records.plain_cell, values, self._used_names)]

    @cached_property
    def _known_names(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def _used_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def encode_row(self, cells: Sequence[Cell], decimal: str, events: Events) -> FeatureValues:
        """The features of one row, in plain Python. It raises ValueError for a row that `encode` would refuse."""
        gaps = gaps_that_are_numbers(tuple(self.missing), decimal)
        entries = []
        for (column, first), cell in zip(self._encoders_and_starts, cells, strict=True):
            for feature, value in column.encode_cell(_tidy(cell, gaps, decimal), decimal, self.marks, events):
                entries.append((first + feature, value))
        return entries

    @cached_property
    def _encoders_and_starts(self) -> list[tuple[Column, int]]:
        return list(zip(self._encoders, self.starts.tolist(), strict=False))

    def encode_rows(self, rows: Iterable[Sequence[Cell]], decimal: str, events: Events) -> FewRows:
        entries: FeatureValues = []
        starts = [0]
        for cells in rows:
            entries += self.encode_row(cells, decimal, events)
            starts.append(len(entries))
        return FewRows([value for _, value in entries], [feature for feature, _ in entries], starts, self.width)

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
        free_text = [part for part in parts if part is not None and not isinstance(part, Entries)]
        slots = [part for part in parts if part is None or isinstance(part, Entries)]
        matrices = [self._from_slots(numbers, slots), *free_text] if slots else free_text
        return side_by_side(matrices)

    def _from_slots(self, numbers: Floats, parts: list[Entries | None]) -> Matrix:
        """The feature matrix from the columns' entries. Where a part is None, the next column of numbers is used."""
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
        if self.is_sparse:
            return sparse_rows(values.ravel(), features.ravel(), np.arange(rows + 1) * slot, width)
        X = np.zeros((rows, width))
        X[np.arange(rows)[:, None], features] = values
        return X

    def complete_rows(self, batches: list[Batch]) -> Flags:
        """For each row, whether none of its numbers is filled in."""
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


def _tidy(cell: Cell, gaps: tuple[float, ...], decimal: str) -> Cell:
    """A cell without its surrounding spaces, or None if it is empty, NaN, or a number that the user calls missing."""
    if isinstance(cell, bool):
        return str(cell)
    if not isinstance(cell, str):
        return None if cell != cell or cell in gaps else cell
    cell = cell.strip()
    if gaps and number_in(cell, decimal) in gaps and not is_a_code(cell):
        return None
    return cell or None
