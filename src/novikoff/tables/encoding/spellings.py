"""When two cells name the same label or category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from novikoff.base.arrays import Labels
from novikoff.base.errors import InputError
from novikoff.base.text import listing

UNKNOWN = -1
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.0+)?")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
_LEADING_ZERO = re.compile(r"[+-]?0[0-9]")


def spelling(value: Any, decimal: str = ".") -> str:
    """One spelling for each label or category. 1, 1.0 and +1 are the same, but 01 is a code, and 1.10 is not 1.1."""
    text = unicodedata.normalize("NFC", str(value).strip())
    if text in ("TRUE", "true", "FALSE", "false"):
        return text.capitalize()
    if moment := _MOMENT.fullmatch(text):  # a spreadsheet or a frame writes a plain date as its midnight
        return moment[1] if moment[2] == "00:00:00" else f"{moment[1]} {moment[2]}"
    written = text.replace(decimal, ".").replace("−", "-")
    if not is_number(written) or _LEADING_ZERO.match(written):
        return text
    exact = Decimal(written)
    return str(int(exact)) if exact == exact.to_integral_value() else written


def is_number(spelled: str) -> bool:
    return len(spelled) <= 100 and _NUMBER.fullmatch(spelled) is not None


def class_called(name: Any, classes: Labels) -> Any:
    number = Vocabulary(classes.tolist()).number(str(name))
    if number == UNKNOWN:
        raise InputError(f"There is no class {name!r}. The classes are {listing(classes, 20)}.")
    return classes.tolist()[number]


def _gist(spelled: str) -> str:
    """Without case, spacing or a final full stop. Short codes such as Aa and AA may differ in just that."""
    gist = " ".join(unicodedata.normalize("NFKC", spelled).casefold().split()).removesuffix(".")
    return gist if len(gist) > 2 or gist == "no" else spelled


def merge_variants(counts: Counter[str]) -> dict[str, str]:
    """Count Yes and yes as the commoner of them. Returns each spelling that was merged, and into what."""
    usual: dict[str, str] = {}
    merged = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name.swapcase())):
        kept = usual.setdefault(_gist(name), name)
        if kept != name:
            merged[name] = kept
            counts[kept] += counts.pop(name)
    return merged


class Vocabulary:
    """Finds a cell among known names: by its spelling, or failing that by its gist or its value as a number."""

    def __init__(self, names: Iterable[Any]) -> None:
        self._by_spelling = {spelling(name): number for number, name in enumerate(names)}
        self._by_likeness: dict[str | Decimal, int] = {}
        for name, number in self._by_spelling.items():
            likeness = _likeness(name)
            is_shared = likeness in self._by_likeness and is_number(name)
            self._by_likeness[likeness] = UNKNOWN if is_shared else number

    def number(self, cell: str, decimal: str = ".") -> int:
        if cell in self._by_spelling:
            return self._by_spelling[cell]
        spelled = spelling(cell, decimal)
        return self._by_spelling.get(spelled, self._by_likeness.get(_likeness(spelled), UNKNOWN))


def _likeness(spelled: str) -> str | Decimal:
    return Decimal(spelled) if is_number(spelled) else _gist(spelled)
