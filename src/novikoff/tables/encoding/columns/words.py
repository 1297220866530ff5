"""A column of free text: one feature for each word, pair of words and piece of a word that training met.

A term counts by the logarithm of its repeats, times its rarity among the rows (TF-IDF). Each row has length 1,
so that long texts do not outweigh short ones.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, blocks
from novikoff.base.saved import SavedParts
from novikoff.tables.encoding import terms
from novikoff.tables.encoding.cells import EMPTY, Batch, Texts
from novikoff.tables.encoding.census import Tally
from novikoff.tables.encoding.columns.base import Column, Events, Evidence
from novikoff.tables.encoding.terms import Tokens
from novikoff.tables.encoding.word_rules import RULE, UNSPACED, rule_in

MAX_TERMS = 2**18  # in a column; the commonest are kept
MOST_PASSES = 10  # by then nearly all rows are right, and more passes only fit the odd ones
_MOST_COUNTED = 2**22  # of one sort at a time; past this, the rarest are forgotten
_FEW_ROWS = 1000  # from here on, a pair or piece needs two rows to be kept
_BLOCK_CHARACTERS = 2**21
_PIECE_WEIGHT = 0.5  # a word has several pieces, which say much the same
_EXAMPLES = 200
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_PATH = re.compile(r"\w+://|www\.|\S{0,99}?[^\W\d]{2}[/\\]\S{0,99}?[^\W\d]{2}[/\\.]\w")  # or an address
_LONGEST_WORD = 12


@dataclass(frozen=True, eq=False)
class Words(Column):
    kind = "words"
    note = "Took {count} as free text: {names}."
    name: str
    words: list[str]
    pairs: Integers  # their keys, ascending
    pieces: Integers
    rows_with: Integers  # each of those terms
    rows: int
    rule: str = RULE

    @classmethod
    def claims(cls, tally: Tally) -> bool:
        return is_free_text(tally.values, tally.filled)

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        counter = _TermCounter()
        for cells in evidence.cells():
            rows = np.where(cells.among(evidence.tally.marks), 0, cells.counts)
            for block, tokens in _tokens_of(cells, RULE):
                counter.add(tokens, rows[block])
        return cls(evidence.tally.name, *counter.commonest(evidence.tally.rows), evidence.tally.rows)

    @property
    def width(self) -> int:
        return len(self.rows_with)

    def terms(self) -> list[str]:
        """A piece has … where its word goes on."""
        pairs = zip(*(part.tolist() for part in terms.words_of_pairs(self.pairs)), strict=True)
        pieces = (f"…{piece}…".replace("… ", "").replace(" …", "") for piece in terms.pieces_of_keys(self.pieces))
        return [*self.words, *(_joined(self.words[first], self.words[second]) for first, second in pairs), *pieces]

    def feature_names(self) -> list[str]:
        return [f"{self.name}: {term}" for term in self.terms()]

    @cached_property
    def _number_of(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _weights(self) -> Floats:
        weights = 1 + np.log((1 + self.rows) / (1 + self.rows_with))
        weights[len(self.words) + len(self.pairs) :] *= _PIECE_WEIGHT
        return weights

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Matrix:
        from scipy.sparse import csr_array

        cells = batch.as_texts(self.name)
        is_gap = cells.among(marks)
        parts = [self._entries(tokens, ~is_gap[block], events) for block, tokens in _tokens_of(cells, self.rule)]
        lengths, features, values = (np.concatenate(part) for part in zip(*parts, _NO_TEXT, strict=True))
        starts = np.append(0, lengths.cumsum()).astype(np.int32 if len(values) < 2**31 else np.int64)
        if np.array_equal(cells.codes, np.arange(len(cells.values))):
            return csr_array((values, features, starts[:-1]), (len(cells), self.width))
        by_value = csr_array((values, features, starts), (len(lengths), self.width))
        return by_value[np.where(cells.codes == EMPTY, len(cells.values), cells.codes)]

    def _entries(self, tokens: Tokens, is_text: np.ndarray, events: Events) -> "_Entries":
        numbers = np.fromiter(map(self._number_of.get, tokens.words, repeat(-1)), np.int64, len(tokens.words))
        pair_texts, pair_keys = tokens.pairs(numbers)
        piece_words, piece_keys = tokens.pieces
        first_piece = len(self.words) + len(self.pairs)
        piece_texts, pieces = _by_text(tokens, piece_words, _features(self.pieces, piece_keys, first_piece))
        words = numbers[tokens.numbers]
        texts = np.concatenate([tokens.text_of, pair_texts, piece_texts])
        features = np.concatenate([words, _features(self.pairs, pair_keys, len(self.words)), pieces])
        kept = (features >= 0) & is_text[texts]
        texts, features, repeats = _distinct_pairs(texts[kept], features[kept], tokens.texts, self.width)

        values = (1 + np.log(repeats)) * self._weights[features]
        values /= np.sqrt(np.bincount(texts, values * values))[texts]
        events.looked_up[self.name] += len(words)
        events.unseen[self.name] += int(np.count_nonzero(words < 0))
        return _Entries(np.bincount(texts, minlength=tokens.texts), features.astype(np.int32), values)

    def saved_parts(self) -> dict[str, Any]:
        first, second = terms.words_of_pairs(self.pairs)
        pieces = terms.pieces_of_keys(self.pieces)
        counts = {"rows_with": self.rows_with, "rows": self.rows, "word_rule": self.rule}
        return {"words": self.words, "first_of_pair": first, "second_of_pair": second, "pieces": pieces, **counts}

    @classmethod
    def restore(cls, name: str, saved: SavedParts) -> Self:
        words = saved.texts("words")
        first = saved.integers("first_of_pair", below=len(words))
        pairs = terms.pair_keys(first, saved.integers("second_of_pair", below=len(words), count=len(first)))
        pieces = terms.keys_of_pieces(saved.texts("pieces"))
        rows = saved.whole_number("rows", below=2**62)
        rows_with = saved.integers("rows_with", below=rows + 1, count=len(words) + len(pairs) + len(pieces))
        return cls(name, words, pairs, pieces, rows_with, rows, rule_in(saved))


def is_free_text(values: list[str], rows: int) -> bool:
    """Categories repeat, ids are single words, and names are a few words with capitals."""
    if not values or (len(values) <= 100 and 2 * len(values) <= rows):
        return False
    examples = values[:_EXAMPLES]
    if np.mean([len(_UNSPACED.findall(cell)) for cell in examples]) >= 5:
        return True
    if np.mean([_PATH.match(cell) is not None for cell in examples]) > 0.8:
        return True
    if np.mean([max(map(_caseless_letters, cell[:200].split()), default=0) for cell in examples]) >= _LONGEST_WORD:
        return True  # no spaces between the words, as in Thai
    words = [word for cell in examples for word in cell.split(None, 30) if _has_letters(word)]
    words_each = len(words) / len(examples)
    if words_each < 5 and sum(word.strip("\"'(").istitle() for word in words) > 0.8 * len(words):
        return False
    return words_each >= 2


def _has_letters(word: str) -> bool:
    return _LETTERS.search(word) is not None or _caseless_letters(word) > 1


def _caseless_letters(word: str) -> int:
    """With their marks."""
    return 0 if word.isascii() else sum(unicodedata.category(letter) in ("Lo", "Mc", "Mn") for letter in word[:50])


class _Entries(NamedTuple):
    lengths: Integers  # of each text
    features: Integers
    values: Floats


_NO_TEXT = _Entries(np.zeros(1, np.int64), np.zeros(0, np.int32), np.zeros(0))


def _joined(first: str, second: str) -> str:
    return first + second if _UNSPACED.match(first) or _UNSPACED.match(second) else f"{first} {second}"


def _tokens_of(cells: Texts, rule: str) -> Iterable[tuple[slice, Tokens]]:
    """Learning and encoding both need them, so those of a small batch are kept with its cells."""
    characters = sum(map(len, cells.values))
    if characters > _BLOCK_CHARACTERS:
        parts = blocks(len(cells.values), characters / len(cells.values), _BLOCK_CHARACTERS)
        return ((block, Tokens(cells.values[block], rule)) for block in parts)
    if cells.tokens is None or cells.tokens.rule != rule:
        cells.tokens = Tokens(cells.values, rule)
    return [(slice(None), cells.tokens)]


def _features(known: Integers, keys: Integers, first: int) -> Integers:
    """Each key's feature, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    distinct, inverse = np.unique(keys, return_inverse=True) if len(keys) > 1000 else (keys, slice(None))
    places = known.searchsorted(distinct)
    return np.where(known.take(places, mode="clip") == distinct, first + places, -1)[inverse]


