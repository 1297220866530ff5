"""Cutting text into words, and finding each word, word bigram and character 4-gram (piece) in a hash table.

A term is known by a key of 64 bits. A piece's key is its four letters, and the others' keys are hashes.
"""

from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import index, prefetch, unsigned
from novikoff.loops.shuffling import scramble

# What a character does. A word is a letter with all the letters and marks after it, or any other character alone.
NOT_YET_KNOWN, SPACE, LETTER, MARK, ALONE, OPTIONAL = range(6)
END = 0  # the character after each text
PIECE, WORD, PAIR = 0, 2, 3  # the first two bits of a key; a piece's may be 1 too
FULL = -1
PIECE_LETTERS = 4
AHEAD = 16  # keys, which `find_terms` reads past the last
_WIDEST_LETTER = 2**15  # that fits a piece's key
_BLANK = 32  # it marks each end of a word, so that pieces can tell a prefix
# Unicode's own arithmetic for the two or three letters of a Korean syllable.
_FIRST_SYLLABLE, _LAST_SYLLABLE, _CONSONANTS, _VOWELS, _FINALS = 0xAC00, 0xD7A3, 0x1100, 0x1161, 0x11A7


class TermTable(NamedTuple):
    cells: Integers  # a power of two of (key, number + 1), where 0 is free
    entries: Integers  # by number: the key, then a word's span or a pair's two keys; empty if the table is closed
    counts: Integers  # of the terms in it, the words looked up, and those not found


class FoundTerms(NamedTuple):
    terms: Integers  # the number of each, plus its text's number × `stride`
    ends: Integers  # of each text's terms
    stride: int


def find_words(letters: Integers, kinds: Integers, spans: Integers) -> int:
    """Fill in where each word starts and stops, and count them. END counts as a word."""
    count = 0
    position = 0
    while position < len(letters):
        kind = kinds[letters[position]]
        start = position
        position += 1
        if kind == LETTER:  # END, which comes last, stops the word
            while LETTER <= kinds[letters[unsigned(position)]] <= MARK:
                position += 1
        spans[count, 0] = start
        spans[count, 1] = position
        count += kind != SPACE
    return count


def _word_key(letters: Integers, start: int, stop: int) -> Any:
    key = unsigned(0)
    for position in range(start, stop):
        key = (key ^ (key >> unsigned(29)) ^ unsigned(letters[unsigned(position)])) * unsigned(0x9E3779B97F4A7C15)
    return scramble(key) >> unsigned(2) | unsigned(WORD) << unsigned(62)


def pair_key(first: Any, second: Any) -> Any:
    return scramble(scramble(first) + second) | unsigned(PAIR) << unsigned(62)


def find_word_keys(letters: Integers, ends: Integers, keys: Integers) -> None:
    start = index(0)
    for word in range(len(keys)):
        keys[word] = _word_key(letters, start, ends[word])
        start = ends[word]


def first_cell_of(cells: Integers, key: Any) -> Any:
    return (key * unsigned(0x9E3779B97F4A7C15) >> unsigned(34)) & unsigned(len(cells) - 1)


def cell_of(cells: Integers, key: Any) -> Any:
    """The cell that holds the key, or the free one where it would go, found by linear probing."""
    last = unsigned(len(cells) - 1)
    cell = first_cell_of(cells, key)
    while cells[cell, 1] and cells[cell, 0] != key:
        cell = (cell + unsigned(1)) & last
    return cell


def fill_table(keys: Integers, cells: Integers) -> None:
    for number in range(len(keys)):
        cell = cell_of(cells, keys[number])
        cells[cell, 0] = keys[number]
        cells[cell, 1] = number + 1


def look_up(keys: Integers, cells: Integers, numbers: Integers) -> None:
    for place in range(len(keys)):
        numbers[place] = index(cells[cell_of(cells, keys[place]), 1]) - 1


def _letter_of(character: int, part: int) -> int:
    """Letter (jamo) number `part` of a Korean syllable, or 0 if it has no such letter."""
    syllable = character - _FIRST_SYLLABLE
    if part == 0:
        return _CONSONANTS + syllable // 588
    if part == 1:
        return _VOWELS + syllable % 588 // 28
    return _FINALS + syllable % 28 if syllable % 28 else 0


