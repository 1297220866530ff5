"""How a file's columns become features. A model keeps this, so that it reads later files the same way."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff import text
from novikoff.arrays import Matrix
from novikoff.data import as_matrix
from novikoff.encoding.gaps import missing_marks
from novikoff.errors import InputError

if TYPE_CHECKING:  # loading a model must not cost the import of polars
    from novikoff.encoding.cells import Batch


@dataclass(frozen=True)
class Column:
    name: str
    fill: Any = None  # for a missing value: the training rows' mean, or their commonest category
    categories: list[str] | None = None  # each becomes a feature of 0 or 1


@dataclass(frozen=True)
class Encoding:
    names: list[str]  # all columns of the training file, in order
    has_header: bool
    label: str | None
    columns: list[Column] = field(default_factory=list)
    first_index: int | None = None  # for LIBSVM: the first feature's index, and how many there are
    index_count: int = 0
    missing: list[str] = field(default_factory=list)
    exact_text: bool = False

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(1 if column.categories is None else len(column.categories) for column in self.columns)])

    @property
    def width(self) -> int:
        return self.index_count if self.first_index is not None else int(self._starts[-1])

    @property
    def text_columns(self) -> set[str]:
        return {column.name for column in self.columns if column.categories is not None}

    def feature_names(self) -> list[str]:
        if self.first_index is not None:
            return [f"feature {self.first_index + index}" for index in range(self.index_count)]
        return [
            name
            for column in self.columns
            for name in (
                [column.name] if column.categories is None else [f"{column.name}={c}" for c in column.categories]
            )
        ]

    def encode(self, batch: "Batch", events: Counter[str] | None = None) -> Matrix:
        """`events` counts the values that were filled in and those that the model has no weight for."""
        events = Counter() if events is None else events
        if self.first_index is not None:
            matrix = batch.matrix[:, self.first_index : self.first_index + self.index_count]
            events["unseen new indices"] += batch.matrix.nnz - matrix.nnz
            return matrix
        numeric = [place for place, column in enumerate(self.columns) if column.categories is None]
        numbers = self._numbers(batch, [self.columns[place] for place in numeric], events)
        if len(numeric) == len(self.columns):
            return numbers

        # Each column sets one feature in each row.
        values = np.ones((len(numbers), len(self.columns)))
        features = np.tile(self._starts[:-1].astype(np.int32), (len(numbers), 1))
        values[:, numeric] = numbers
        for place, column in enumerate(self.columns):
            if column.categories is not None:
                known = self._vocabularies[place]
                codes = known.codes(batch.frame[column.name], batch.decimal)
                events.update({"filled": int((codes == -2).sum()), f"unseen {column.name}": int((codes == -1).sum())})
                features[:, place] += np.where(codes == -2, known.number(column.fill), np.maximum(codes, 0))
                values[:, place] = codes != -1
        if self.width > max(64, 4 * len(self.columns)):
            from scipy.sparse import csr_array

            starts = np.arange(len(values) + 1) * len(self.columns)
            return csr_array((values.ravel(), features.ravel(), starts), shape=(len(values), self.width))
        X = np.zeros((len(values), self.width))
        np.put_along_axis(X, features, values, axis=1)
        return X

    @cached_property
    def _vocabularies(self) -> list[Any]:
        from novikoff.encoding.spellings import Vocabulary

        return [Vocabulary(column.categories or ()) for column in self.columns]

    def _numbers(self, batch: "Batch", columns: list[Column], events: Counter[str]) -> np.ndarray:
        values = batch.numbers([column.name for column in columns])
        if not np.isnan(values).any():
            return values
        for place in np.flatnonzero(np.isnan(values).any(axis=0)):
            column, gaps = columns[place], np.isnan(values[:, place])
            cells = batch.frame[column.name]
            if not cells.dtype.is_float() and (words := gaps & cells.is_not_null().to_numpy()).any():
                raise not_a_number(batch.place(words.argmax(), column.name), cells[int(words.argmax())])
            if column.fill is None:
                raise InputError(
                    f"{batch.place(gaps.argmax(), column.name)}: the value is missing, "
                    "and this model has none to fill in."
                )
            values[gaps, place] = column.fill
            events["filled"] += int(gaps.sum())
        return values

    def encode_frame(self, frame: Any) -> Matrix:
        """The features of a pandas or polars frame of raw columns."""
        import polars as pl

        from novikoff.encoding.cells import Batch, tidy_frame

        if self.first_index is not None:
            return as_matrix(frame)
        given = {" ".join(str(name).split()): name for name in frame.columns}
        sources = self.locate(
            list(given), self.has_header and all(isinstance(name, str) for name in frame.columns), "The frame"
        )
        columns = []
        for column in self.columns:
            cells = frame[given[sources[column.name]]]
            if not isinstance(cells, pl.Series) and not (
                isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
            ):
                cells = pl.Series(
                    [None if absent else str(cell) for cell, absent in zip(cells, cells.isna(), strict=True)],
                    dtype=pl.String,
                )
            columns.append(pl.Series(column.name, cells if isinstance(cells, pl.Series) else cells.to_numpy()))
        tidy = tidy_frame(
            pl.DataFrame(columns),
            self.text_columns,
            missing_marks(self.missing, self.exact_text),
        )
        return as_matrix(self.encode(Batch(tidy, np.arange(tidy.height) + 1, "The frame")))

    def locate(self, names: list[str], has_header: bool, origin: str) -> dict[str, str]:
        """For each column that the model reads, and for its label if present, which of `names` holds it."""
        needed = [column.name for column in self.columns]
        if has_header and self.has_header:
            folded = {name.casefold(): name for name in names} | {name: name for name in names}
            found = {name: folded.get(name, folded.get(name.casefold())) for name in [*needed, self.label] if name}
            if absent := [repr(name) for name in needed if found[name] is None]:
                raise InputError(
                    f"{origin} lacks the column {text.listing(absent)}, which the model needs. "
                    f"It has {text.listing(names, 30)}."
                )
            return {name: source for name, source in found.items() if source is not None}
        for layout in (self.names, [name for name in self.names if name != self.label], needed):
            if len(layout) == len(names):
                sources = dict(zip(layout, names, strict=True))
                return {name: sources[name] for name in [*needed, self.label] if name in sources}
        raise InputError(
            f"{origin} has {text.count(len(names), 'column')}. The model needs {len(self.names) - 1}, "
            f"or {len(self.names)} with the label."
        )


def not_a_number(place: str, cell: str) -> InputError:
    return InputError(
        f"{place}: {cell[:80]!r} is not a number, though the rest of the column is. Fix the cell, name it as a "
        "missing value with --missing, or train with the column under --text or --ignore."
    )
