"""Leaving out the columns that no sparse row uses, so that work and memory follow the data and not its width."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.base.parts import Shape

_FEW_COLUMNS = 1200  # which the exact solver of the proofs can take


@dataclass(frozen=True)
class UsedColumns:
    columns: Annotated[Integers, Shape("used", below=2**31)]  # ascending
    width: int  # of the whole matrix

    def is_valid(self) -> object:
        return len(self.columns) > 0 and bool((np.diff(self.columns, append=self.width) > 0).all())

    @classmethod
    def of(cls, X: Matrix) -> "UsedColumns":
        width = X.shape[1]
        if isinstance(X, np.ndarray):
            return cls(np.arange(width), width)
        if width > 16 * X.nnz:
            return cls(np.union1d(X.indices[: X.nnz], [0]), width)
        used = np.zeros(width, bool)
        used[0] = True  # a matrix needs a column
        used[X.indices[: X.nnz]] = True
        is_worth_a_copy = np.count_nonzero(used) <= max(width / 2, _FEW_COLUMNS)
        return cls(np.flatnonzero(used) if is_worth_a_copy else np.arange(width), width)

    def narrow(self, X: Matrix) -> Matrix:
        if len(self.columns) == self.width:
            return X
        if isinstance(X, np.ndarray):
            return np.ascontiguousarray(X[:, self.columns])
        indices = X.indices[: X.nnz]
        if self.width < len(indices):
            places = self.columns.searchsorted(np.arange(self.width)).astype(indices.dtype)[indices]
        else:
            places = self.columns.searchsorted(indices).astype(indices.dtype)
        kept = self.columns.take(places, mode="clip") == indices
        if kept.all():
            return type(X)((X.data[: X.nnz], places, X.indptr), shape=(X.shape[0], len(self.columns)))
        starts = np.append(0, kept.cumsum())[X.indptr].astype(indices.dtype)
        return type(X)((X.data[: X.nnz][kept], places[kept], starts), shape=(X.shape[0], len(self.columns)))

    def widen(self, X: Matrix) -> Matrix:
        """Rows or weights at full width, with zeros in the unused columns. Zeros never written take no memory."""
        if not isinstance(X, np.ndarray):
            return type(X)((X.data, self.columns[X.indices].astype(X.indptr.dtype), X.indptr), (X.shape[0], self.width))
        wide: Floats = np.zeros((*X.shape[:-1], self.width))
        wide[..., self.columns] = X
        return wide
