"""How a text is cut into words. A model names its rule, so that a better one never changes its scores."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.compiler.running import Loop
from novikoff.loops.terms import ALONE, LETTER, MARK, NOT_YET_KNOWN, OPTIONAL, SPACE, find_words

# Chinese and Japanese put no spaces between words, so each character counts as one. So does each symbol.
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_VOWEL_POINTS = range(10, 37)  # the combining classes of the marks that Arabic and Hebrew may leave out
_TATWEEL = "\u0640"  # it only stretches a word
_DOT_ABOVE = "\u0307"
_ZERO_WIDTH_SPACE = "\u200b"
_WORD = re.compile(f"{chr(LETTER)}[{chr(LETTER)}{chr(MARK)}]*|[{chr(MARK)}{chr(ALONE)}]")  # in a text's kinds
_FIND_WORDS = Loop(find_words)


class Cut(NamedTuple):
    """Texts cut into words: their code points, with a 0 after each text, and the span of each word."""

    letters: Integers
    spans: Integers  # where each word starts and stops; each 0 counts as one

    def words_at(self, spans: Integers) -> list[str]:
        text = text_of(self.letters)
        return [text[start:stop] for start, stop in zip(*spans.T.tolist(), strict=True)]


def letters_of(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def text_of(letters: Integers) -> str:
    return letters.tobytes().decode("utf-32-le", "surrogatepass")


class WordRule:
    """The rule that cuts text into words. A word is a run of letters and digits, in lower case."""

    name = "letters"
    spells_out = False  # a Korean syllable's letters, for the pieces of its word

    def _folded(self, text: str) -> str:
        return unicodedata.normalize("NFKC", text).lower()

    def _kind_of(self, character: str) -> int:
        if character.isspace() or character == "_":
            return SPACE
        return LETTER if character.isalnum() and not UNSPACED.match(character) else ALONE

    def cut(self, texts: Iterable[str]) -> Cut:
        folded = [text.lower() if text.isascii() else self._folded(text) for text in texts]
        joined = "\0".join(folded) + "\0"
        if joined.count("\0") > len(folded):
            joined = "".join(text.replace("\0", " ") + "\0" for text in folded)
        letters = letters_of(joined)
        if not joined.isascii():
            for number in np.unique(letters[self._kinds[letters] == NOT_YET_KNOWN]).tolist():
                self._kinds[number] = self._kind_of(chr(number))
            letters = letters[self._kinds[letters] != OPTIONAL]
            letters.setflags(write=False)
        spans = np.empty((len(letters) + 1, 2), np.int32)
        count = _FIND_WORDS(len(letters), letters, self._kinds, spans)
        return Cut(letters, spans[:count])

    def words(self, text: str) -> list[str]:
        """The words of one text, in plain Python. They are those that `cut` finds."""
        folded = (text.lower() if text.isascii() else self._folded(text)).replace("\0", " ")
        kinds = folded.translate(self._kind_letters)
        if chr(OPTIONAL) in kinds:
            folded = "".join(letter for letter, kind in zip(folded, kinds, strict=True) if kind != chr(OPTIONAL))
            kinds = kinds.replace(chr(OPTIONAL), "")
        return [folded[found.start() : found.end()] for found in _WORD.finditer(kinds)]

    @cached_property
    def _kind_letters(self) -> "_KindTable":
        return _KindTable(self._kind_of)

    @cached_property
    def _kinds(self) -> Integers:
        """A table of character kinds by code point, filled in as characters are met."""
        kinds = np.zeros(0x110000, np.uint8)
        kinds[:128] = [self._kind_of(chr(number)) for number in range(128)]
        return kinds


class _KindTable(dict[int, int]):
    """A table with which `str.translate` turns each character into the code of its kind."""

    def __init__(self, kind_of: Callable[[str], int]) -> None:
        self._kind_of = kind_of

    def __missing__(self, number: int) -> int:
        self[number] = self._kind_of(chr(number))
        return self[number]


class _WithMarks(WordRule):
    """A word rule that keeps combining marks in their word, and ignores case and optional marks."""

    name = "letters and marks"
    spells_out = True
    _last_mark = 0xFFFF

    def _folded(self, text: str) -> str:
        folded = unicodedata.normalize("NFKC", text).casefold()
        return folded.replace(f"i{_DOT_ABOVE}", "i").replace("\u0131", "i")  # capital I stands for both Turkish letters

    def _kind_of(self, character: str) -> int:
        category = unicodedata.category(character) if ord(character) <= self._last_mark else ""
        if character == _ZERO_WIDTH_SPACE:
            return SPACE
        is_vowel_point = category == "Mn" and unicodedata.combining(character) in _VOWEL_POINTS
        if category == "Cf" or is_vowel_point or character == _TATWEEL:
            return OPTIONAL
        return MARK if category.startswith("M") else super()._kind_of(character)


class _InEveryPlane(_WithMarks):
    """A word rule that keeps combining marks past U+FFFF too, as in Adlam, and ignores variation selectors."""

    name = "letters and marks of all planes"
    _last_mark = sys.maxunicode

    def _kind_of(self, character: str) -> int:
        name = unicodedata.name(character, "")
        if "VARIATION SELECTOR" in name:
            return OPTIONAL
        return ALONE if name.startswith("CJK UNIFIED") else super()._kind_of(character)


FIRST_RULE = WordRule.name  # of a file that names none
RULE = _InEveryPlane.name
WORD_RULES = {rule.name: rule for rule in (WordRule(), _WithMarks(), _InEveryPlane())}
