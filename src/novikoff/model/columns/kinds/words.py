"""A column of free text: one feature for each word, pair of words and piece of a word that training met.

A term counts by the logarithm of its repeats, times its rarity among the rows (TF-IDF). Each row has length 1,
so that long texts do not outweigh short ones.
"""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, pairwise
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import Floats, Integers, Matrix, sparse_rows
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.loops.terms import PIECE_LETTERS, TermTable, weigh
from novikoff.model.cells import terms
from novikoff.model.cells.batch import EMPTY, Batch, Texts
from novikoff.model.cells.gaps import Cell, text_in
from novikoff.model.cells.terms import MAX_TERMS, TermCounter, Terms
from novikoff.model.cells.word_rules import FIRST_RULE, RULE, UNSPACED, WORD_RULES
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.base import Column, Evidence, FeatureValues

if TYPE_CHECKING:
    from novikoff.survey.census import Tally
_WEIGH = Loop(weigh)
_MOST_TERMS = 4 * MAX_TERMS  # that later batches may bring a column to
_PIECE_WEIGHT = 0.5  # a word has several pieces, which say much the same
_LONGEST_IN_PLAIN_PYTHON = 2000  # characters
_EXAMPLES = 200
_LETTERS = re.compile(r"[^\W\d_]{2}")
_PATH = re.compile(r"\w+://|www\.|\S{0,99}?[^\W\d]{2}[/\\]\S{0,99}?[^\W\d]{2}[/\\.]\w")  # or an address
_LONGEST_WORD = 12
_REPEATS_IN_TITLES = 4  # of a word with a capital, on average; those of names are rarer


