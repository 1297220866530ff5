"""From a table in Python to features: at training, and again as the model was trained."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Floats, Integers, Matrix
from novikoff.base.errors import InputError, Message
from novikoff.linear.groups import Groups
from novikoff.linear.samples import as_matrix
from novikoff.tables.encoding import roles
from novikoff.tables.encoding.cells import Batch, distinct_names
from novikoff.tables.encoding.census import Census
from novikoff.tables.encoding.columns import Category, Column, Events, Number
from novikoff.tables.encoding.columns.gap_codes import could_be_gap_codes, gap_codes_in
from novikoff.tables.encoding.encoding import Encoding
from novikoff.tables.encoding.frames import ORIGIN, Frame, frame_of
from novikoff.tables.encoding.matching import name_key
from novikoff.tables.encoding.notes import notes_on
from novikoff.tables.encoding.numerals import decimal_evidence

_ROWS_TO_LOOK_AT = 2000
Checker = Callable[[Any], Matrix]  # of what is no frame


@dataclass(frozen=True, repr=False)
class Inputs:
    """What the model knows of the user's columns and classes."""

    feature_names: list[str] | None = None  # if it was fitted on a frame of numbers
    means: Floats | None = None  # of those columns, to fill the gaps of later frames
    encoding: Encoding | None = None  # how raw columns become features
    classes_are_fixed: bool = False  # the user named them
    keeps_gaps: bool = False  # see `Encoding`

    @property
    def groups(self) -> Groups:
        return () if self.encoding is None else self.encoding.groups

    @property
    def has_names(self) -> bool:
        return bool(self.feature_names) or (self.encoding is not None and self.encoding.has_header)

    @cached_property
    def of_columns(self) -> Encoding | None:
        """The encoding, or that of the frame of numbers that the model was fitted on."""
        if self.encoding is not None or (self.means is None and self.feature_names is None):
            return self.encoding
        count = len(self.feature_names or self.means)  # type: ignore[arg-type]
        names = distinct_names(self.feature_names or [str(place) for place in range(count)])
        fills = [None] * count if self.means is None else self.means.tolist()
        return Encoding(
            names, self.feature_names is not None, None, list(map(Number, names, fills)), keeps_gaps=self.keeps_gaps
        )

    def names_of(self, features: Integers) -> list[str]:
        if self.encoding is not None:
            return self.encoding.names_of(features)
        given = self.feature_names
        return [given[feature] if given else f"feature {feature + 1}" for feature in features.tolist()]

    def frame_of(self, X: Any) -> Frame | None:
        return frame_of(X, self.of_columns)

    def takes_as_it_stands(self, frame: Frame) -> bool:
        """Whether the frame's columns are the model's features, in their order."""
        known = self.of_columns
        is_in_order = known is None or not (known.has_header and frame.has_names) or frame.names == known.names
        is_plain = self.encoding is None or not self.encoding.has_columns
        return is_plain and is_in_order and frame.holds_only_numbers()

    def features_of(self, X: Any, check: Checker = as_matrix, events: Events | None = None) -> Matrix:
        frame = self.frame_of(X)
        if frame is None:
            return check(X)
        encoding = self.of_columns
        if self.takes_as_it_stands(frame):
            matrix = check(frame.as_array())
            if encoding is None or self.means is None or matrix.shape[1] != len(self.means) or not _has_gaps(matrix):
                return matrix
        if encoding is None or not encoding.has_columns:
            if isinstance(X, list | tuple):
                raise InputError("The model was fitted on an array, so it has no names for records or texts to go by.")
            return check(X)
        matrix = encoding.encode(_batch_of(frame, encoding), events)
        return matrix if frame.rows == 1 else as_matrix(matrix)

    @property
    def names_of_numbers(self) -> list[str]:
        if self.encoding is None:
            return self.feature_names or []
        return [column.name for column in self.encoding.columns if isinstance(column, Number)]

    def new_keys_in(self, X: Any) -> list[str]:
        """If X is records."""
        if self.of_columns is None or not (isinstance(X, list | tuple) and X and isinstance(X[0], Mapping)):
            return []
        known = set(map(name_key, self.of_columns.names))
        frame = frame_of(X)
        assert frame is not None
        return [name for name in frame.names if name_key(name) not in known]

    def cells_in(self, X: Any) -> list[Batch]:
        """If X is a frame that could bring new categories or words."""
        encoding = self.encoding
        if encoding is None or not encoding.text_columns or (frame := self.frame_of(X)) is None:
            return []
        return [_batch_of(frame, encoding)]


