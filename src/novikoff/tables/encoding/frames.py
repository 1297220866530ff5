"""pandas and polars frames as batches of cells. Each type means what it would mean if saved as text."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.base.arrays import Floats, Matrix
from novikoff.base.errors import InputError, Message
from novikoff.linear.samples import as_matrix, in_seconds
from novikoff.tables.encoding import roles
from novikoff.tables.encoding.cells import EMPTY, Batch, Texts, distinct_names
from novikoff.tables.encoding.census import Census
from novikoff.tables.encoding.columns import Category, Column, Events, Number
from novikoff.tables.encoding.encoding import Encoding
from novikoff.tables.encoding.gaps import is_missing

if TYPE_CHECKING:
    import polars as pl

_ORIGIN = "The frame"
_FEW_ROWS = 64  # which are quicker to take as Python's own values than a column at a time
_PERIODS = {"Y": (1, "Y"), "A": (1, "Y"), "Q": (3, "M"), "M": (1, "M"), "D": (1, "D"), "h": (1, "h"), "min": (1, "m")}


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "dtypes")


def _is_polars(frame: Any) -> bool:
    return type(frame).__module__.startswith("polars")


def holds_only_numbers(frame: Any) -> bool:
    if _is_polars(frame):
        return all(kind.is_numeric() or kind.to_python() is bool for kind in frame.dtypes)
    return all(kind.kind in "biuf" for kind in frame.dtypes.tolist())


def columns_of(frame: Any) -> Any:
    """Those of a frame of numbers as arrays, with no copy where it needs none."""
    if _is_polars(frame):
        return [series.to_numpy() for series in frame.get_columns()]
    is_one_array = getattr(frame.iloc[:, 0].to_numpy().base, "size", 0) >= frame.size
    return np.asarray(frame).T if is_one_array else [series.to_numpy() for _, series in frame.items()]


def learn_frame(frame: Any) -> tuple[Encoding, Batch, list[Message]]:
    """The encoding of a raw frame, its cells, and notes on what was decided."""
    names = _names(frame)
    if not len(frame) or not names:
        raise InputError(f"X must have at least one row and one column, not the shape {frame.shape}.")
    forced: dict[str, type[Column]] = {
        name: Category
        for name, kind in zip(names, frame.dtypes, strict=True)
        if str(kind).lower().startswith(("categ", "enum"))
    }
    batch = _batch(frame, dict(zip(names, range(len(names)), strict=True)), forced)
    blank = Encoding(names, _has_names(frame), None)
    census = Census(names, None, [batch], blank.marks, exact_text=False)
    choices = roles.ColumnChoices(forced | dict.fromkeys(batch.number_names, Number))
    columns, notes = roles.choose_columns(census, roles.kinds_of(census, choices), choices, {}, lambda: [batch])
    return replace(blank, columns=columns), batch, notes


def encode_frame(encoding: Encoding, frame: Any, events: Events | None = None) -> Matrix:
    if encoding.first_index is not None:
        return as_matrix(frame)
    names = _names(frame)
    place_of = {name: place for place, name in enumerate(names)}
    sources = encoding.locate(names, _has_names(frame), _ORIGIN)
    places = {name: place_of[source] for name, source in sources.items() if name != encoding.label}
    return as_matrix(encoding.encode(_batch(frame, places, encoding.text_columns), events))


def _column_labels(frame: Any) -> list[Any]:
    return frame.columns if _is_polars(frame) else frame.columns.tolist()


def _names(frame: Any) -> list[str]:
    return distinct_names([str(name) for name in _column_labels(frame)])


def _has_names(frame: Any) -> bool:
    return all(isinstance(name, str) for name in _column_labels(frame))


def _batch(frame: Any, places: dict[str, int], as_text: Iterable[str]) -> Batch:
    as_text = set(as_text)
    if _is_polars(frame):
        series = frame.get_columns()
        columns = {name: of_polars(series[place], name in as_text) for name, place in places.items()}
    elif len(frame) <= _FEW_ROWS and not holds_only_numbers(frame):
        cells = frame.to_numpy(object).T.tolist()
        columns = {name: _of_values(cells[place], name, name in as_text) for name, place in places.items()}
    else:
        columns = {name: _of_pandas(frame.iloc[:, place], name, name in as_text) for name, place in places.items()}
    return batch_of(columns, np.arange(len(frame)), _ORIGIN)


def batch_of(columns: dict[str, Floats | Texts], rows: np.ndarray, origin: str) -> Batch:
    texts = {name: cells for name, cells in columns.items() if isinstance(cells, Texts)}
    names = tuple(name for name in columns if name not in texts)
    numbers = np.array([columns[name] for name in names], np.float64).reshape(len(names), len(rows))
    return Batch(np.ascontiguousarray(numbers.T), names, texts, rows, origin, unit="row")


def _of_pandas(series: Any, name: str, as_text: bool) -> Floats | Texts:
    kind = series.dtype.kind
    if kind == "m" or (kind in "iuf" and not as_text):
        numbers = in_seconds(series.to_numpy()) if kind == "m" else series.to_numpy(np.float64, na_value=np.nan)
        return Texts.of_numbers(numbers) if as_text else numbers
    try:
        codes, distinct = series.factorize()
    except TypeError:
        raise _not_cells(name, "lists or other collections") from None
    cells = _of_values(distinct.tolist(), name, as_text or not len(distinct))
    if isinstance(cells, Texts):
        return Texts(cells.values, np.append(cells.codes, np.int32(EMPTY))[codes])
    return np.append(cells, np.nan)[codes]


def _of_values(values: list[Any], name: str, as_text: bool) -> Floats | Texts:
    kinds = set(map(type, values))
    if kinds == {str}:
        return Texts.of_list(values)
    if kinds <= {int, float} and not as_text:
        return np.array(values, np.float64)
    cells = [_plain(value, name) for value in values]
    if not as_text and not any(isinstance(cell, str) for cell in cells):
        return np.array(cells, np.float64)
    return Texts.of_list([None if cell is None else str(cell) for cell in cells])


def _plain(value: Any, name: str) -> str | float | None:
    if isinstance(value, list | tuple | set | dict | bytes | np.ndarray | complex):
        raise _not_cells(name, type(value).__name__)
    if is_missing(value):
        return None
    if isinstance(value, timedelta):
        return value / timedelta(seconds=1)
    if hasattr(value, "to_timestamp"):  # a period counts as its start
        return str(value.to_timestamp())
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    return value if is_number else str(value)


def of_polars(series: "pl.Series", as_text: bool) -> Floats | Texts:
    import polars as pl

    series = _without_extension(series)
    kind = series.dtype
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        raise _not_cells(series.name, str(kind))
    if kind == pl.Duration:
        seconds = in_seconds(series.to_numpy())
        return Texts.of_numbers(seconds) if as_text else seconds
    if kind.is_numeric() and not as_text:
        return series.cast(pl.Float64).to_numpy()
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        series = _on_its_own_clock(series, kind.time_zone)
    if kind == pl.Time:
        series = series.dt.to_string("%H:%M:%S%.f")
    return Texts.of_series(series.cast(pl.String))


def _on_its_own_clock(series: "pl.Series", zone: str) -> "pl.Series":
    import polars as pl

    offset = re.fullmatch(r"([+-])(\d\d):?(\d\d)", zone)
    if offset is None:
        return series.dt.replace_time_zone(None)
    assert isinstance(series.dtype, pl.Datetime)
    in_utc = series.to_physical().cast(pl.Datetime(series.dtype.time_unit))
    shift = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
    return in_utc + (shift if offset[1] == "+" else -shift)


def _without_extension(series: "pl.Series") -> "pl.Series":
    """pandas stores a period as its number, with its length beside."""
    import polars as pl

    kind: Any = series.dtype
    if not hasattr(kind, "ext_metadata"):
        return series
    stored = series.ext.storage()
    length = json.loads(kind.ext_metadata())["freq"].partition("-")[0] if kind.ext_name() == "pandas.period" else ""
    if length not in _PERIODS:
        return stored
    count, unit = _PERIODS[length]
    starts = (stored.fill_null(0).to_numpy() * count).astype(f"datetime64[{unit}]").astype("datetime64[ms]")
    return pl.Series(series.name, np.where(stored.is_null().to_numpy(), np.datetime64("NaT", "ms"), starts))


def _not_cells(name: str, what: str) -> InputError:
    return InputError(f"Column {name!r} holds {what}, not numbers or text. Leave it out.")
