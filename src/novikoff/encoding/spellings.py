"""When two cells name the same label or category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from novikoff.errors import InputError
from novikoff.text import listing

_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?")
_PLAIN_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")


def spelling(value: Any, decimal: str = ".") -> str:
    """One spelling for each label or category: 1, 1.0 and +1 are the same."""
    text = unicodedata.normalize("NFC", str(value).strip())
    if date := _MIDNIGHT.fullmatch(text):  # as a spreadsheet or a frame writes a plain date
        return date[1]
    written = text.replace(decimal, ".").replace("−", "-")
    if not _PLAIN_NUMBER.fullmatch(written) or len(written) > 100:
        return text
    exact = Decimal(written)
    return str(int(exact)) if exact == exact.to_integral_value() else repr(float(exact))


def class_called(name: Any, classes: np.ndarray) -> Any:
    if (number := Vocabulary(classes.tolist()).number(spelling(name))) < 0:
        raise InputError(f"There is no class {name!r}. The classes are {listing(classes, 20)}.")
    return classes.tolist()[number]


def is_number(spelled: str) -> bool:
    return _PLAIN_NUMBER.fullmatch(spelled) is not None


def _gist(spelled: str) -> str:
    """Without case, spacing or a final full stop. Short codes such as Aa and AA may differ in just that."""
    gist = " ".join(unicodedata.normalize("NFKC", spelled).casefold().split()).removesuffix(".")
    return gist if len(gist) > 2 or gist == "no" else spelled


def merge_variants(counts: Counter[str]) -> dict[str, str]:
    """Count Yes and yes as the commoner of them. Returns each spelling that was merged, and into what."""
    usual: dict[str, str] = {}
    ranked = sorted(counts, key=lambda name: (-counts[name], len(name), name.swapcase()))
    merged = {name: kept for name in ranked if (kept := usual.setdefault(_gist(name), name)) != name}
    for name, kept in merged.items():
        counts[kept] += counts.pop(name)
    return merged


class Vocabulary:
    def __init__(self, names: Iterable[Any]) -> None:
        self._numbers = {spelling(name): number for number, name in enumerate(names)}
        self._by_gist = {_gist(name): number for name, number in self._numbers.items()}

    def number(self, spelled: str) -> int:
        return self._numbers[spelled] if spelled in self._numbers else self._by_gist.get(_gist(spelled), -1)

    def codes(self, cells: pl.Series, decimal: str) -> np.ndarray:
        """Each cell's number: -1 if it is unknown and -2 if it is missing."""
        cells = cells.cast(pl.String)
        distinct = cells.unique().drop_nulls()
        codes = np.array([*(self.number(spelling(value, decimal)) for value in distinct), -2], np.int32)
        return codes[cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()]
