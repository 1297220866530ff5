"""Delimited text, cut into records and cells. Each text ends with a line feed, and holds no carriage return.

A field is quoted if it starts with a quote and ends with the first one that is not doubled. Any other quote is text.
`join_lines` turns the line feeds within quoted fields into carriage returns, so that each record is then one line.
"""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.numerals import ZERO, number_at
from novikoff.loops.rows import index, unsigned

_LINE_FEED = ord("\n")
_RETURN = ord("\r")
_SPACE = ord(" ")
_TAB = ord("\t")
_QUOTE = ord('"')
LONGEST_QUOTE = 2**24  # bytes, if it spans lines
UNWANTED = -1
LINE, START, FIELDS, USED = range(4)  # USED counts the fields up to the last that is not empty
SLOT, FIRST, END, IS_QUOTED = range(4)


class Dialect(NamedTuple):
    separator: int  # a space stands for tabs too
    in_runs: bool  # several separators count as one
    point: int  # the decimal mark
    keeps_blank_lines: bool


class Buffers(NamedTuple):
    """Each wanted field has a slot. The first slots are for numbers."""

    slots: Integers  # for each field of a line
    records: Integers  # a LINE, START, FIELDS and USED for each
    numbers: Floats  # records × slots, with NaN for all but plain numbers
    codes: Integers  # slots × records, zeros at first: the number of each other cell's value, from 1
    values: Integers  # a SLOT, FIRST, END and IS_QUOTED for each different one; row 0 starts with their count
    table: Integers  # for finding them by their hash; zeros at first, and a power of two long


def join_lines(text: Integers, dialect: Dialect, fields: int, is_last: bool) -> int:
    """Make each record one line, and return where the first starts whose quote is still open, or else the end.

    A record that is valid CSV stays whole. Its quote counts as text only if that alone gives the table's count of
    `fields`. In a file with tabs, lines that all have that count are also valid TSV, which knows no quotes.
    """
    record = index(0)
    while record < len(text):
        end, count = _end_of_record(text, record, dialect, is_last)
        if end == len(text):
            return record
        first_end = _end_of_line(text, record)
        if end > first_end:
            is_stray = count != fields and _count_fields(text, record, dialect) == fields
            if is_stray or (dialect.separator == _TAB and _are_all_rows(text, record, end, dialect, fields)):
                end = first_end
            for inside in range(first_end, end):
                if text[inside] == _LINE_FEED:
                    text[inside] = _RETURN
        record = end + 1
    return len(text)


def _end_of_record(text: Integers, record: int, dialect: Dialect, is_last: bool) -> tuple[int, int]:
    """The place of the line feed that ends a record as CSV has it, and its count of fields."""
    position = record
    count = index(0)
    while True:
        first = _past_padding(text, position, dialect)
        count += not (dialect.in_runs and count and text[unsigned(first)] == _LINE_FEED)
        position = _field_at(text, first, dialect)[2]
        if text[unsigned(first)] == _QUOTE and text[_next_quote(text, first + 1, False)] == _LINE_FEED:
            close = _next_quote(text, first + 1, True)
            is_near = close - record < LONGEST_QUOTE
            if is_near and close == len(text) and not is_last:
                return len(text), count
            if is_near and close < len(text) and _closes_field(text, close, dialect):
                position = _end_of_field(text, close, dialect)
        if text[unsigned(position)] == _LINE_FEED:
            return position, count
        position += 1


def _end_of_line(text: Integers, position: int) -> int:
    while text[unsigned(position)] != _LINE_FEED:
        position += 1
    return position


def _are_all_rows(text: Integers, start: int, end: int, dialect: Dialect, fields: int) -> bool:
    while start < end:
        if text[unsigned(start)] != _LINE_FEED and _count_fields(text, start, dialect) != fields:
            return False
        start = _end_of_line(text, start) + 1
    return fields > 1


def read_cells(text: Integers, dialect: Dialect, room: Buffers) -> int:
    """Returns the number of records."""
    slots = room.slots
    records = room.records
    numbers = room.numbers
    row = index(0)
    line = index(0)
    position = index(0)
    while position < len(text):
        start = position
        first_line = line
        field = index(0)
        used = index(0)
        while True:
            position = _past_padding(text, position, dialect)
            if dialect.in_runs and field and text[unsigned(position)] == _LINE_FEED:
                break
            slot = index(slots[unsigned(field)]) if field < len(slots) else index(UNWANTED)
            field += 1
            is_for_numbers = 0 <= slot < numbers.shape[1]
            number, after = _plain_number(text, position, dialect) if is_for_numbers else (np.nan, position)
            if number == number:
                used = field
            else:
                first, end, after, is_quoted = _field_at(text, position, dialect)
                if is_quoted:
                    line += _count_returns(text, first, end)
                    if is_for_numbers:
                        number = _quoted_number(text, first, end, dialect)
                if end > first:
                    used = field
                    if slot != UNWANTED and number != number:
                        room.codes[slot, row] = _code_of(text, room, slot, first, end, is_quoted)
            if is_for_numbers:
                numbers[unsigned(row), unsigned(slot)] = number
            position = after
            if text[unsigned(position)] == _LINE_FEED:
                break
            position += 1
        if used or field > 1 or text[start] == _QUOTE or dialect.keeps_blank_lines:
            records[row, LINE] = first_line
            records[row, START] = start
            records[row, FIELDS] = field
            records[row, USED] = used
            row += 1
        line += 1
        position += 1
    return row