def _batch_of(frame: Frame, encoding: Encoding) -> Batch:
    place_of = {name: place for place, name in enumerate(frame.names)}
    sources = encoding.locate(frame.names, frame.has_names, ORIGIN)
    places = {name: place_of[source] for name, source in sources.items() if name != encoding.label}
    batch = frame.batch(places, encoding.text_columns, encoding.decimal)
    return batch.with_gaps_for(encoding.missing, encoding.decimal)


class FirstRows(NamedTuple):
    X: Matrix
    inputs: Inputs
    notes: list[Message]
    is_complete: Flags | None = None  # if some rows had numbers filled in


def first_rows(X: Any, check: Checker = as_matrix, keeps_gaps: bool = False) -> FirstRows:
    """The features of a training set, and what a model must know to make them again."""
    frame = frame_of(X)
    if frame is None:
        return FirstRows(check(X), Inputs(keeps_gaps=keeps_gaps), [])
    if not frame.rows or not frame.names:
        raise InputError(f"X must have at least one row and one column, not the shape {frame.rows, len(frame.names)}.")
    if frame.holds_only_numbers():
        matrix = check(frame.as_array())
        with np.errstate(all="ignore"):
            means = np.ravel(matrix.mean(axis=0, dtype=np.float64))
        if not isinstance(matrix, np.ndarray) or not _needs_filling(matrix, means):
            names = frame.names if frame.has_names else None
            return FirstRows(matrix, Inputs(names, np.nan_to_num(means), keeps_gaps=keeps_gaps), [])
    return _learned_from(frame, keeps_gaps)


def _needs_filling(matrix: Floats, means: Floats) -> bool:
    if not np.isfinite(means).all():
        return bool(np.isnan(matrix).any())
    some = matrix[:: len(matrix) // _ROWS_TO_LOOK_AT + 1]
    suspects = np.flatnonzero(could_be_gap_codes(some.min(axis=0)) | could_be_gap_codes(some.max(axis=0)))
    return any(gap_codes_in([matrix[:, column]]) for column in suspects)


@np.errstate(all="ignore")
def _has_gaps(matrix: Matrix) -> bool:
    return isinstance(matrix, np.ndarray) and bool(np.isnan(matrix.ravel() @ matrix.ravel()))


def _learned_from(frame: Frame, keeps_gaps: bool) -> FirstRows:
    names = frame.names
    forced: dict[str, type[Column]] = dict.fromkeys(frame.categories, Category)
    places = {name: place for place, name in enumerate(names)}
    batch = frame.batch(places, forced, ".")
    decimal = decimal_evidence(value for cells in batch.texts.values() for value in cells.values[:200])[0] or "."
    if decimal != ".":
        batch = frame.batch(places, forced, decimal)
    blank = Encoding(names, frame.has_names, None, decimal=decimal, keeps_gaps=keeps_gaps)
    census = Census(names, None, [batch], blank.marks, exact_text=False)
    choices = roles.ColumnChoices(forced | dict.fromkeys(batch.number_names, Number))
    columns, notes = roles.choose_columns(census, roles.kinds_of(census, choices), choices, {}, lambda: [batch])
    encoding = replace(blank, columns=columns)
    events = Events()
    matrix = as_matrix(encoding.encode(batch, events))
    is_complete = encoding.complete_rows([batch]) if events.filled else None
    return FirstRows(matrix, Inputs(encoding=encoding), notes + notes_on(events), is_complete)
