"""Where a table starts, and whether its first row names the columns. Each step answers one question."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from novikoff.base.errors import InputError, Option
from novikoff.tables.encoding.calendar import could_be_a_date
from novikoff.tables.encoding.gaps import MISSING
from novikoff.tables.encoding.numerals import numbers_in
from novikoff.tables.encoding.spellings import spelling
from novikoff.tables.reading.fields import WHOLE_LINES, is_comment
from novikoff.tables.reading.options import Known, Options

Row = list[str]
_MOST_TITLE_ROWS = 30


def used_cells(row: Row) -> int:
    """Up to the last that is not empty."""
    count = len(row)
    while count and not row[count - 1]:
        count -= 1
    return count


@dataclass
class Shape:
    """What the usual row of the table looks like."""

    separator: str
    fields: int
    width: int  # without the empty fields at the end
    numeric: list[bool]
    numbers: set[str]  # the sample's cells that are numbers
    marks: frozenset[str]

    @classmethod
    def of(cls, usual: list[Row], rows: list[Row], separator: str, decimal: str, marks: frozenset[str]) -> Self:
        distinct = np.array(list(set().union(*rows) - MISSING), dtype=object)
        numbers = set(distinct[~np.isnan(numbers_in(distinct.tolist(), decimal))])
        width = max(map(used_cells, usual))
        below = usual[max(1, len(usual) // 4) :] or usual
        is_number = np.array([[cell in numbers for cell in row[:width]] for row in below])
        is_filled = np.array([[cell not in marks for cell in row[:width]] for row in below])
        numeric = 2 * is_number.sum(axis=0) > is_filled.sum(axis=0)
        return cls(separator, len(usual[0]), width, numeric.tolist(), numbers, marks)

    def words_over_numbers(self, row: Row) -> int:
        cells = (cell for cell, is_numeric in zip(row, self.numeric, strict=False) if is_numeric)
        return sum(cell not in self.numbers and cell not in self.marks for cell in cells)

    def is_title(self, row: Row) -> bool:
        filled = [cell for cell in row if cell]
        if is_comment(row) and (self.separator == " " or len(row) != self.fields or len(filled) == 1):
            return self.separator != WHOLE_LINES
        if 2 * sum(cell in self.numbers for cell in filled) >= len(filled):
            return False  # a ragged row of data must be reported, not passed over
        fits = len(row) >= self.width and (used_cells(row) <= self.width or len(row) == self.fields)
        return not fits or (len(filled) == 1 and self.width > 2)


def first_table_row(shape: Shape, rows: list[Row]) -> int:
    """Which row comes first after the titles? Of several rows of words that fit the table, the last is its header."""
    start = next((place for place, row in enumerate(rows) if not shape.is_title(row)), 0)
    number_columns = sum(shape.numeric)
    for place in range(start, min(len(rows) - 1, _MOST_TITLE_ROWS) if number_columns else 0):
        if shape.is_title(rows[place]):
            continue
        words = shape.words_over_numbers(rows[place])
        if not words:
            break
        if words == number_columns:
            start = place
    return start


def header_of(shape: Shape, rows: list[Row], start: int, options: Options, place: str) -> tuple[Row | None, int]:
    """The column names, if there are any, and the row at which they or the data start."""
    first = rows[start]
    rest = [row for row in rows[start + 1 :] if len(row) >= shape.width]
    if options.header is not False and start and _names_all_but_row_names(shape, rows[start - 1], [first, *rest]):
        return ["", *rows[start - 1]], start - 1
    is_header = options.header
    if is_header is None and options.known is not None:
        is_header = _is_header_for_model(first[: shape.width], rest, options.known)
    if is_header is None:
        is_header = _looks_like_header(shape, first[: shape.width], rest, options.known is not None)
    if is_header is None:
        raise InputError(
            f"{place}: {shape.separator.join(first)[:80]!r} could be column names or a row of data. "
            "Fix any mistyped cell, or say which with ",
            Option("header", True),
            " or ",
            Option("header", False),
        )
    if not is_header:
        return None, start
    if start and _are_units_below(shape, rows[start - 1], first):
        first = rows[start - 1]
    names = [first[0].removeprefix("#"), *first[1:], *[""] * shape.width]
    return names[: max(shape.width, used_cells(first))], start


def _are_units_below(shape: Shape, above: Row, row: Row) -> bool:
    """Does the row above name each column, where this one has gaps or repeats?"""
    names_each = len(set(above[: shape.width]) - {""}) == used_cells(above) == shape.width
    return names_each and not is_comment(above) and len(set(row) - {""}) < shape.width - (not row[0] and all(row[1:]))


def _names_all_but_row_names(shape: Shape, above: Row, rows: list[Row]) -> bool:
    """Is this R's header, which leaves its first column unnamed?"""
    if len(above) != shape.width - 1 or not all(above) or is_comment(above) or shape.words_over_numbers(rows[0]):
        return False
    row_names = [row[0] for row in rows]
    are_measurements = any(name in shape.numbers and not name.isdecimal() for name in row_names)
    is_a_phrase = len(above) == 1 and " " in above[0]
    repeats = len(set(row_names)) < len(row_names)
    return not (are_measurements or is_a_phrase or repeats or _is_new_in_its_columns(rows[0], rows[1:]))


