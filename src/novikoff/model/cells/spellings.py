"""When two cells name the same label or category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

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
    """A spelling without case, spacing or a final full stop. Short codes such as Aa and AA keep their case."""
    gist = " ".join(unicodedata.normalize("NFKC", spelled).casefold().split()).removesuffix(".")
    return (spelled.removesuffix(".") or spelled) if is_a_short_code(gist) else gist


def is_a_short_code(cell: str) -> bool:
    return len(cell) <= 2 and cell.casefold() != "no"


def _as_a_set(spelled: str) -> str:
    """A label, with any tags in one order."""
    return "|".join(sorted(_gist(tag.strip()) for tag in tags_in(spelled)))


def tags_in(label: str) -> list[str]:
    """The tags of a label such as bug|ui. A label such as 2;1 is one, as the order of its numbers may matter."""
    tags = re.split("[|;,]", label)
    return tags if "|" in label or all(any(map(str.isalpha, tag)) for tag in tags) else [label]


def merge_variants(counts: Counter[str], are_labels: bool = False) -> dict[str, str]:
    """Merge spellings such as Yes and yes into the commoner one. Returns each merged spelling, and its target."""
    usual: dict[str, str] = {}
    merged = {}
    for name in sorted(counts, key=lambda name: (-counts[name], len(name), name.swapcase())):
        kept = usual.setdefault(_as_a_set(name) if are_labels else _gist(name), name)
        if kept != name:
            merged[name] = kept
            counts[kept] += counts.pop(name)
    return merged


class Vocabulary:
    """A lookup of cells among known names: by spelling, or failing that by gist or by value as a number."""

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
        number = self._by_spelling.get(spelled, self._by_likeness.get(_likeness(spelled), UNKNOWN))
        return self._by_other_form.get(_other_form(spelled), UNKNOWN) if number == UNKNOWN else number

    @property
    def has_fractions(self) -> bool:
        return any(is_number(name) and "." in name for name in self._by_spelling)

    @cached_property
    def _by_other_form(self) -> dict[str, int]:
        forms = Counter(map(_other_form, self._by_spelling))
        return {form: number for name, number in self._by_spelling.items() if forms[form := _other_form(name)] == 1}


def _other_form(spelled: str) -> str:
    """A second form to match by: True is 1, a fraction may have been in single precision, and tags are sorted."""
    if is_number(spelled) and "." in spelled and abs(float(spelled)) < 1e38:
        return str(np.float32(spelled))
    return {"True": "1", "False": "0"}.get(spelled) or _as_a_set(spelled)


def _likeness(spelled: str) -> str | Decimal:
    return Decimal(spelled) if is_number(spelled) else _gist(spelled)
