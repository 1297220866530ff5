"""The one way in for Python's tables: frames of any library that narwhals knows, records, and lists of texts."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, is_sparse
from novikoff.base.errors import InputError
from novikoff.model.cells import records
from novikoff.model.cells.batch import Batch, Texts, distinct_names, tidy_name
from novikoff.model.cells.gaps import is_missing
from novikoff.model.cells.matching import name_key
from novikoff.model.cells.values import batch_of, of_pandas, of_polars, of_values
from novikoff.model.columns.encoding import Encoding

ORIGIN = "The frame"
_FEW_ROWS = 64  # which are quicker to take as Python's own values than a column at a time


class Frame:
    names: list[str]
    has_names: bool
    rows: int
    categories: Collection[str] = ()  # the columns that it declares so
    unknown_keys: Sequence[str] = ()

    def holds_only_numbers(self) -> bool:
        return False

    def as_array(self) -> Any:
        """The frame as one array, if it holds only numbers. Gaps are NaN."""
        raise NotImplementedError

    def as_columns(self) -> Any:
        """A frame of numbers as one array for each column, copied only where it must be."""
        raise NotImplementedError

    def cells(self, places: dict[str, int], as_text: Collection[str], decimal: str) -> dict[str, Floats | Texts]:
        raise NotImplementedError

    def batch(self, places: dict[str, int], as_text: Collection[str], decimal: str) -> Batch:
        """The columns at these places, under these names."""
        return batch_of(self.cells(places, as_text, decimal), np.arange(self.rows), ORIGIN, "row", is_a_frame=True)

    def batch_for(self, encoding: Encoding) -> Batch:
        """The columns that the encoding reads, under its names for them."""
        place_of = {name: place for place, name in enumerate(self.names)}
        sources = encoding.locate(self.names, self.has_names, ORIGIN)
        places = {name: place_of[source] for name, source in sources.items() if name != encoding.label}
        batch = self.batch(places, encoding.text_columns, encoding.decimal)
        batch.unknown_keys = self.unknown_keys
        return batch.with_gaps_for(encoding.missing, encoding.decimal)


def frame_of(X: Any, known: Encoding | None = None) -> Frame | None:
    """X as a `Frame`, or None if it names no columns, as in an array. `known` is what a model knows of them."""
    if is_sparse(X) or (isinstance(X, np.ndarray) and X.ndim != 1):
        return None
    if isinstance(X, Mapping):
        raise InputError("X is one dict. For one record, pass a list that holds it.")
    if isinstance(X, list | tuple) or getattr(X, "ndim", 1 if hasattr(X, "to_frame") else 0) == 1:
        return _frame_of_items(X, known)
    import narwhals

    if narwhals.dependencies.is_pandas_like_dataframe(X):  # narwhals takes only names that are distinct
        return _Pandas(X)
    frame = narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        return None
    return _Pandas(frame.to_native()) if frame.implementation.is_pandas_like() else _Polars(frame.to_polars())


def _frame_of_items(X: Any, known: Encoding | None) -> Frame | None:
    first = list(islice(X, 20))
    if first and isinstance(first[0], dict | Mapping):
        return _Records(X, known)
    starts_with_gaps = all(item is None or (isinstance(item, float) and item != item) for item in first)
    if not any(isinstance(item, str) for item in (X if starts_with_gaps else first)):
        return None
    name = known.columns[0].name if known and known.columns else str(getattr(X, "name", None) or "text")
    return _Records([{name: _as_text(item)} for item in X], None)


def _as_text(item: Any) -> str | None:
    if isinstance(item, str):
        return item
    return None if np.ndim(item) or is_missing(item) else str(item)


class _Records(Frame):
    has_names = True

    def __init__(self, given: Any, known: Encoding | None) -> None:
        self._records = []
        for number, record in enumerate(given):
            try:
                self._records.append(records.flattened(record))
            except InputError as error:
                raise InputError(f"X[{number}]: {error}") from None
        self.rows = len(self._records)
        self._keys = records.keys_of(self._records)
        self.names = list(dict.fromkeys(map(tidy_name, self._keys)))
        if known is None or not known.has_header:
            return
        known_keys = set(map(name_key, known.names))
        self.unknown_keys = [name for name in self.names if name_key(name) not in known_keys]
        self.names = [column.name for column in known.columns]
        if self.unknown_keys and (
            misfit := records.first_misfit(self._records, self.names, known.names, known.complete)
        ):
            raise InputError("X[{}] {}".format(*misfit))

    def cells(self, places: dict[str, int], as_text: Collection[str], decimal: str) -> dict[str, Floats | Texts]:
        values = records.values_of(self._records, [self.names[place] for place in places.values()], self._keys)
        return {
            name: of_values(values[self.names[place]], name, name in as_text, decimal) for name, place in places.items()
        }


class _Pandas(Frame):
    def __init__(self, frame: Any) -> None:
        labels = frame.columns.tolist()
        are_places = all(type(label) is int for label in labels) and sorted(labels) == list(range(len(labels)))
        self._frame = frame[sorted(labels)] if are_places and labels != sorted(labels) else frame
        self.has_names = not are_places
        labels = sorted(labels) if are_places else labels
        self.names = distinct_names(
            [".".join(map(str, label)) if type(label) is tuple else str(label) for label in labels]
        )
        self.rows = len(frame)

    @property
    def categories(self) -> list[str]:  # type: ignore[override]
        return [name for name, kind in zip(self.names, self._frame.dtypes, strict=True) if kind.name == "category"]

    def holds_only_numbers(self) -> bool:
        return all(kind.kind in "biuf" for kind in self._frame.dtypes.tolist())

    def as_array(self) -> Any:
        kinds = self._frame.dtypes.tolist()
        if all(isinstance(kind, np.dtype) for kind in kinds):
            return self._frame.to_numpy(np.result_type(np.float32, *set(kinds)))
        if all(hasattr(kind, "fill_value") and kind.fill_value == 0 for kind in kinds):
            return self._frame.sparse.to_coo()
        return self._frame.to_numpy(np.float64, na_value=np.nan)

    def as_columns(self) -> Any:
        frame = self._frame
        is_one_array = getattr(frame.iloc[:, 0].to_numpy().base, "size", 0) >= frame.size
        return np.asarray(frame).T if is_one_array else [series.to_numpy() for _, series in frame.items()]

    def cells(self, places: dict[str, int], as_text: Collection[str], decimal: str) -> dict[str, Floats | Texts]:
        if self.rows <= _FEW_ROWS:
            values = self._frame.to_numpy(object).T.tolist()
            return {name: of_values(values[place], name, name in as_text, decimal) for name, place in places.items()}
        return {
            name: of_pandas(self._frame.iloc[:, place], name, name in as_text, decimal)
            for name, place in places.items()
        }


class _Polars(Frame):
    has_names = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = distinct_names(frame.columns)
        self.rows = len(frame)

    @property
    def categories(self) -> list[str]:  # type: ignore[override]
        kinds = zip(self.names, self._frame.dtypes, strict=True)
        return [name for name, kind in kinds if str(kind).startswith(("Categorical", "Enum"))]

    def holds_only_numbers(self) -> bool:
        return all(kind.is_numeric() or kind.to_python() is bool for kind in self._frame.dtypes)

    def as_array(self) -> Any:
        array = self._frame.to_numpy()
        return array.astype(np.float64) if array.dtype == object else array

    def as_columns(self) -> Any:
        return [series.to_numpy() for series in self._frame.get_columns()]

    def cells(self, places: dict[str, int], as_text: Collection[str], decimal: str) -> dict[str, Floats | Texts]:
        series = self._frame.get_columns()
        return {name: of_polars(series[place], name in as_text, decimal) for name, place in places.items()}
