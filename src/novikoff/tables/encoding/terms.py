"""The terms of free text: words, pairs of neighbouring words, and four-letter pieces of words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.tables.encoding.word_rules import FIRST_RULE, WORD_RULES

_HANGUL = re.compile("[\uac00-\ud7a3]+")
_END = "\0"  # of a text; a file that holds it is refused as binary
PIECE_LETTERS = 4


class Tokens:
    """Some texts, cut into words."""

    def __init__(self, texts: Sequence[str], rule: str) -> None:
        self.rule = rule
        joined = _END.join(texts)
        if joined.count(_END) >= max(len(texts), 1):
            joined = _END.join(text.replace(_END, " ") for text in texts)
        found = WORD_RULES[rule](joined)
        number_of: dict[str, int] = defaultdict(count().__next__, {_END: -1})
        numbers = np.fromiter(map(number_of.__getitem__, found), np.int32, len(found))
        is_word = numbers >= 0
        self.texts = len(texts)
        self.words = list(number_of)[1:]  # each different one
        self.numbers: Integers = numbers[is_word]  # each word of each text, among those
        self.text_of: Integers = (~is_word).cumsum(dtype=np.int32)[is_word]

    def pairs(self, numbers: Integers) -> tuple[Integers, Integers]:
        """Each pair's text and key, given a number for each different word. Words below 0 form no pair."""
        renumbered = numbers[self.numbers].astype(np.int64)
        first, second = renumbered[:-1], renumbered[1:]
        is_pair = (self.text_of[:-1] == self.text_of[1:]) & (first >= 0) & (second >= 0)
        return self.text_of[1:][is_pair], pair_keys(first[is_pair], second[is_pair])

    @cached_property
    def pieces(self) -> tuple[Integers, Integers]:
        """Each piece's word and key. A space marks each end of a word, so that pieces can tell a prefix."""
        spaced = " " + " \0 ".join(self.words) + " "
        if self.rule != FIRST_RULE and not spaced.isascii():  # a Korean syllable is two or three letters
            spaced = _HANGUL.sub(lambda found: unicodedata.normalize("NFD", found[0]), spaced)
        letters = _code_points(spaced)
        is_end = letters == 0
        keys = piece_keys(letters)
        is_usable = ~is_end & (letters < 2**15)  # four of these fit a key
        is_piece = is_usable[:-3] & is_usable[1:-2] & is_usable[2:-1] & is_usable[3:]
        return is_end.cumsum(dtype=np.int32)[:-3][is_piece], keys[is_piece]


def pair_keys(first: Integers, second: Integers) -> Integers:
    return first << 32 | second


def words_of_pairs(keys: Integers) -> tuple[Integers, Integers]:
    return keys >> 32, keys & (2**32 - 1)


def _code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)


def piece_keys(letters: Integers) -> Integers:
    """One for each run of four letters."""
    return letters[:-3] << 48 | letters[1:-2] << 32 | letters[2:-1] << 16 | letters[3:]


def keys_of_pieces(pieces: Sequence[str]) -> Integers:
    return piece_keys(_code_points("".join(pieces)))[::PIECE_LETTERS]


def pieces_of_keys(keys: Integers) -> list[str]:
    letters = keys.astype(">u8").tobytes().decode("utf-16-be")
    return [letters[start : start + PIECE_LETTERS] for start in range(0, len(letters), PIECE_LETTERS)]
