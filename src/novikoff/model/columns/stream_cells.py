"""A row that is a dict, as numbers and terms. A column's first cells settle its kind, as a survey does for a table."""

import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import pairwise
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from novikoff.base.errors import ANY, InputError, Message, Option
from novikoff.base.gap_codes import GAP_CODE_SIZES
from novikoff.linear.matrices import in_seconds
from novikoff.loops.online import LARGEST, is_a_gap_code
from novikoff.model.cells.calendar import DAY, DateOrder, could_be_a_date, orders_that_fit
from novikoff.model.cells.gaps import MISSING, is_missing
from novikoff.model.cells.numerals import BOOLEANS, is_a_code, measurement_in
from novikoff.model.cells.one_date import clock_and_offset
from novikoff.model.cells.records import flattened
from novikoff.model.cells.spellings import is_a_short_code, spelling
from novikoff.model.cells.word_rules import WORD_RULES
from novikoff.model.columns.kinds.date import CYCLES

if TYPE_CHECKING:
    from novikoff.model.columns.stream import StreamColumns

MAX_ROW_FEATURES = 100_000
TEXT = "text"
DATE = "date"  # followed by the order of its parts, once a cell has shown that
MAYBE_TEXT = f"maybe {TEXT}"  # after one word, which may be a stray among numbers
CODES = "codes"  # numerals, of which some have leading zeros
CELL_KINDS = (TEXT, MAYBE_TEXT, CODES, DATE, f"{DATE} dmy", f"{DATE} mdy", f"{DATE} ymd")
_PLAIN = {float, int, bool}
_ROWS_TO_SETTLE = 5  # before them, a word makes a column text; after them, it is refused
_ROWS_TO_SHOW_CODES = 100  # after so many numbers, a leading zero is only a way to write one
_LONGEST_CATEGORY = 60
_MOST_LEADING_ZEROS = 12
_AS_WORDS = {"1": "true", "0": "false"}
_GAP_CODES = frozenset([*GAP_CODE_SIZES.tolist(), *(-GAP_CODE_SIZES).tolist()])
_SUMMER_TIME = 3600
_MANY_ZONES = 1e9  # in place of an offset: each time then counts on its own clock
_FIRST_PART = next(iter(CYCLES["day"]))


class RowFeatures(NamedTuple):
    numbers: dict[Any, float]
    terms: dict[tuple[Any, str], float]  # by their column and their text
    kinds: dict[Any, str]  # that this row settles; an empty one means numbers
    zones: dict[Any, float]  # that it settles


def features_in(row: Any, known: "StreamColumns") -> RowFeatures:
    """The numbers and terms of a dict, given what is known of its columns. None and NaN are missing."""
    if type(row) is dict and _PLAIN.issuperset(map(type, row.values())) and known.kinds.keys().isdisjoint(row):
        features = RowFeatures(row.copy(), {}, {}, {})
    elif isinstance(row, Mapping):
        features = RowFeatures({}, {}, {}, {})
        for column, value in flattened(row).items() if _is_nested(row) else row.items():
            _add(features, column, value, known)
    else:
        raise InputError(f"A row must be a dict of numbers or text, not a {type(row).__name__}.")
    if len(features.numbers) + len(features.terms) > MAX_ROW_FEATURES:
        raise InputError(f"A row may have up to {MAX_ROW_FEATURES:,} numbers and terms.")
    if not max(map(abs, features.numbers.values()), default=0) <= LARGEST:  # or NaN, which hides the rest
        for column, value in features.numbers.items():
            if abs(value) > LARGEST:
                raise InputError(f"Column {column!r} holds a number beyond ±{LARGEST}.")
    if known.reads_as_a_table and not _GAP_CODES.isdisjoint(features.numbers.values()):
        _mark_gap_codes(features, known)
    return features