def _add_pieces(keys: Integers, size: int, letters: Integers, start: int, stop: int, spells_out: bool) -> int:
    key = unsigned(_BLANK)
    usable = 1  # of the last letters
    for position in range(start, stop + 1):
        character = index(letters[unsigned(position)]) if position < stop else _BLANK
        is_syllable = spells_out and _FIRST_SYLLABLE <= character <= _LAST_SYLLABLE
        for part in range(3 if is_syllable else 1):
            letter = _letter_of(character, part) if is_syllable else character
            if letter:
                key = key << unsigned(16) | unsigned(letter % _WIDEST_LETTER)
                usable = usable + 1 if letter < _WIDEST_LETTER else 0
                keys[unsigned(size)] = key
                size += usable >= PIECE_LETTERS
    return size


def _list_keys(letters: Integers, spans: Integers, spells_out: bool, keys: Integers, ends: Integers) -> None:
    """List the keys of each word: its own, that of the pair which it ends, and those of its pieces."""
    size = index(0)
    text = index(0)
    before = unsigned(0)  # the last word's key
    for word in range(len(spans)):
        start = index(spans[word, 0])
        stop = index(spans[word, 1])
        if letters[start] == END:
            ends[text] = size
            text += 1
            before = unsigned(0)
            continue
        key = _word_key(letters, start, stop)
        keys[unsigned(size)] = key
        size += 1
        if before:
            keys[unsigned(size)] = pair_key(before, key)
            size += 1
        before = key
        size = _add_pieces(keys, size, letters, start, stop, spells_out)


def _take_in(table: TermTable, cell: Any, key: Any, first: Any, second: Any) -> None:
    number = table.counts[0]
    table.counts[0] += 1
    table.cells[cell, 0] = key
    table.cells[cell, 1] = number + 1
    table.entries[number, 0] = key
    table.entries[number, 1] = first
    table.entries[number, 2] = second


def find_terms(
    letters: Integers, spans: Integers, spells_out: bool, keys: Integers, table: TermTable, found: FoundTerms
) -> int:
    """Look up each text's terms. Returns how many it found, or FULL if a table that takes new ones needs more room.

    The keys are listed first, so that each can be fetched from memory some time before it is looked up.
    """
    _list_keys(letters, spans, spells_out, keys, found.ends)
    cells = table.cells
    size = index(0)
    start = index(0)
    word = index(-1)
    own = unsigned(0)  # that word's key
    before = unsigned(0)
    for text in range(len(found.ends)):
        for position in range(start, found.ends[text]):
            prefetch(cells, 2 * index(first_cell_of(cells, keys[unsigned(position + AHEAD)])))
            key = keys[unsigned(position)]
            is_a_word = key >> unsigned(62) == unsigned(WORD)
            word += is_a_word
            before = own if is_a_word else before
            own = key if is_a_word else own
            cell = cell_of(cells, key)
            if not cells[cell, 1] and len(table.entries):
                if table.counts[0] == len(table.entries):
                    return FULL
                if is_a_word:
                    _take_in(table, cell, key, unsigned(spans[word, 0]), unsigned(spans[word, 1]))
                else:
                    _take_in(table, cell, key, before, own)
            number = index(cells[cell, 1]) - 1
            found.terms[unsigned(size)] = number + text * found.stride
            size += number >= 0
            table.counts[2] += is_a_word & (number < 0)
        start = found.ends[text]
        found.ends[text] = size
        word += 1  # the END
    table.counts[1] += len(spans) - len(found.ends)
    return size


def count_rows(found: FoundTerms, rows: Integers, last_text: Integers, rows_with: Integers) -> None:
    """Accumulate each term's document frequency in `rows_with`. A text counts once for each row that holds it."""
    start = index(0)
    for text in range(len(found.ends)):
        for position in range(start, found.ends[text]):
            term = unsigned(found.terms[unsigned(position)])
            rows_with[term] += rows[text] * (last_text[term] != text)
            last_text[term] = text
        start = found.ends[text]


def weigh(found: FoundTerms, rarities: Floats, by_repeats: Floats, values: Floats) -> int:
    """Turn sorted terms into TF-IDF rows of length 1, in place. Returns the count of entries."""
    size = index(0)
    position = index(0)
    for text in range(len(found.ends)):
        first = size
        squares = 0.0
        stop = found.ends[text]
        while position < stop:
            term = found.terms[unsigned(position)]
            repeats = 0
            while position < stop and found.terms[unsigned(position)] == term:
                repeats += 1
                position += 1
            feature = term - text * found.stride
            value = by_repeats[unsigned(repeats)] * rarities[unsigned(feature)]
            found.terms[unsigned(size)] = feature
            values[unsigned(size)] = value
            squares += value * value
            size += 1
        length = np.sqrt(squares)
        for entry in range(first, size):
            values[unsigned(entry)] /= length
        found.ends[text] = size
    return size
