"""The features of a training set in Python, and the columns that a model needs to make them again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Floats, Matrix
from novikoff.base.errors import InputError, Message
from novikoff.linear.matrices import as_matrix
from novikoff.model.cells.numerals import decimal_evidence
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.events import Events
from novikoff.model.columns.frames import Frame, frame_of
from novikoff.model.columns.kinds.base import Column
from novikoff.model.columns.kinds.category import Category
from novikoff.model.columns.kinds.gap_codes import could_be_gap_codes, gap_codes_in
from novikoff.model.columns.kinds.number import Number
from novikoff.model.columns.table import TableColumns
from novikoff.survey import roles
from novikoff.survey.census import Census

_ROWS_TO_LOOK_AT = 2000


class FirstRows(NamedTuple):
    X: Matrix
    columns: TableColumns
    notes: list[Message]
    is_complete: Flags | None = None  # if some rows had numbers filled in


def first_rows(X: Any, check: Callable[[Any], Matrix] = as_matrix, keeps_gaps: bool = False) -> FirstRows:
    """The features of a training set, and what a model must know to make them again."""
    frame = frame_of(X)
    if frame is None:
        return FirstRows(check(X), TableColumns(keeps_gaps=keeps_gaps), [])
    if not frame.rows or not frame.names:
        raise InputError(f"X must have at least one row and one column, not the shape {frame.rows, len(frame.names)}.")
    if frame.holds_only_numbers():
        matrix = check(frame.as_array())
        with np.errstate(all="ignore"):
            means = np.ravel(matrix.mean(axis=0, dtype=np.float64))
        if not isinstance(matrix, np.ndarray) or not _needs_filling(matrix, means):
            names = frame.names if frame.has_names else None
            return FirstRows(matrix, TableColumns(names, np.nan_to_num(means), keeps_gaps=keeps_gaps), [])
    return _learned_from(frame, keeps_gaps)


def _needs_filling(matrix: Floats, means: Floats) -> bool:
    if not np.isfinite(means).all():
        return bool(np.isnan(matrix).any())
    some = matrix[:: len(matrix) // _ROWS_TO_LOOK_AT + 1]
    suspects = np.flatnonzero(could_be_gap_codes(some.min(axis=0)) | could_be_gap_codes(some.max(axis=0)))
    return any(gap_codes_in([matrix[:, column]]) for column in suspects)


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
    encoding = replace(blank, columns=columns, complete=census.complete)
    events = Events()
    matrix = as_matrix(encoding.encode(batch, events))
    is_complete = encoding.complete_rows([batch]) if events.filled else None
    return FirstRows(matrix, TableColumns(encoding=encoding), notes + events.notes(), is_complete)
