"""The built-in features. A view is one way to look at a word, and a template looks at a few words around a token.

A saved tagger lists its templates, and names its views. So a view never changes its meaning.
"""

import re
import unicodedata
from collections.abc import Callable

Template = tuple[tuple[str, int], ...]  # (view, offset from the token) pairs

FOR_WORDS = (
    "",
    "word[0]",
    "lower[0]", "lower[-1]", "lower[1]", "lower[-2]", "lower[2]",
    "lower[-1] lower[0]", "lower[0] lower[1]",
    "shape[0]", "shape[-1]", "shape[1]", "shape[-1] shape[0] shape[1]",
    "suffix1[0]", "suffix2[0]", "suffix3[0]", "suffix4[0]", "suffix5[0]",
    "prefix1[0]", "prefix2[0]", "prefix3[0]", "prefix4[0]",
    "suffix3[-1]", "suffix3[1]", "suffix2[1]",
)  # fmt: skip
FOR_EACH_EXTRA_COLUMN = (
    "c[0]", "c[-1]", "c[1]", "c[-2]", "c[2]",
    "c[-2] c[-1]", "c[-1] c[0]", "c[0] c[1]", "c[1] c[2]",
    "c[-2] c[-1] c[0]", "c[-1] c[0] c[1]", "c[0] c[1] c[2]",
    "c[0] lower[0]", "c[-1] lower[0]", "c[1] lower[0]", "c[0] lower[-1]", "c[0] lower[1]",
)  # fmt: skip
FOR_CHARACTERS = (
    "",
    "lower[0]", "lower[-1]", "lower[1]", "lower[-2]", "lower[2]",
    "lower[-2] lower[-1]", "lower[-1] lower[0]", "lower[0] lower[1]", "lower[1] lower[2]", "lower[-1] lower[1]",
    "lower[-1] lower[0] lower[1]",
    "shape[0]", "shape[-1] shape[0]", "shape[0] shape[1]", "shape[-1] shape[0] shape[1]",
)  # fmt: skip

_PART = re.compile(r"(\w+)\[(-?\d)\]")
_RUN = re.compile(r"(.)(?=\1)")
_END = "\n"


def for_columns(count: int) -> list[str]:
    """The templates for tokens with this many columns, of which the first is the word."""
    extras = [own.replace("c[", f"column{number}[") for number in range(2, count + 1) for own in FOR_EACH_EXTRA_COLUMN]
    return [*FOR_WORDS, *extras]


def parsed(template: str) -> Template:
    return tuple((view, int(offset)) for view, offset in _PART.findall(template))


class _Shapes(dict[int, str]):
    """A table with which `str.translate` gives word shapes.

    X for a capital, x for a small letter and 9 for a digit. A letter with no case is known by its script.
    """

    def __missing__(self, number: int) -> str:
        character = chr(number)
        category = unicodedata.category(character)
        shapes = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "9", "Mn": "", "Mc": "", "So": "☺"}
        self[number] = shapes.get(category, character)
        if category in ("Lo", "Lm"):
            self[number] = unicodedata.name(character, "?")[0].lower()
        return self[number]


_SHAPES = _Shapes()


def _shapes(words: list[str]) -> list[str]:
    """The shape of each word, with repeats collapsed: London is Xx, and 3.14 is 9.9."""
    joined = _END.join(words)
    if joined.count(_END) >= len(words):
        joined = _END.join(word.replace(_END, " ") for word in words)
    long_shapes = joined.translate(_SHAPES).split(_END)
    shape_of = {shape: _RUN.sub("", shape) for shape in set(long_shapes)}
    return [*map(shape_of.__getitem__, long_shapes)]


def _suffixes(size: int) -> "View":
    return lambda words, lower: [word[-size:] for word in lower]


def _prefixes(size: int) -> "View":
    return lambda words, lower: [word[:size] for word in lower]


View = Callable[[list[str], list[str]], list[str]]  # of some words, which are also given in lower case
VIEWS: dict[str, View] = {
    "word": lambda words, lower: words,
    "lower": lambda words, lower: lower,
    "shape": lambda words, lower: _shapes(words),
    **{f"suffix{size}": _suffixes(size) for size in range(1, 6)},
    **{f"prefix{size}": _prefixes(size) for size in range(1, 5)},
}
