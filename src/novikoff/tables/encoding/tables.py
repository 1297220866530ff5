"""The features of a user's table, when no model is at hand to say how to make them."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Integers, Matrix, is_sparse
from novikoff.linear.samples import as_matrix
from novikoff.tables.encoding import frames
from novikoff.tables.encoding.encoding import Encoding


class Features(NamedTuple):
    X: Matrix
    encoding: Encoding | None
    names: Callable[[Integers], list[str]] | None

    def of(self, table: Any) -> Matrix:
        """The same features of another table."""
        table = texts_as_frame(table, self.encoding)
        if self.encoding is None or not frames.is_frame(table):
            return as_matrix(table)
        return frames.encode_frame(self.encoding, table)


def table_features(table: Any) -> Features:
    table = texts_as_frame(table)
    if not frames.is_frame(table):
        return Features(as_matrix(table), None, None)
    if frames.holds_only_numbers(table):
        X = as_matrix(table.to_numpy(np.float64, na_value=np.nan) if hasattr(table, "iloc") else table)
        if not np.isnan(X).any():
            return Features(X, None, lambda chosen: [str(table.columns[int(place)]) for place in chosen])
    encoding, batch, _ = frames.learn_frame(table)
    return Features(as_matrix(encoding.encode(batch)), encoding, encoding.names_of)


def texts_as_frame(X: Any, encoding: Encoding | None = None) -> Any:
    """A plain list or series of texts is a table of one column."""
    is_a_column = isinstance(X, list | tuple) or getattr(X, "ndim", 1 if hasattr(X, "to_frame") else 0) == 1
    if not is_a_column or is_sparse(X) or not any(isinstance(cell, str) for cell in islice(X, 20)):
        return X
    import polars as pl

    name = encoding.columns[0].name if encoding and encoding.columns else str(getattr(X, "name", None) or "text")
    return pl.DataFrame([pl.Series(name, [cell if isinstance(cell, str) else None for cell in X], pl.String)])