def _by_text(tokens: Tokens, piece_words: Integers, pieces: Integers) -> tuple[Integers, Integers]:
    """Repeat each word's pieces for each time that the word stands in a text."""
    sizes = np.bincount(piece_words[pieces >= 0], minlength=len(tokens.words))
    lengths = sizes[tokens.numbers]
    firsts = (sizes.cumsum() - sizes)[tokens.numbers]
    places = np.arange(lengths.sum()) + np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    return np.repeat(tokens.text_of, lengths), pieces[pieces >= 0][places]


def _distinct_pairs(texts: Integers, features: Integers, count: int, width: int) -> tuple[Integers, Integers, Integers]:
    """Each (text, feature) once, in order, with its repeats."""
    bits = width.bit_length()
    key_type: Any = np.uint32 if count << bits < 2**32 else np.uint64  # the shorter sorts twice as fast
    keys = texts.astype(key_type) << key_type(bits) | features.astype(key_type)
    keys.sort()
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    distinct = keys[firsts].astype(np.int64)
    return distinct >> bits, distinct & (2**bits - 1), np.diff(firsts, append=len(keys))


class _Counts(NamedTuple):
    keys: Integers  # ascending
    rows: np.ndarray

    @classmethod
    def of(cls, texts: Integers, numbers: Integers, keys: Integers, rows: Integers) -> "_Counts":
        """How many rows hold each key, given the texts in which its number stands."""
        texts, numbers, _ = _distinct_pairs(texts, numbers, len(rows), len(keys))
        return cls(keys, np.bincount(numbers, rows[texts], len(keys)))

    def plus(self, other: "_Counts") -> "_Counts":
        keys, inverse = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        both = _Counts(keys, np.bincount(inverse, np.concatenate([self.rows, other.rows]), len(keys)))
        return both.above(float(np.median(both.rows))) if len(keys) > _MOST_COUNTED else both

    def above(self, rows: float) -> "_Counts":
        return _Counts(self.keys[self.rows > rows], self.rows[self.rows > rows])


