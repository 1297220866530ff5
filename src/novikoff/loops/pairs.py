"""The lines of a LIBSVM file: a label, then index:value pairs."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.numerals import digits_at, number_at
from novikoff.loops.rows import index, unsigned

_LINE_FEED = ord("\n")
_SPACE = ord(" ")
_TAB = ord("\t")
_COLON = ord(":")
_POINT = ord(".")
_HASH = ord("#")
LINE, START, LABEL_END, FIRST_PAIR = range(4)


class Pairs(NamedTuple):
    rows: Integers  # a LINE, START, LABEL_END and FIRST_PAIR for each line with words; then one more FIRST_PAIR
    indices: Integers
    values: Floats  # NaN where the word is no plain pair
    odd_words: Integers  # where each of those starts


def read_pairs(text: Integers, out: Pairs) -> int:
    """Parse the lines into `out`, and count the rows. A row's first word is its label, unless that holds a colon."""
    row = index(0)
    pair = index(0)
    odd = index(0)
    line = index(0)
    position = index(0)
    while position < len(text):
        position = _past_spaces(text, position)
        if not _ends_line(text[position]):
            out.rows[row, LINE] = line
            out.rows[row, START] = position
            out.rows[row, FIRST_PAIR] = pair
            position = _end_of_label(text, position)
            out.rows[row, LABEL_END] = position
            row += 1
            position = _past_spaces(text, position)
        while not _ends_line(text[unsigned(position)]):
            start = position
            column, _, position = digits_at(text, start, index(0))
            value = np.nan
            if position > start and text[unsigned(position)] == _COLON:
                value, position = number_at(text, position + 1, index(_POINT))
            while not _ends_word(text[unsigned(position)]):
                value = np.nan
                position += 1
            if value != value or not 0 <= column < 2**31:
                column = index(0)
                value = np.nan
                out.odd_words[odd] = start
                odd += 1
            out.indices[unsigned(pair)] = column
            out.values[unsigned(pair)] = value
            pair += 1
            position = _past_spaces(text, position)
        while text[position] != _LINE_FEED:
            position += 1
        position += 1
        line += 1
    out.rows[row, FIRST_PAIR] = pair
    return row


def _end_of_label(text: Integers, start: int) -> int:
    position = start
    while not _ends_word(text[position]):
        if text[position] == _COLON:
            return start
        position += 1
    return position


def _past_spaces(text: Integers, position: int) -> int:
    while text[unsigned(position)] == _SPACE or text[unsigned(position)] == _TAB:
        position += 1
    return position


def _ends_line(code: int) -> bool:
    return code in (_LINE_FEED, _HASH)


def _ends_word(code: int) -> bool:
    return code in (_SPACE, _TAB, _LINE_FEED, _HASH)
