"""A row that is a dict, as numbers and terms. A column's first cells settle its kind, as a survey does for a table."""

import math
from collections.abc import Hashable, Mapping
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import pairwise
from numbers import Number
from typing import Any

import numpy as np

from novikoff.base.errors import ANY, InputError, Option
from novikoff.linear.samples import in_seconds
from novikoff.loops.online import LARGEST
from novikoff.tables.encoding.calendar import DAY, DateOrder, clocks_and_offsets, could_be_a_date, orders_that_fit
from novikoff.tables.encoding.columns.date import CYCLES
from novikoff.tables.encoding.gaps import MISSING, is_missing
from novikoff.tables.encoding.numerals import BOOLEANS, is_a_code, numbers_with_either_mark
from novikoff.tables.encoding.records import flattened
from novikoff.tables.encoding.spellings import is_a_short_code, is_number, spelling
from novikoff.tables.encoding.word_rules import WORD_RULES
from novikoff.training.online.memory import DATE, TEXT, Memory, RowFeatures

MAX_ROW_FEATURES = 100_000
MAYBE_TEXT = f"maybe {TEXT}"  # after one word, which may be a stray among numbers
CODES = "codes"  # numerals, of which some have leading zeros
KINDS = (TEXT, MAYBE_TEXT, CODES, DATE, f"{DATE} dmy", f"{DATE} mdy", f"{DATE} ymd")
_PLAIN = {float, int, bool}
_ROWS_TO_SETTLE = 5  # before them, a word makes a column text; after them, it is refused
_ROWS_TO_SHOW_CODES = 100  # after so many numbers, a leading zero is only a way to write one
_LONGEST_CATEGORY = 60
_AS_WORDS = {"1": "true", "0": "false"}
_SUMMER_TIME = 3600
_MANY_ZONES = 1e9  # in place of an offset: each time then counts on its own clock
_FIRST_PART = next(iter(CYCLES["day"]))


def features_in(row: Any, memory: Memory) -> RowFeatures:
    """None and NaN are missing."""
    if type(row) is dict and _PLAIN.issuperset(map(type, row.values())) and memory.kinds.keys().isdisjoint(row):
        features = RowFeatures(row, {}, {}, {})
    elif isinstance(row, Mapping):
        features = RowFeatures({}, {}, {}, {})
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
    elif isinstance(value, Number | np.bool_) and _takes_numbers(column, memory):
        features.numbers[column] = _as_float(value)
    elif isinstance(value, Number | np.bool_ | date | time | np.datetime64):
        _add_cell(features, column, spelling(value), memory)
    else:
        raise _not_a_cell(column, value)


def _takes_numbers(column: Hashable, memory: Memory) -> bool:
    return column not in memory.kinds or (column in memory.numbers and memory.kinds[column] != CODES)


def _not_a_cell(column: Hashable, value: Any) -> InputError:
    return InputError(f"Column {column!r} holds a {type(value).__name__}, not a number, a date or text.")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _add_cell(features: RowFeatures, column: Hashable, cell: str, memory: Memory) -> None:
    """As the first that fits of a gap, a date, a code, a number and text."""
    kind = memory.kinds.get(column)
    if not cell or (kind != TEXT and cell in MISSING and not memory.table.exact_text):
        return
    if _add_date(features, column, cell, memory):
        return
    if _is_among_codes(column, cell, memory):
        features.kinds[column] = CODES
    elif _add_number(features, column, cell, memory):
        return
    elif kind != TEXT:
        features.kinds[column] = _kind_after_a_word(column, cell, memory)
    if cell in _AS_WORDS and (column, _AS_WORDS[cell]) in memory.terms and (column, cell) not in memory.terms:
        cell = _AS_WORDS[cell]
    terms = _terms_in(cell, memory.word_rule, memory.table.exact_text)
    features.terms.update({(column, term): share for term, share in terms})