class _TermCounter:
    def __init__(self) -> None:
        self._number_of: dict[str, int] = {}
        nothing = _Counts(np.zeros(0, np.int64), np.zeros(0))
        self._words = nothing
        self._pairs = nothing
        self._pieces = nothing

    def add(self, tokens: Tokens, rows: Integers) -> None:
        """`rows` counts the rows that hold each text."""
        number_of = self._number_of
        if len(number_of) < _MOST_COUNTED:
            numbers = np.array([number_of.setdefault(word, len(number_of)) for word in tokens.words], np.int64)
        else:
            numbers = np.array([number_of.get(word, -1) for word in tokens.words], np.int64)
        self._words = self._words.plus(_Counts.of(tokens.text_of, tokens.numbers, numbers, rows))

        texts, keys = tokens.pairs(numbers)
        keys, inverse = np.unique(keys, return_inverse=True)
        self._pairs = self._pairs.plus(_Counts.of(texts, inverse, keys, rows))

        piece_words, keys = tokens.pieces
        keys, inverse = np.unique(keys, return_inverse=True)
        self._pieces = self._pieces.plus(_Counts.of(*_by_text(tokens, piece_words, inverse), keys, rows))

    def commonest(self, rows: int) -> tuple[list[str], Integers, Integers, Integers]:
        """The words, pairs and pieces to keep, and the rows of each."""
        words = _Counts(self._words.keys[self._words.keys >= 0], self._words.rows[self._words.keys >= 0])
        too_rare = 0.0
        if len(every := np.concatenate([words.rows, self._pairs.rows, self._pieces.rows])) > MAX_TERMS:
            too_rare = np.partition(every, -MAX_TERMS - 1)[-MAX_TERMS - 1]
        words = words.above(too_rare)
        pairs, pieces = (counts.above(max(too_rare, rows >= _FEW_ROWS)) for counts in (self._pairs, self._pieces))

        # A word stands in as many rows as any pair of it, so each kept pair has its words.
        first, second = terms.words_of_pairs(pairs.keys)
        is_whole = np.isin(first, words.keys) & np.isin(second, words.keys)
        pair_keys = terms.pair_keys(*(words.keys.searchsorted(part[is_whole]) for part in (first, second)))
        all_words = list(self._number_of)
        names = [all_words[number] for number in words.keys.tolist()]
        rows_with = np.concatenate([words.rows, pairs.rows[is_whole], pieces.rows]).astype(np.int64)
        return names, pair_keys, pieces.keys, rows_with
