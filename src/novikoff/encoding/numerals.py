"""Numbers as people write them, such as 1,234.5, −3, (3), $4 or 12%. A duration counts in seconds."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from novikoff.arrays import Floats

if TYPE_CHECKING:
    import polars as pl

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_WORDY = re.compile(r"[^\W\d]{5}|^\D*$")  # no number is
# As Excel, pandas and Python write one: 26:30, 0 days 02:30:00.5 or 1 day, 2:30:00.
_DURATION = r"^(?:(-?\d+) days?,? ?)?(?:([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?$"
_SHORT_LIST = 1000


def numbers_in(cells: Sequence[str], decimal: str = ".") -> Floats:
    """NaN for any other text."""
    if len(cells) < _SHORT_LIST and decimal == ".":  # most such lists need no import of polars
        if all(map(_PLAIN.fullmatch, cells)):
            return np.array(cells, np.float64)
        if all(_WORDY.search(cell) and "inf" not in cell.lower() for cell in cells):
            return np.full(len(cells), np.nan)
    import polars as pl

    return numbers_in_series(pl.Series(cells, dtype=pl.String), decimal)


def numbers_in_series(cells: "pl.Series", decimal: str = ".") -> Floats:
    import polars as pl

    numbers = np.full(len(cells), np.nan)
    if decimal == ".":
        numbers = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    others = np.flatnonzero(np.isnan(numbers))
    if len(others):
        rest = cells.gather(others)
        may_be = rest.str.contains(r"^[^\p{L}]*\d[^\p{L}]*(?:(?:[eE]|days?)[^\p{L}]*)?$").fill_null(False)
        if may_be.any():
            numbers[others[may_be.to_numpy()]] = _dressed_numbers(rest.filter(may_be), decimal)
    return numbers


def _dressed_numbers(cells: "pl.Series", decimal: str) -> Floats:
    import polars as pl

    cells = cells.str.strip_chars()
    thousands = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    bare = cells.str.replace(r"^\((.*)\)$", "-${1}").str.replace_all("−", "-")
    bare = bare.str.replace(r"^([+-]?)[$€£¥]\s?|\s?[$€£¥]$", "${1}")
    is_grouped = bare.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?\s?%?$")
    bare = bare.str.replace_all(thousands, "").zip_with(is_grouped, bare).str.replace(r"\s?%$", "e-2")
    if decimal == ",":
        bare = bare.str.replace(".", "_", literal=True).str.replace(",", ".")
    numbers = bare.cast(pl.Float64, strict=False).to_numpy()
    if cells.str.contains(":|day").any():
        return np.where(np.isnan(numbers), _seconds(cells), numbers)
    return numbers


def _seconds(cells: "pl.Series") -> Floats:
    import polars as pl

    parts = cells.str.extract_groups(_DURATION).struct.unnest()
    days, _, hours, minutes, seconds = (part.cast(pl.Float64, strict=False).fill_null(0).to_numpy() for part in parts)
    sign = np.where(parts.to_series(1).eq_missing("-").to_numpy(), -1, 1)
    total = 86_400 * days + sign * (3600 * hours + 60 * minutes + seconds)
    return np.where(cells.str.contains(_DURATION).to_numpy(), total, np.nan)