def _is_header_for_model(first: Row, rest: list[Row], known: Known) -> bool | None:
    """Does the model know these cells as its columns' names, or as their values?"""
    encoding = known.encoding
    names = {name.casefold() for name in encoding.names}
    named = len(names & {" ".join(cell.casefold().split()) for cell in first})
    if encoding.has_header and named and 2 * named >= min(len(names), len(first)):
        return True
    layout = next((layout for layout in encoding.widths() if len(layout) == len(first)), None)
    if layout is None:
        return None
    cell_of = dict(zip(layout, first, strict=True))
    verdicts = [column.recognises(cell_of[column.name]) for column in encoding.columns[:100]]
    if False in verdicts:  # a word over numbers: a name, or a slip of the hand
        return None
    if True in verdicts or known.classes.number(cell_of.get(encoding.label or "", "")) >= 0:
        return False
    is_all_text = len(encoding.text_columns) == len(encoding.columns)
    # Other names than the model's could not be matched anyway, and free text is always new.
    if is_all_text and (encoding.has_header or encoding.word_features or len(first) == 1 or not rest):
        return False
    return None


def _looks_like_header(shape: Shape, first: Row, rest: list[Row], has_model: bool) -> bool | None:
    """None if it could be either."""
    if not rest:
        return not has_model and shape.numbers.isdisjoint(first)
    if words := shape.words_over_numbers(first):
        return _are_names_over_numbers(shape, first, rest, words)
    if any(shape.numeric):
        return _are_numbers_as_names(shape, first, rest)
    dates = [place for place in range(len(first)) if all(could_be_a_date(row[place]) for row in rest[:5])]
    if dates:
        return not could_be_a_date(first[dates[0]])
    if has_model:
        return None
    is_new = _is_new_in_its_columns(first, rest)
    return False if is_new is None and len(rest) < 2 else is_new


def _is_new(first: Row, rest: list[Row], place: int) -> bool:
    return first[place] not in MISSING and spelling(first[place]) not in {spelling(row[place]) for row in rest}


def _is_new_in_its_columns(first: Row, rest: list[Row]) -> bool | None:
    """A name never comes again in a column whose values do. None if no column has few enough values to tell."""
    places = range(min(len(first), 100))
    repeating = [place for place in places if len({row[place] for row in rest}) < 0.8 * len(rest)]
    if not repeating:
        return False if any(not _is_new(first, rest, place) for place in places) else None
    return 2 * sum(_is_new(first, rest, place) for place in repeating) > len(repeating)


def _are_names_over_numbers(shape: Shape, first: Row, rest: list[Row], words: int) -> bool | None:
    years = [cell for cell, is_numeric in zip(first, shape.numeric, strict=False) if is_numeric and cell.isdigit()]
    names = words + first.count("") + (len(years) if _counts_up(years) else 0)
    text_places = [place for place in range(len(first)) if not shape.numeric[place]]
    may_be_a_slip = words == 1 and not all(_is_new(first, rest, place) for place in text_places)
    return True if 3 * names > 2 * sum(shape.numeric) and not may_be_a_slip else None


def _are_numbers_as_names(shape: Shape, first: Row, rest: list[Row]) -> bool:
    """Columns named 0, 1, 2, as pandas writes them, show in the label that never comes again."""
    if not _counts_up([cell for cell, is_numeric in zip(first, shape.numeric, strict=False) if is_numeric and cell]):
        return False
    labels = [place for place in range(len(first)) if 2 < 2 * len({row[place] for row in rest}) <= len(rest)]
    return bool(labels) and _is_new(first, rest, labels[-1])


def _counts_up(cells: Row) -> bool:
    if len(cells) < 2 or not all(map(str.isdecimal, cells)):
        return False
    return cells == [str(int(cells[0][:9]) + step) for step in range(len(cells))]
