"""The columns of a table, a frame or an array, as the model was trained on them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import FewRows, Floats, Integers, Matrix
from novikoff.base.errors import InputError, warn
from novikoff.base.parts import Shape
from novikoff.linear.groups import Groups
from novikoff.linear.matrices import FLOATS, MAX_WEIGHTS, as_matrix, check_finite
from novikoff.linear.narrowing import UsedColumns
from novikoff.model.cells.batch import Batch, distinct_names
from novikoff.model.columns.base import Caller, Columns, FeatureSources
from novikoff.model.columns.encoding import Encoding
from novikoff.model.columns.events import Events
from novikoff.model.columns.kinds.number import Number

if TYPE_CHECKING:
    from novikoff.model.columns.frames import Frame

_FEW_RECORDS = 16  # which are quicker to encode one cell at a time
_LONG = 5000  # rows, which are quicker to score where they lie


@dataclass(frozen=True, repr=False)
class TableColumns(Columns):
    kind = "table"
    feature_names: list[str] | None = None  # if it was fitted on a frame of numbers
    means: Annotated[Floats, Shape("columns")] | None = None  # of those columns, to fill the gaps of later frames
    encoding: Encoding | None = None  # how raw columns become features
    classes_are_fixed: bool = False  # the user named them
    keeps_gaps: bool = False  # see `Encoding`
    width: int = 0  # the count of features, once training has begun
    used: UsedColumns | None = None  # the only features that the scorer gets, if no training row used the others

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what is cached

    def is_valid(self) -> object:
        widths = {len(part) for part in (self.feature_names, self.means) if part is not None}
        widths |= {part.width for part in (self.encoding, self.used) if part is not None}
        return widths <= {self.width} and 0 < self.width <= MAX_WEIGHTS

    @property
    def scored_width(self) -> int:
        return self.width if self.used is None else len(self.used.columns)

    def for_the_scorer(self, features: Matrix) -> Matrix:
        if self.used is None:
            return features
        check_finite(features)
        return self.used.narrow(features)

    @property
    def groups(self) -> Groups:
        return () if self.encoding is None else self.encoding.groups

    @property
    def has_names(self) -> bool:
        return bool(self.feature_names) or (self.encoding is not None and self.encoding.has_header)

    @cached_property
    def matching_encoding(self) -> Encoding | None:
        """The encoding, or that of the frame of numbers that the model was fitted on."""
        if self.encoding is not None or (self.means is None and self.feature_names is None):
            return self.encoding
        count = self.width or len(self.means)  # type: ignore[arg-type]
        names = distinct_names(self.feature_names or [str(place) for place in range(count)])
        fills = [None] * count if self.means is None else self.means.tolist()
        columns: list[Any] = [*map(Number, names, fills)]
        return Encoding(
            names, self.feature_names is not None, None, columns, keeps_gaps=self.keeps_gaps, complete=names
        )

    def names_of(self, features: Integers) -> list[str]:
        if self.encoding is not None:
            return self.encoding.names_of(features)
        given = self.feature_names
        return [given[feature] if given else f"feature {feature + 1}" for feature in features.tolist()]

    def scored_names(self, features: Integers, short: bool = False) -> list[str]:
        names = self.names_of(features if self.used is None else self.used.columns[features])
        if short and self.encoding is not None and len(self.encoding.columns) == 1:
            return [name.removeprefix(f"{self.encoding.columns[0].name}: ") for name in names]
        return names

    def sources(self) -> FeatureSources:
        none = np.zeros(0, np.intp)
        if self.encoding is None or not self.encoding.columns or self.used is not None:
            return FeatureSources(self.scored_names, np.arange(self.scored_width), none, none)
        columns = self.encoding.columns
        firsts = list(zip(columns, self.encoding.starts, strict=False))
        return FeatureSources(
            lambda numbers: [columns[number].name for number in numbers],
            np.arange(len(columns)).repeat(np.diff(self.encoding.starts)),
            np.concatenate([none, *(first + np.arange(column.category_features) for column, first in firsts)]),
            np.concatenate([none, *(first + np.arange(column.word_features) for column, first in firsts)]),
        )

    def few_rows_of(self, X: Any) -> FewRows | None:
        encoding = self.matching_encoding
        if type(X) is not list or not 0 < len(X) <= _FEW_RECORDS or encoding is None or self.used is not None:
            return None
        events = Events()
        try:
            if type(X[0]) is dict and encoding.has_header:
                rows = encoding.encode_rows(map(encoding.cells_of_record, X), encoding.decimal, events)
            elif len(encoding.columns) == 1 and set(map(type, X)) == {str}:
                rows = encoding.encode_rows(([own] for own in X), encoding.decimal, events)
            else:
                return None
        except (ValueError, OverflowError):  # which the arrays will meet too, and they can say where
            return None
        events.warn_of_unseen_cells()
        return rows

    def stored_by_column(self, X: Any) -> Sequence[np.ndarray] | None:
        shape: Any = getattr(X, "shape", ())
        if len(shape) != 2 or not isinstance(shape[0], int) or shape[0] < _LONG or shape[1] != self.scored_width:
            return None
        columns: Any = X.T if type(X) is np.ndarray and self.feature_names is None else None
        if columns is None and (frame := self.frame_of(X)) and self._takes_as_it_stands(frame):
            columns = frame.as_columns()
        if columns is None or not all(column.dtype.kind in "biuf" and column.flags.c_contiguous for column in columns):
            return None
        return columns

    def frame_of(self, X: Any) -> "Frame | None":
        if type(X) is np.ndarray and X.ndim == 2:
            return None
        from novikoff.model.columns.frames import frame_of

        return frame_of(X, self.matching_encoding)

    def _takes_as_it_stands(self, frame: "Frame") -> bool:
        """Whether the frame's columns are the model's features, in their order."""
        known = self.matching_encoding
        is_in_order = known is None or not (known.has_header and frame.has_names) or frame.names == known.names
        is_plain = self.encoding is None or not self.encoding.has_columns
        return is_plain and is_in_order and frame.holds_only_numbers()

    def features_of(self, X: Any, caller: Caller = Caller()) -> Matrix:
        """X as the model sees it: checked, and encoded if the model was trained on raw columns."""
        if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == self.width and self.feature_names is None:
            return X if X.dtype in FLOATS and X.flags.c_contiguous and len(X) else caller.check(X)
        with threads.own_limited_to(caller.n_jobs):
            parsed = self.parse(X, caller)
            return self.encode(parsed) if isinstance(parsed, Batch) else parsed

    def parse(self, X: Any, caller: Caller) -> "Matrix | Batch":
        """The features of X, or its cells if they must be encoded first."""
        if isinstance(X, list | tuple) and not X:
            raise InputError("X has no rows.")
        frame = self.frame_of(X)
        encoding = self.matching_encoding
        if frame is None:
            return self._checked(X, caller)
        if self._takes_as_it_stands(frame):
            matrix = caller.check(frame.as_array())
            if self.means is None or matrix.shape[1] != len(self.means) or not _has_gaps(matrix):
                return self._of_its_width(matrix, caller)
        if encoding is not None and encoding.has_columns:
            return frame.batch_for(encoding)
        if isinstance(X, list | tuple):
            raise InputError("The model was fitted on an array, so it has no names for records or texts to go by.")
        return self._checked(X, caller)

    def encode(self, batch: Batch) -> Matrix:
        assert self.matching_encoding is not None
        events = Events()
        matrix = self.matching_encoding.encode(batch, events)
        events.warn_of_unseen_cells()
        return matrix if len(batch) == 1 else as_matrix(matrix)

    def _checked(self, X: Any, caller: Caller) -> Matrix:
        try:
            matrix = caller.check(X)
        except (TypeError, ValueError) as error:
            if self.encoding is None:
                raise
            problem = "Raw columns must come as a data frame or a list of dicts, even for one row"
            raise InputError(f"{problem} ({error}).") from None
        self._of_its_width(matrix, caller)
        if self.feature_names is not None and isinstance(X, np.ndarray) and X.ndim == 2:
            warn(f"X does not have valid feature names, but {caller.name} was fitted with feature names", UserWarning)
        return matrix

    def _of_its_width(self, matrix: Matrix, caller: Caller) -> Matrix:
        if self.width not in (0, matrix.shape[1]):
            problem = (
                f"X has {matrix.shape[1]} features, but {caller.name} is expecting {self.width} features as input."
            )
            raw = "" if self.encoding is None else " It also takes a data frame, or records, of its raw columns."
            raise InputError(problem + raw)
        return matrix

    @property
    def names_of_numbers(self) -> list[str]:
        if self.encoding is None:
            return self.feature_names or []
        return [column.name for column in self.encoding.columns if isinstance(column, Number)]


@np.errstate(all="ignore")
def _has_gaps(matrix: Matrix) -> bool:
    return isinstance(matrix, np.ndarray) and bool(np.isnan(matrix.ravel() @ matrix.ravel()))
