"""The terms of free text: words, word bigrams (pairs), and character 4-grams within words (pieces)."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Integers
from novikoff.base.errors import InputError
from novikoff.compiler.running import Loop
from novikoff.loops import terms as loops
from novikoff.loops.terms import AHEAD, FULL, PAIR, PIECE_LETTERS, WORD, FoundTerms, TermTable
from novikoff.model.cells.word_rules import WORD_RULES, Cut, letters_of

MAX_TERMS = 2**18  # in a column; the commonest are kept
MAX_CHARACTERS = 2**26  # in one text
NO_ENTRIES = np.zeros((0, 3), np.uint64)
_MOST_COUNTED = 2**22  # past this, the rarest are forgotten
_FEW_ROWS = 1000  # from here on, a pair or piece needs two rows to be kept
_BLOCK_CHARACTERS = 2**16  # which the processor's cache holds
_SYLLABLES = re.compile("[\uac00-\ud7a3]+")  # of Korean
_FIND_WORD_KEYS = Loop(loops.find_word_keys)
_FILL_TABLE = Loop(loops.fill_table)
_LOOK_UP = Loop(loops.look_up)
_FIND_TERMS = Loop(loops.find_terms)
_COUNT_ROWS = Loop(loops.count_rows)


class Terms(NamedTuple):
    words: list[str]
    pairs: Integers  # the first word's number × 2³² + the second's, ascending
    pieces: Integers  # their keys, ascending
    rows_with: Integers  # each of all those

    def keys(self) -> Integers:
        word_keys = np.empty(len(self.words), np.uint64)
        ends = np.cumsum([*map(len, self.words)], dtype=np.int64)
        _FIND_WORD_KEYS(len(ends), letters_of("".join(self.words)), ends, word_keys)
        first, second = words_of_pairs(self.pairs)
        pair_keys = loops.pair_key(word_keys[first], word_keys[second])
        return np.concatenate([word_keys, pair_keys, self.pieces.astype(np.uint64)])


def pairs_of_words(first: Any, second: Any) -> Any:
    return first << 32 | second


def words_of_pairs(pairs: Integers) -> tuple[Integers, Integers]:
    return pairs >> 32, pairs & (2**32 - 1)


def keys_of_pieces(pieces: Sequence[str]) -> Integers:
    return np.frombuffer("".join(pieces).encode("utf-16-be"), ">i8").astype(np.int64)


def pieces_of_keys(keys: Integers) -> list[str]:
    letters = keys.astype(">u8").tobytes().decode("utf-16-be")
    return [letters[start : start + PIECE_LETTERS] for start in range(0, len(letters), PIECE_LETTERS)]


def cells_for(keys: Integers, room: int) -> Integers:
    """An open-addressing hash table of these keys, which is at most half full with `room` keys."""
    cells = np.zeros((2 << (room - 1).bit_length(), 2), np.uint64)
    _FILL_TABLE(len(keys), np.ascontiguousarray(keys), cells)
    return cells


def blocks_of(texts: Sequence[str], most_texts: int) -> Iterator[slice]:
    start = 0
    ends = np.cumsum([0, *map(len, texts)])
    while start < len(texts):
        stop = int(ends.searchsorted(ends[start] + _BLOCK_CHARACTERS))
        stop = min(stop, start + most_texts, len(texts))
        yield slice(start, stop)
        start = stop


def terms_in(cut: Cut, texts: int, rule: str, table: TermTable, stride: int) -> FoundTerms | None:
    """The terms of the cut texts, looked up in the table, or None if the table needs more room."""
    if len(cut.letters) > MAX_CHARACTERS + _BLOCK_CHARACTERS:
        raise InputError(f"A text has more characters than the limit of {MAX_CHARACTERS:,}.")
    most = 3 * len(cut.letters) + 2 * len(cut.spans)
    found = FoundTerms(np.empty(most, np.int32), np.empty(texts, np.int64), stride)
    keys = np.empty(most + AHEAD, np.uint64)
    size = _FIND_TERMS(most, cut.letters, cut.spans, WORD_RULES[rule].spells_out, keys, table, found)
    return None if size == FULL else FoundTerms(found.terms[:size], found.ends, stride)


class TermCounter:
    """A counter of each term's document frequency: the number of rows that hold it."""

    def __init__(self, rule: str) -> None:
        self._rule = rule
        self._words: list[str] = []
        self._rebuild(NO_ENTRIES, np.zeros(0, np.int64), 2**12)

    @property
    def _entries(self) -> Integers:
        return self._table.entries[: self._table.counts[0]]

    def _rebuild(self, entries: Integers, rows_with: Integers, room: int) -> None:
        spare = room - len(entries)
        counts = np.array([len(entries), 0, 0])
        self._table = TermTable(cells_for(entries[:, 0], room), np.pad(entries, ((0, spare), (0, 0))), counts)
        self._rows_with = np.pad(rows_with, (0, room - len(rows_with)))

    def add(self, texts: Sequence[str], rows: Integers) -> None:
        """Count the terms of these texts. `rows` says how many rows hold each text."""
        for block in blocks_of(texts, len(texts)):
            if len(self._entries) > _MOST_COUNTED // 2:
                self._forget_the_rarest()
            known = len(self._entries)
            cut = WORD_RULES[self._rule].cut(texts[block])
            while (found := terms_in(cut, block.stop - block.start, self._rule, self._table, 0)) is None:
                self._rebuild(self._entries, self._rows_with, 4 * len(self._entries))
            new = self._entries[known:]
            self._words += cut.words_at(new[_are(WORD, new), 1:])
            last_text = np.full(len(self._entries), -1, np.int32)
            _COUNT_ROWS(len(found.terms), found, rows[block].astype(np.int64), last_text, self._rows_with)

    def _forget_the_rarest(self) -> None:
        rows_with = self._rows_with[: len(self._entries)]
        is_kept = rows_with > np.median(rows_with)
        self._words = self._words_among(is_kept)
        self._rebuild(self._entries[is_kept], rows_with[is_kept], len(self._rows_with))

    def _words_among(self, is_kept: Flags) -> list[str]:
        return [self._words[number] for number in np.flatnonzero(is_kept[_are(WORD, self._entries)]).tolist()]

    def commonest(self, rows: int) -> Terms:
        entries = self._entries
        rows_with = self._rows_with[: len(entries)]
        too_rare = np.partition(rows_with, -MAX_TERMS - 1)[-MAX_TERMS - 1] if len(entries) > MAX_TERMS else 0
        is_word = _are(WORD, entries)
        is_pair = _are(PAIR, entries)
        is_kept = rows_with > np.where(is_word, too_rare, max(too_rare, rows >= _FEW_ROWS))

        word_keys = entries[is_word & is_kept, 0]
        pairs = np.flatnonzero(is_pair & is_kept)
        numbers = _numbers_of(entries[pairs, 1:], word_keys)
        has_its_words = (numbers >= 0).all(axis=1)
        pairs = pairs[has_its_words]
        pair_numbers = pairs_of_words(*numbers[has_its_words].T)
        pieces = np.flatnonzero(is_kept & ~is_word & ~is_pair)
        pieces = pieces[entries[pieces, 0].argsort()]
        counts = rows_with[is_word & is_kept], rows_with[pairs[pair_numbers.argsort()]], rows_with[pieces]
        piece_keys = entries[pieces, 0].astype(np.int64)
        return Terms(self._words_among(is_kept), np.sort(pair_numbers), piece_keys, np.concatenate(counts))