def _mark_gap_codes(features: RowFeatures, known: "StreamColumns") -> None:
    """Replace each gap code such as -999 by a feature that says that it was there, as in a table."""
    for column, value in list(features.numbers.items()):
        if column in known.numbers and is_a_gap_code(known.scales, known.numbers[column], value):
            del features.numbers[column]
            features.terms[column, "(missing)"] = 1.0


def column_of(number: Any, known: "StreamColumns") -> Any:
    """The column that a number comes from. A date makes several numbers."""
    column = number.rpartition(": ")[0] if isinstance(number, str) else ""
    return column if DATE in known.kinds.get(column, TEXT) else number


def _is_nested(row: Mapping[Any, Any]) -> bool:
    return dict in map(type, row.values())


def _add(features: RowFeatures, column: Any, value: Any, known: "StreamColumns") -> None:
    if isinstance(value, str):
        _add_cell(features, column, value.strip(), known)
    elif isinstance(value, np.ndarray | complex | np.complexfloating):
        raise _not_a_cell(column, value)
    elif is_missing(value):
        return
    elif isinstance(value, timedelta | np.timedelta64):
        features.numbers[column] = float(in_seconds(np.array([value], "m8"))[0])
    elif isinstance(value, Number | np.bool_) and _takes_numbers(column, known):
        features.numbers[column] = _as_float(value)
    elif isinstance(value, Number | np.bool_ | date | time | np.datetime64):
        _add_cell(features, column, spelling(value), known)
    else:
        raise _not_a_cell(column, value)


def _takes_numbers(column: Any, known: "StreamColumns") -> bool:
    return column not in known.kinds or (column in known.numbers and known.kinds[column] != CODES)


def _not_a_cell(column: Any, value: Any) -> InputError:
    return InputError(f"Column {column!r} holds a {type(value).__name__}, not a number, a date or text.")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf


def _add_cell(features: RowFeatures, column: Any, cell: str, known: "StreamColumns") -> None:
    """Add a cell's features, reading it as the first that fits of a gap, a date, a code, a number and text."""
    kind = known.kinds.get(column)
    if not cell or (kind != TEXT and cell in MISSING and not known.table.exact_text):
        return
    if _add_date(features, column, cell, known):
        return
    if _is_among_codes(column, cell, known):
        features.kinds[column] = CODES
    elif _add_number(features, column, cell, known):
        return
    elif kind != TEXT:
        features.kinds[column] = _kind_after_a_word(column, cell, known)
    if cell in _AS_WORDS and (column, _AS_WORDS[cell]) in known.terms and (column, cell) not in known.terms:
        cell = _AS_WORDS[cell]
    if known.kinds.get(column) == CODES and cell.isdecimal():
        cell = _known_code(column, cell, known)
    terms = _terms_in(cell, known.word_rule, known.table.exact_text)
    features.terms.update({(column, term): share for term, share in terms})


def _known_code(column: Any, cell: str, known: "StreamColumns") -> str:
    """The known code for a cell that a spreadsheet stripped of its zeros, as 02139 for 2139, or else the cell."""
    digits = cell.lstrip("0")
    spellings = (cell, *(digits.zfill(width) for width in range(len(digits), len(digits) + _MOST_LEADING_ZEROS)))
    return next((own for own in spellings if (column, own) in known.terms), cell)


def _is_among_codes(column: Any, cell: str, known: "StreamColumns") -> bool:
    kind = known.kinds.get(column)
    if kind not in (None, MAYBE_TEXT) or column in known.table.numbers or not is_a_code(cell):
        return kind == CODES
    count = known.rows_with(column)
    mean = float(known.scales["mean"][known.numbers[column]]) if count else 0.0
    were_whole = math.isclose(mean * count, round(mean * count), abs_tol=1e-6)
    return count < _ROWS_TO_SHOW_CODES and were_whole and 0 <= mean < 10.0 ** min(len(cell), 99)