def _is_among_codes(column: Hashable, cell: str, memory: Memory) -> bool:
    kind = memory.kinds.get(column)
    if kind not in (None, MAYBE_TEXT) or column in memory.table.numbers or not is_a_code(cell):
        return kind == CODES
    count = memory.rows_with(column)
    mean = float(memory.state.features["mean"][memory.numbers[column]]) if count else 0.0
    were_whole = math.isclose(mean * count, round(mean * count), abs_tol=1e-6)
    return count < _ROWS_TO_SHOW_CODES and were_whole and 0 <= mean < 10.0 ** min(len(cell), 99)


def _add_number(features: RowFeatures, column: Hashable, cell: str, memory: Memory) -> bool:
    kind = memory.kinds.get(column)
    is_open = kind in (None, MAYBE_TEXT)
    holds_numbers = column in memory.numbers
    number = _number_in(cell, memory.table.decimal, holds_numbers) if is_open or holds_numbers else math.nan
    if math.isnan(number):
        return False
    features.numbers[column] = number
    if kind == MAYBE_TEXT:
        features.kinds[column] = ""
    return True


def _number_in(cell: str, decimal: str, holds_numbers: bool) -> float:
    if decimal == "." and is_number(cell):
        return float(cell)
    if holds_numbers and cell.lower() in BOOLEANS:
        return BOOLEANS[cell.lower()]
    return float(numbers_with_either_mark([cell], decimal)[0])


def _kind_after_a_word(column: Hashable, cell: str, memory: Memory) -> str:
    kind = memory.kinds.get(column)
    holds_dates = kind is not None and kind.startswith(DATE)
    if memory.rows_with(f"{column}: {_FIRST_PART}" if holds_dates else column) >= _ROWS_TO_SETTLE:
        wanted = "a date" if holds_dates else "a number"
        problem = f"Column {column!r} holds {cell[:80]!r}, which is not {wanted} like its earlier cells."
        if not memory.table.names:
            raise InputError(problem)
        ways_out = Option("missing", ANY), ", or start again with the column under ", Option("text", ANY)
        raise InputError(f"{problem} Name it as a missing value with ", *ways_out)
    return MAYBE_TEXT if kind is None and column not in memory.numbers else TEXT


def _add_date(features: RowFeatures, column: Hashable, cell: str, memory: Memory) -> bool:
    kind = memory.kinds.get(column, DATE)
    if kind in (TEXT, CODES) or column in memory.numbers or not could_be_a_date(cell):
        return False
    order = kind.removeprefix(f"{DATE} ") if kind.startswith(f"{DATE} ") else memory.table.date_order
    orders, seconds, offset = _time_in(cell, order)
    if math.isnan(seconds):
        return False
    features.kinds[column] = f"{DATE} {orders[0]}" if len(orders) == 1 else DATE
    if not math.isnan(offset):
        features.zones[column], shift = _zone_and_shift(memory.zones.get(column, offset), offset)
        seconds += shift
    parts = _parts_of(seconds, knows_the_day=len(orders) < 2)
    features.numbers.update({f"{column}: {name}": value for name, value in parts})
    return True


def _zone_and_shift(zone: float, offset: float) -> tuple[float, float]:
    """A column's zone once it has learned a time with this offset, and what puts that time on the zone's clock."""
    if zone == _MANY_ZONES:
        return zone, 0.0
    is_near = abs(offset - zone) <= _SUMMER_TIME
    if is_near and offset == 0:  # that is UTC, or the first hour of London's winter
        return offset, zone
    if is_near:
        return offset, 0.0
    if offset == 0:
        return zone, zone
    return _MANY_ZONES, zone - offset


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
def _time_in(cell: str, order: Any) -> tuple[list[DateOrder], float, float]:
    """The orders of its parts that fit, its seconds on the clock as written, and that clock's offset."""
    orders = [order] if order else orders_that_fit([cell])
    seconds, offsets = clocks_and_offsets([cell], orders[0] if orders else None)
    return orders, float(seconds[0]), float(offsets[0])


@lru_cache(1024)
def _parts_of(seconds: float, knows_the_day: bool) -> list[tuple[str, float]]:
    cycles = list(CYCLES.values()) if knows_the_day else [CYCLES["day"]]
    parts = [(name, float(feature(np.array([seconds]))[0])) for cycle in cycles for name, feature in cycle.items()]
    return [*parts, ("days", seconds / DAY)] if knows_the_day else parts
