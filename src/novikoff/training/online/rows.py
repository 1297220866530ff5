"""A row that is a dict, as numbers and terms. A column's first cells settle its kind, as a survey does for a table."""

import math
from collections.abc import Hashable, Mapping
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import pairwise
from numbers import Number
from typing import Any

import numpy as np

from novikoff.base.errors import InputError
from novikoff.linear.samples import in_seconds
from novikoff.loops.online import LARGEST
from novikoff.tables.encoding.calendar import DAY, could_be_a_date, orders_that_fit, seconds_of
from novikoff.tables.encoding.columns.date import CYCLES
from novikoff.tables.encoding.gaps import MISSING, is_missing
from novikoff.tables.encoding.numerals import BOOLEANS, is_a_code, numbers_with_either_mark
from novikoff.tables.encoding.records import flattened
from novikoff.tables.encoding.spellings import is_a_short_code, is_number, spelling
from novikoff.tables.encoding.word_rules import WORD_RULES
from novikoff.training.online.memory import TEXT, Memory, RowFeatures

MAX_ROW_FEATURES = 100_000
DATE = "date"  # followed by the order of its parts, once a cell has shown that
MAYBE_TEXT = f"maybe {TEXT}"  # after one word, which may be a stray among numbers
KINDS = (TEXT, MAYBE_TEXT, DATE, f"{DATE} dmy", f"{DATE} mdy", f"{DATE} ymd")
_PLAIN = {float, int, bool}
_ROWS_TO_SETTLE = 5  # before them, a word makes a column text; after them, it is refused
_LONGEST_CATEGORY = 60
_FIRST_PART = next(iter(CYCLES["day"]))


def features_in(row: Any, memory: Memory) -> RowFeatures:
    """None and NaN are missing."""
    if type(row) is dict and _PLAIN.issuperset(map(type, row.values())) and memory.kinds.keys().isdisjoint(row):
        features = RowFeatures(row, {}, {})
    elif isinstance(row, Mapping):
        features = RowFeatures({}, {}, {})
        for column, value in flattened(row).items() if _is_nested(row) else row.items():
            _add(features, column, value, memory)
    else:
        raise InputError(f"A row must be a dict of numbers or text, not a {type(row).__name__}.")
    if len(features.numbers) + len(features.terms) > MAX_ROW_FEATURES:
        raise InputError(f"A row may have up to {MAX_ROW_FEATURES:,} numbers and terms.")
    if not max(map(abs, features.numbers.values()), default=0) <= LARGEST:  # or NaN, which hides the rest
        for column, value in features.numbers.items():
            if abs(value) > LARGEST:
                raise InputError(f"Column {column!r} holds a number beyond ±{LARGEST}.")
    return features


def column_of(number: Hashable, memory: Memory) -> Hashable:
    """A date makes several numbers."""
    column = number.rpartition(": ")[0] if isinstance(number, str) else None
    return column if DATE in memory.kinds.get(column, TEXT) else number


def _is_nested(row: Mapping[Any, Any]) -> bool:
    return dict in map(type, row.values())


def _add(features: RowFeatures, column: Hashable, value: Any, memory: Memory) -> None:
    if isinstance(value, str):
        _add_cell(features, column, value.strip(), memory)
    elif isinstance(value, np.ndarray | complex | np.complexfloating):
        raise _not_a_cell(column, value)
    elif is_missing(value):
        return
    elif isinstance(value, timedelta | np.timedelta64):
        features.numbers[column] = float(in_seconds(np.array([value], "m8"))[0])
    elif isinstance(value, Number | np.bool_) and (column in memory.numbers or column not in memory.kinds):
        features.numbers[column] = _as_float(value)
    elif isinstance(value, Number | np.bool_ | date | time | np.datetime64):
        _add_cell(features, column, spelling(value), memory)
    else:
        raise _not_a_cell(column, value)


def _not_a_cell(column: Hashable, value: Any) -> InputError:
    return InputError(f"Column {column!r} holds a {type(value).__name__}, not a number, a date or text.")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _add_cell(features: RowFeatures, column: Hashable, cell: str, memory: Memory) -> None:
    table = memory.table or {}
    had_a_word = memory.kinds.get(column) == MAYBE_TEXT
    kind = None if had_a_word else memory.kinds.get(column)
    holds_numbers = column in memory.numbers
    is_exact = table.get("exact_text", False)
    if not cell or (kind != TEXT and cell in MISSING and not is_exact):
        return
    is_a_date = kind != TEXT and not holds_numbers and could_be_a_date(cell)
    if is_a_date and (found := _date_in(cell, kind or DATE)) is not None:
        features.kinds[column], parts = found
        features.numbers.update({f"{column}: {name}": value for name, value in parts})
        return
    if holds_numbers or (kind is None and not is_a_code(cell)):
        number = _number_in(cell, table.get("decimal", "."), holds_numbers)
        if number == number:
            features.numbers[column] = number
            if had_a_word:
                features.kinds[column] = ""
            return
    if kind != TEXT:
        if memory.rows_with(column if kind is None else f"{column}: {_FIRST_PART}") >= _ROWS_TO_SETTLE:
            wanted = "a number" if kind is None else "a date"
            raise InputError(f"Column {column!r} holds {cell[:80]!r}, which is not {wanted} like its earlier cells.")
        is_the_first = kind is None and not (had_a_word or holds_numbers or is_a_code(cell))
        features.kinds[column] = MAYBE_TEXT if is_the_first else TEXT
    features.terms.update({(column, term): share for term, share in _terms_in(cell, memory.word_rule, is_exact)})


def _number_in(cell: str, decimal: str, holds_numbers: bool) -> float:
    if decimal == "." and is_number(cell):
        return float(cell)
    if holds_numbers and cell.lower() in BOOLEANS:
        return BOOLEANS[cell.lower()]
    return float(numbers_with_either_mark([cell], decimal)[0])


@lru_cache(1024)
def _terms_in(cell: str, word_rule: str, is_exact: bool) -> list[tuple[str, float]]:
    """A text's words and word pairs share a length of 1, so a category is just one word."""
    words = WORD_RULES[word_rule].words(cell)
    terms = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
    shares = [(term, 1 / math.sqrt(len(terms))) for term in terms]
    if (is_a_short_code(cell) and cell.lower() != cell.upper()) or (is_exact and len(cell) <= _LONGEST_CATEGORY):
        shares.append((f"={cell}", 1.0))
    return shares


@lru_cache(1024)
def _date_in(cell: str, kind: str) -> tuple[str, list[tuple[str, float]]] | None:
    """The column's kind after this cell, and its numbers. While the order is in doubt, only the time of day counts."""
    orders: Any = kind.split()[1:] or orders_that_fit([cell])
    seconds = seconds_of([cell], orders[0] if orders else None)
    if np.isnan(seconds[0]):
        return None
    cycles = list(CYCLES.values()) if len(orders) < 2 else [CYCLES["day"]]
    parts = [(name, float(feature(seconds)[0])) for cycle in cycles for name, feature in cycle.items()]
    if len(orders) < 2:
        parts.append(("days", float(seconds[0] / DAY)))
    return f"{DATE} {orders[0]}" if len(orders) == 1 else kind, parts