@dataclass(frozen=True, eq=False)
class Words(Column):
    kind = "words"
    is_free_text = True
    note = "Took {count} as free text: {names}."
    name: str
    words: Annotated[list[str], Shape("words")]
    pairs: Annotated[Integers, Shape("pairs", below=2**62)]  # see `Terms`
    pieces: list[str]
    rows_with: Annotated[Integers, Shape("terms", below=2**62)]  # each of those terms
    rows: int
    word_rule: str = FIRST_RULE

    def is_valid(self) -> object:
        pairs_fit = np.max(terms.words_of_pairs(self.pairs), initial=-1) < len(self.words)
        counts_fit = self.width == self.word_features + len(self.pieces) and (self.rows_with <= self.rows).all()
        pieces_fit = len("".join(self.pieces).encode("utf-16-be")) == 2 * PIECE_LETTERS * len(self.pieces)
        return pairs_fit and counts_fit and pieces_fit and self.word_rule in WORD_RULES

    @classmethod
    def _of(cls, name: str, found: Terms, rows: int, word_rule: str) -> Self:
        return cls(name, found.words, found.pairs, terms.pieces_of_keys(found.pieces), found.rows_with, rows, word_rule)

    @classmethod
    def claims(cls, tally: "Tally") -> bool:
        return is_free_text(tally.values, tally.filled)

    @classmethod
    def learn(cls, evidence: Evidence) -> Self:
        counter = TermCounter(RULE)
        for cells in evidence.cells():
            counter.add(cells.values, np.where(cells.among(evidence.tally.marks), 0, cells.counts))
        return cls._of(evidence.tally.name, counter.commonest(evidence.tally.rows), evidence.tally.rows, RULE)

    def grown(self, cells: Texts, marks: frozenset[str]) -> tuple[Self, Integers]:
        counter = TermCounter(self.word_rule)
        counter.add(cells.values, np.where(cells.among(marks), 0, cells.counts))
        both, places = terms.joined(self._terms, counter.commonest(len(cells)))
        if not self.width < len(both.rows_with) <= _MOST_TERMS:
            return self, np.arange(self.width)
        return self._of(self.name, both, self.rows + len(cells), self.word_rule), places

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def _terms(self) -> Terms:
        return Terms(self.words, self.pairs, terms.keys_of_pieces(self.pieces), self.rows_with)

    @cached_property
    def width(self) -> int:
        return len(self.rows_with)

    @property
    def word_features(self) -> int:
        return len(self.words) + len(self.pairs)

    def terms(self) -> list[str]:
        """The text of each word, pair and piece. A piece has … where its word goes on."""
        pairs = zip(*(part.tolist() for part in terms.words_of_pairs(self.pairs)), strict=True)
        pieces = (f"…{piece}…".replace("… ", "").replace(" …", "") for piece in self.pieces)
        return [*self.words, *(_joined(self.words[first], self.words[second]) for first, second in pairs), *pieces]

    def feature_names(self) -> list[str]:
        return [f"{self.name}: {term}" for term in self.terms()]

    @cached_property
    def _table_cells(self) -> Integers:
        return terms.cells_for(self._terms.keys(), self.width + 1)

    @cached_property
    def _weights(self) -> Floats:
        counts, places = np.unique(self.rows_with, return_inverse=True)
        weights = np.array([_rarity(own, self.rows) for own in counts.tolist()])[places]
        weights[self.word_features :] *= _PIECE_WEIGHT
        return weights

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[int, int], dict[str, int]]:
        """The feature of each word, each pair and each piece."""
        numbers = count()
        words = dict(zip(self.words, numbers, strict=False))
        pairs = dict(zip(self.pairs.tolist(), numbers, strict=False))
        return words, pairs, dict(zip(self.pieces, numbers, strict=False))

    @cached_property
    def _listed_weights(self) -> list[float]:
        return self._weights.tolist()

    def encode_cell(self, cell: Cell, decimal: str, marks: frozenset[str], events: Events) -> FeatureValues:
        typed = text_in(cell, decimal) or ""
        if len(typed) > _LONGEST_IN_PLAIN_PYTHON:
            raise ValueError("The compiled loop is quicker for a long text.")
        rule = WORD_RULES[self.word_rule]
        words = [] if typed in marks else rule.words(typed)
        number_of_word, number_of_pair, number_of_piece = self._numbers
        own: list[Any] = [*map(number_of_word.get, words)]
        pairs: list[Any] = [terms.pairs_of_words(*pair) for pair in pairwise(own) if None not in pair]
        pieces = [piece for word in words for piece in terms.pieces_in(word, rule.spells_out)]
        repeats: Counter[Any] = Counter([*own, *map(number_of_pair.get, pairs), *map(number_of_piece.get, pieces)])
        del repeats[None]
        events.looked_up[self.name] += len(words)
        events.unseen[self.name] += own.count(None)
        if words and not repeats:
            events.lost[self.name] = None
        weights = self._listed_weights
        values = [(term, (1 + math.log(repeats[term])) * weights[term]) for term in sorted(repeats)]
        squares = 0.0
        for _, value in values:  # `sum` would round in another way than the compiled loop
            squares += value * value
        length = math.sqrt(squares)
        return [(term, value / length) for term, value in values]

    def encode(self, batch: Batch, marks: frozenset[str], events: Events) -> Matrix:
        cells = batch.as_texts(self.name)
        texts = cells.values
        if not marks.isdisjoint(texts):
            texts = ["" if text in marks else text for text in texts]
        is_in_order = len(texts) == len(cells)  # then no cell is empty, and none is repeated
        if not is_in_order:
            texts = [*texts, ""]
        ends, features, values, counts = self._entries(texts)
        events.looked_up[self.name] += int(counts[1])
        events.unseen[self.name] += int(counts[2])
        starts = np.zeros(len(ends) + 1, np.int64)
        starts[1:] = ends
        if counts[2] and any(texts[place] for place in np.flatnonzero(starts[1:] == starts[:-1]).tolist()):
            events.lost[self.name] = None
        by_text = sparse_rows(values, features, starts, self.width)
        return by_text if is_in_order else by_text[np.where(cells.codes == EMPTY, len(texts) - 1, cells.codes)]

    def _entries(self, texts: list[str]) -> "_Entries":
        blocks = [texts[block] for block in terms.blocks_of(texts, 2**31 // (self.width + 1))]
        _ = self._table_cells  # once, before the threads all ask for it
        ends, features, values, counts = zip(*threads.map_over(self._entries_of_block, blocks), strict=True)
        sizes = np.cumsum([0, *map(len, values)])
        all_ends = np.concatenate([own + before for own, before in zip(ends, sizes, strict=False)])
        return all_ends, np.concatenate(features), np.concatenate(values), np.sum(counts, axis=0)

    def _entries_of_block(self, texts: list[str]) -> "_Entries":
        table = TermTable(self._table_cells, terms.NO_ENTRIES, np.zeros(3, np.int64))
        cut = WORD_RULES[self.word_rule].cut(texts)
        found = terms.terms_in(cut, len(texts), self.word_rule, table, self.width)
        assert found is not None
        found.terms.sort()
        values = np.empty(len(found.terms))
        longest = int(np.diff(found.ends, prepend=0).max())
        size = _WEIGH(len(values), found, self._weights, _by_repeats(longest.bit_length()), values)
        return found.ends, found.terms[:size].copy(), values[:size], table.counts


def is_free_text(values: list[str], rows: int) -> bool:
    """Whether the values are free text, and not categories (repeated), ids (one word) or names (capitalised)."""
    if not values or (len(values) <= 100 and 2 * len(values) <= rows):
        return False
    examples = values[:_EXAMPLES]
    if np.mean([len(UNSPACED.findall(cell)) for cell in examples]) >= 5:
        return True
    if np.mean([_PATH.match(cell) is not None for cell in examples]) > 0.8:
        return True
    if np.mean([max(map(_caseless_letters, cell[:200].split()), default=0) for cell in examples]) >= _LONGEST_WORD:
        return True  # no spaces between the words, as in Thai
    words = [word for cell in examples for word in cell.split(None, 30) if _has_letters(word)]
    words_each = len(words) / len(examples)
    have_capitals = sum(word.strip("\"'(").istitle() for word in words) > 0.8 * len(words)
    are_titles = words_each >= 3 and all(map(str.isalpha, words)) and _REPEATS_IN_TITLES * len(set(words)) <= len(words)
    if words_each < 5 and have_capitals and not are_titles:
        return False
    return words_each >= 2


def _has_letters(word: str) -> bool:
    return _LETTERS.search(word) is not None or _caseless_letters(word) > 1


def _caseless_letters(word: str) -> int:
    """The number of letters without case, and of combining marks, at the start of the word."""
    return 0 if word.isascii() else sum(unicodedata.category(letter) in ("Lo", "Mc", "Mn") for letter in word[:50])


_Entries = tuple[Integers, Integers, Floats, Integers]  # each text's end, the features, their values, a table's counts


@cache
def _by_repeats(bits: int) -> Floats:
    """A table of sublinear term frequency, 1 + log(count). NumPy's logarithm would round unlike that for one cell."""
    return np.array([1 + math.log(max(repeats, 1)) for repeats in range(2**bits)])


def _rarity(rows_with: int, rows: int) -> float:
    """The inverse document frequency of a term."""
    return 1 + math.log((1 + rows) / (1 + rows_with))


def _joined(first: str, second: str) -> str:
    return first + second if UNSPACED.match(first) or UNSPACED.match(second) else f"{first} {second}"