def _numbers_of(wanted: Integers, keys: Integers) -> Integers:
    """The position of each wanted key among `keys`, or -1."""
    numbers = np.empty(wanted.size, np.int64)
    _LOOK_UP(wanted.size, wanted.ravel(), cells_for(keys, len(keys) + 1), numbers)
    return numbers.reshape(wanted.shape)


def _are(sort: int, entries: Integers) -> Flags:
    return entries[:, 0] >> 62 == sort


def joined(old: Terms, new: Terms) -> tuple[Terms, Integers]:
    """The terms of both, and each old term's number among them."""
    number_of = {word: number for number, word in enumerate(old.words)}
    numbers = np.array([number_of.setdefault(word, len(number_of)) for word in new.words], np.int64)
    new_pairs = pairs_of_words(*(numbers[part] for part in words_of_pairs(new.pairs)))
    pairs = np.union1d(old.pairs, new_pairs)
    pieces = np.union1d(old.pieces, new.pieces)

    def places(words: Integers, own_pairs: Integers, own_pieces: Integers) -> Integers:
        after_words = np.append(pairs.searchsorted(own_pairs), len(pairs) + pieces.searchsorted(own_pieces))
        return np.append(words, len(number_of) + after_words)

    old_places = places(np.arange(len(old.words)), old.pairs, old.pieces)
    rows_with = np.zeros(len(number_of) + len(pairs) + len(pieces), np.int64)
    rows_with[old_places] = old.rows_with
    rows_with[places(numbers, new_pairs, new.pieces)] += new.rows_with
    return Terms(list(number_of), pairs, pieces, rows_with), old_places


def pieces_in(word: str, spells_out: bool) -> list[str]:
    """The pieces of one word, in plain Python. They are those that `loops.terms` finds."""
    if spells_out and not word.isascii():
        word = _SYLLABLES.sub(lambda found: unicodedata.normalize("NFD", found[0]), word)
    letters = f" {word} "
    pieces = [letters[start : start + PIECE_LETTERS] for start in range(len(letters) - PIECE_LETTERS + 1)]
    return pieces if word.isascii() else [piece for piece in pieces if max(piece) < "\u8000"]