def _field_at(text: Integers, first: int, dialect: Dialect) -> tuple[int, int, int, bool]:
    """Where its text starts and ends, where the separator or line feed after it is, and whether it is quoted."""
    if text[unsigned(first)] == _QUOTE:
        close = _next_quote(text, first + 1, False)
        if text[unsigned(close)] == _QUOTE and _closes_field(text, close, dialect):
            return first + 1, close, _end_of_field(text, close, dialect), True
    after = _end_of_field(text, first, dialect)
    end = after
    while end > first and text[unsigned(end - 1)] == _SPACE:
        end -= 1
    return first, end, after, False


def _plain_number(text: Integers, first: int, dialect: Dialect) -> tuple[float, int]:
    number, after = _number_unless_a_code(text, first, dialect)
    return number if _ends_field(text[unsigned(after)], dialect) else np.nan, after


def _quoted_number(text: Integers, first: int, end: int, dialect: Dialect) -> float:
    number, after = _number_unless_a_code(text, first, dialect)
    return number if after == end else np.nan


def _number_unless_a_code(text: Integers, first: int, dialect: Dialect) -> tuple[float, int]:
    """A leading zero, as in 02139, may show a code. Python decides that."""
    if text[unsigned(first)] == ZERO and ZERO <= text[unsigned(first + 1)] <= ZERO + 9:
        return np.nan, first
    is_in_quotes = first > 0 and text[unsigned(first - 1)] == _QUOTE
    return number_at(text, first, dialect.point if is_in_quotes or dialect.point != dialect.separator else index(-1))


def _ends_field(code: int, dialect: Dialect) -> bool:
    return code == dialect.separator or code == _LINE_FEED or (code == _TAB and dialect.separator == _SPACE)


def _end_of_field(text: Integers, position: int, dialect: Dialect) -> int:
    while not _ends_field(text[unsigned(position)], dialect):
        position += 1
    return position


def _past_padding(text: Integers, position: int, dialect: Dialect) -> int:
    while True:
        code = text[unsigned(position)]
        if code != _SPACE and not (dialect.in_runs and code != _LINE_FEED and _ends_field(code, dialect)):
            return position
        position += 1


def _next_quote(text: Integers, position: int, spans_lines: bool) -> int:
    """The first that is not doubled; or else the end of the line, or of the text."""
    while position < len(text) and (spans_lines or text[unsigned(position)] != _LINE_FEED):
        if text[unsigned(position)] == _QUOTE:
            if text[unsigned(position + 1)] != _QUOTE:
                return position
            position += 1
        position += 1
    return position


def _closes_field(text: Integers, quote: int, dialect: Dialect) -> bool:
    position = quote + 1
    while text[unsigned(position)] == _SPACE and dialect.separator != _SPACE:
        position += 1
    return _ends_field(text[unsigned(position)], dialect)


def _count_fields(text: Integers, position: int, dialect: Dialect) -> int:
    count = index(0)
    while True:
        position = _field_at(text, _past_padding(text, position, dialect), dialect)[2]
        count += 1
        if text[position] == _LINE_FEED:
            return count
        position += 1


def _count_returns(text: Integers, first: int, end: int) -> int:
    count = index(0)
    for position in range(first, end):
        count += text[unsigned(position)] == _RETURN
    return count


def _code_of(text: Integers, room: Buffers, slot: int, first: int, end: int, is_quoted: bool) -> int:
    """The same for the same bytes in the same slot."""
    values = room.values
    table = room.table
    digest = unsigned(slot + 1)
    for position in range(first, end):
        digest = (digest ^ unsigned(text[unsigned(position)])) * unsigned(0x9E3779B97F4A7C15)
    place = index(digest >> unsigned(33))
    while True:
        place &= len(table) - 1
        code = index(table[unsigned(place)])
        if not code:
            code = index(values[0, 0]) + 1
            values[0, 0] = code
            table[place] = code
            values[code, SLOT] = slot
            values[code, FIRST] = first
            values[code, END] = end
            values[code, IS_QUOTED] = is_quoted
            return code
        other = index(values[code, FIRST])
        if values[code, SLOT] == slot and values[code, END] - other == end - first and _same(text, first, end, other):
            return code
        place += 1


def _same(text: Integers, first: int, end: int, other: int) -> bool:
    while first < end and text[unsigned(first)] == text[unsigned(other)]:
        first += 1
        other += 1
    return first == end