def _add_number(features: RowFeatures, column: Any, cell: str, known: "StreamColumns") -> bool:
    kind = known.kinds.get(column)
    is_open = kind in (None, MAYBE_TEXT)
    holds_numbers = column in known.numbers
    number = _number_in(cell, known.table.decimal, holds_numbers) if is_open or holds_numbers else math.nan
    if math.isnan(number):
        return False
    features.numbers[column] = number
    if kind == MAYBE_TEXT:
        features.kinds[column] = ""
    return True


def _number_in(cell: str, decimal: str, holds_numbers: bool) -> float:
    """The number in a cell, or NaN. True and False are numbers only in a column that holds numbers."""
    return math.nan if not holds_numbers and cell.lower() in BOOLEANS else measurement_in(cell, decimal)


def _kind_after_a_word(column: Any, cell: str, known: "StreamColumns") -> str:
    kind = known.kinds.get(column)
    holds_dates = kind is not None and kind.startswith(DATE)
    if known.rows_with(f"{column}: {_FIRST_PART}" if holds_dates else column) >= _ROWS_TO_SETTLE:
        wanted = "a date" if holds_dates else "a number"
        problem = f"Column {column!r} holds {cell[:80]!r}, which is not {wanted} like its earlier cells."
        if not known.table.names:
            raise InputError(problem)
        ways_out = Option("missing", ANY), ", or start again with the column under ", Option("text", ANY)
        raise InputError(f"{problem} Name it as a missing value with ", *ways_out)
    return MAYBE_TEXT if kind is None and column not in known.numbers else TEXT


def _add_date(features: RowFeatures, column: Any, cell: str, known: "StreamColumns") -> bool:
    kind = known.kinds.get(column, DATE)
    if kind in (TEXT, CODES) or column in known.numbers or not could_be_a_date(cell):
        return False
    order = kind.removeprefix(f"{DATE} ") if kind.startswith(f"{DATE} ") else known.table.date_order
    orders, seconds, offset = _time_in(cell, order)
    if math.isnan(seconds):
        return False
    if known.reads_as_a_table and len(orders) > 1 and len({clock_and_offset(cell, each)[0] for each in orders}) > 1:
        problem = f"Column {column!r} holds {cell!r}, which could have its day or its month first."
        ways_out: Message = ", or start again with ", Option("day_first", True), " or ", Option("day_first", False)
        raise InputError(f"{problem} Write the dates as 2024-12-31", *(ways_out if known.table.names else "."))
    features.kinds[column] = f"{DATE} {orders[0]}" if len(orders) == 1 else DATE
    if not math.isnan(offset):
        features.zones[column], shift = _zone_and_shift(known.zones.get(column, offset), offset)
        seconds += shift
    parts = _parts_of(seconds, knows_the_day=known.reads_as_a_table or len(orders) < 2)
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
    """A text's words and word pairs, with values of total length 1, so that a category is just one word."""
    words = WORD_RULES[word_rule].words(cell)
    terms = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
    shares = [(term, 1 / math.sqrt(len(terms))) for term in terms]
    if not is_exact and is_a_short_code(cell[:-1]):  # as in a table, a final full stop makes no difference
        cell = cell.removesuffix(".")
    if (is_a_short_code(cell) and cell.lower() != cell.upper()) or (is_exact and len(cell) <= _LONGEST_CATEGORY):
        shares.append((f"={cell}", 1.0))
    return shares


@lru_cache(1024)
def _time_in(cell: str, order: Any) -> tuple[list[DateOrder], float, float]:
    """The orders of a date's parts that fit, its seconds on the clock as written, and that clock's offset."""
    orders = [order] if order else orders_that_fit([cell])
    return orders, *clock_and_offset(cell, orders[0] if orders else None)


def _parts_of(seconds: float, knows_the_day: bool) -> list[tuple[str, float]]:
    cycles = list(CYCLES.values()) if knows_the_day else [CYCLES["day"]]
    parts = [(name, feature(seconds, math)) for cycle in cycles for name, feature in cycle.items()]
    return [*parts, ("days", seconds / DAY)] if knows_the_day else parts
