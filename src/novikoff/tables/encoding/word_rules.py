"""How a text is cut into words. A model names its rule, so that a better one never changes its scores."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from novikoff.base.saved import SavedParts

# Chinese and Japanese put no spaces between words, so each character counts as one. So does each symbol.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+|[^\s_]")
_VOWEL_POINTS = range(10, 37)  # the combining classes of the marks that Arabic and Hebrew may leave out
_TATWEEL = "\u0640"  # it only stretches a word
_DOT_ABOVE = "\u0307"


def _by_letters(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def _by_letters_and_marks(text: str) -> list[str]:
    """A vowel sign belongs to its word. Case, and what may be written or left out, make no difference."""
    if text.isascii():
        return _WORD.findall(text.lower())
    optional, word = _patterns()
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = folded.replace(f"i{_DOT_ABOVE}", "i").replace("\u0131", "i")  # Turkish has two, which I cannot tell apart
    return word.findall(optional.sub("", folded))


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Of the basic plane alone, for which a set of characters is one quick table."""
    marks = ""
    optional = _TATWEEL
    for character in map(chr, range(0x80, 0x10000)):
        category = unicodedata.category(character)
        if category[0] == "M":
            marks += character
        if category == "Cf" or (category == "Mn" and unicodedata.combining(character) in _VOWEL_POINTS):
            optional += character
    optional = optional.replace("\u200b", "")  # which parts words
    return re.compile(f"[{optional}]"), re.compile(rf"{_LETTER}+(?:[{marks}]+{_LETTER}*)*|[^\s_\u200b]")


FIRST_RULE = "letters"  # of a file that names none
RULE = "letters and marks"
WORD_RULES: dict[str, Callable[[str], list[str]]] = {FIRST_RULE: _by_letters, RULE: _by_letters_and_marks}


def rule_in(saved: SavedParts) -> str:
    rule = saved.text("word_rule") if saved.has("word_rule") else FIRST_RULE
    if rule not in WORD_RULES:
        raise ValueError("its word rule is not known")
    return rule
