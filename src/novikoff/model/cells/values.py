"""Typed values as cells. Each type means what it would mean if saved as text."""

import json
import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError
from novikoff.linear.matrices import in_seconds
from novikoff.model.cells.batch import EMPTY, Batch, Texts
from novikoff.model.cells.gaps import text_in
from novikoff.model.cells.records import not_cells, plain_cell

if TYPE_CHECKING:
    import polars as pl

_PERIODS = {"Y": (1, "Y"), "A": (1, "Y"), "Q": (3, "M"), "M": (1, "M"), "W": (7, "D"), "D": (1, "D")}
_PERIODS |= {"h": (1, "h"), "min": (1, "m"), "s": (1, "s")}
_LAST_DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_TEXTS = frozenset((str, type(None)))
_NUMBERS = frozenset((int, float, type(None)))


def batch_of(
    columns: dict[str, Floats | Texts], rows: np.ndarray, origin: str, unit: str, is_a_frame: bool = False
) -> Batch:
    texts = {name: cells for name, cells in columns.items() if isinstance(cells, Texts)}
    names = tuple(name for name in columns if name not in texts)
    numbers = np.array([columns[name] for name in names], np.float64).reshape(len(names), len(rows))
    return Batch(np.ascontiguousarray(numbers.T), names, texts, rows, origin, unit=unit, is_a_frame=is_a_frame)


def of_values(values: list[Any], name: str, as_text: bool, decimal: str) -> Floats | Texts:
    kinds = set(map(type, values))
    if not as_text and kinds <= _NUMBERS:
        return _as_floats(values, name)
    if kinds <= _TEXTS:
        return Texts.of_list(values, decimal)
    cells = [plain_cell(value, name) for value in values]
    if not as_text and not any(isinstance(cell, str) for cell in cells):
        return _as_floats(cells, name)
    return Texts.of_list([text_in(cell, decimal) for cell in cells], decimal)


def _as_floats(values: list[Any], name: str) -> Floats:
    try:
        return np.array(values, np.float64)
    except OverflowError:
        raise InputError(f"Column {name!r} holds a number that is too large to hold.") from None


def of_pandas(series: Any, name: str, as_text: bool, decimal: str) -> Floats | Texts:
    kind = series.dtype.kind
    if kind == "m" or (kind in "iuf" and not as_text):
        numbers = in_seconds(series.to_numpy()) if kind == "m" else series.to_numpy(np.float64, na_value=np.nan)
        return Texts.of_numbers(numbers) if as_text else numbers
    try:
        codes, distinct = series.factorize()
    except TypeError:
        raise not_cells(name, "lists or other collections") from None
    cells = of_values(distinct.tolist(), name, as_text or not len(distinct), decimal)
    if isinstance(cells, Texts):
        return Texts(cells.values, np.append(cells.codes, np.int32(EMPTY))[codes], decimal)
    return np.append(cells, np.nan)[codes]


def of_polars(series: "pl.Series", as_text: bool, decimal: str) -> Floats | Texts:
    import polars as pl

    series = _without_extension(series)
    kind = series.dtype
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        raise not_cells(series.name, str(kind))
    if kind == pl.Duration:
        seconds = in_seconds(series.to_numpy())
        return Texts.of_numbers(seconds) if as_text else seconds
    if kind.is_numeric() and not as_text:
        return series.cast(pl.Float64).to_numpy()
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        series = _with_offsets(series, kind.time_zone)
    if kind == pl.Time:
        series = series.dt.to_string("%H:%M:%S%.f")
    series = series.cast(pl.String)
    decimal = "." if kind.is_numeric() else decimal
    if len(series) < 1000:
        return Texts.of_list(series.to_list(), decimal)
    distinct = series.unique(maintain_order=True).drop_nulls()
    codes = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(EMPTY)
    return Texts.of_codes(distinct.to_list(), codes.to_numpy(), decimal)


def _with_offsets(series: "pl.Series", zone: str) -> "pl.Series":
    """The times as text with their UTC offsets. A fixed offset is added here, as polars knows only named zones."""
    import polars as pl

    offset = re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone)
    if offset is None:
        return series.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
    assert isinstance(series.dtype, pl.Datetime)
    in_utc = series.to_physical().cast(pl.Datetime(series.dtype.time_unit))
    shift = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
    return (in_utc + (shift if offset[1] == "+" else -shift)).cast(pl.String) + zone


def _without_extension(series: "pl.Series") -> "pl.Series":
    """The series without its extension type. A pandas period, stored as an ordinal, becomes its start time."""
    import polars as pl

    kind: Any = series.dtype
    if not hasattr(kind, "ext_metadata"):
        return series
    stored = series.ext.storage()
    frequency = json.loads(kind.ext_metadata())["freq"] if kind.ext_name() == "pandas.period" else ""
    length, _, anchor = frequency.partition("-")
    if length not in _PERIODS:
        return stored
    count, unit = _PERIODS[length]
    first = _LAST_DAYS.index(anchor or "SUN") - 10 if length == "W" else 0  # the day on which week 0 began
    starts = (stored.fill_null(0).to_numpy() * count + first).astype(f"datetime64[{unit}]").astype("datetime64[ms]")
    return pl.Series(series.name, np.where(stored.is_null().to_numpy(), np.datetime64("NaT", "ms"), starts))
