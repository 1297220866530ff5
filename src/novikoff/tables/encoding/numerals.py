"""Numbers as people write them, such as 1,234.5, −3, (3), $4 or 12%. A duration counts in seconds."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from novikoff.base.arrays import Floats

if TYPE_CHECKING:
    import polars as pl

_PLAIN = re.compile(r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))", re.ASCII)
_DRESSED = re.compile(r"[\W_]*[0-9][\W_0-9]*(?:(?:[eE]|days?)[\W_0-9]*)?")
_IN_BRACKETS = re.compile(r"\((.*)\)")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s?|\s?[$€£¥]$")
_PERCENT = re.compile(r"\s?%$")
_THOUSANDS = {".": r"[,'’\s]", ",": r"[.'’\s]"}
# As Excel, pandas and Python write one: 26:30, 0 days 02:30:00.5 or 1 day, 2:30:00.
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?)?(?:([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?", re.ASCII)


def numbers_in(cells: Sequence[str], decimal: str = ".") -> Floats:
    """NaN for any other text."""
    return np.array([number_in(cell, decimal) for cell in cells], np.float64)


def numbers_in_series(cells: "pl.Series", decimal: str = ".") -> Floats:
    import polars as pl

    plain = cells if decimal == "." else cells.str.replace(".", "_", literal=True).str.replace(",", ".")
    numbers = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    others = np.flatnonzero(np.isnan(numbers))
    numbers[others] = numbers_in(cells.gather(others).fill_null("").to_list(), decimal)
    return numbers


def number_in(cell: str, decimal: str = ".") -> float:
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    if len(cell) > 400 or not _DRESSED.fullmatch(cell):
        return math.nan
    cell = cell.strip()
    bare = _undressed(cell, decimal)
    return float(bare) if _PLAIN.fullmatch(bare) else _seconds(cell)


def _undressed(cell: str, decimal: str) -> str:
    if negative := _IN_BRACKETS.fullmatch(cell):
        cell = f"-{negative[1]}"
    bare = _CURRENCY.sub(lambda found: found[1] or "", cell.replace("−", "-"), count=1)
    thousands = _THOUSANDS[decimal]
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?\s?%?", bare):
        bare = re.sub(thousands, "", bare)
    bare = _PERCENT.sub("e-2", bare)
    return bare if decimal == "." else bare.replace(".", "_").replace(",", ".")


def _seconds(cell: str) -> float:
    found = _DURATION.fullmatch(cell)
    if found is None:
        return math.nan
    days, sign, hours, minutes, seconds = found.groups("0")
    clock = 3600 * float(hours) + 60 * float(minutes) + float(seconds)
    return 86_400 * float(days) + (-clock if sign == "-" else clock)
