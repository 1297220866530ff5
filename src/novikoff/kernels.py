"""Inner products between rows, in the columns' own space or a kernel's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.data import Matrix, blocks, dense, is_sparse, refuse_not_finite
from novikoff.errors import InputError
from novikoff.scaling import UNSCALED, Scaling, scores_of, times_columns

_EXACT_GRAM_CELLS = 10**8


@dataclass(frozen=True)
class Kernel:
    """Its methods take rows that have been through `scaling.apply`."""

    function: Any = "linear"
    scaling: Scaling = UNSCALED
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    cache_size: float = 200

    @property
    def tile_cells(self) -> int:
        return int(min(self.cache_size * 2**20 / 8 / 4, 2**20))

    def against(self, others: Matrix, index: np.ndarray) -> Callable[[Matrix], np.ndarray]:
        """A function from rows to their kernel values with `others`, which are training rows `index`."""
        if self.function == "precomputed":
            return lambda rows: dense(rows[:, index])
        if callable(self.function):
            return lambda rows: self._called(rows, others)
        others = others.astype(np.float64, copy=False)
        gained = times_columns(others, self.scaling.gain).T
        gained = gained.tocsr() if is_sparse(gained) else gained
        their_pull = self.scaling.pull(others)
        their_norms = self._squared_norms(others, their_pull) if self.function == "rbf" else None

        def values(rows: Matrix) -> np.ndarray:
            rows = rows.astype(np.float64, copy=False)
            with np.errstate(over="ignore", invalid="ignore"):
                products, pull = np.ascontiguousarray(dense(rows @ gained)), self.scaling.pull(rows)
                if len(pull):
                    products -= their_pull - self.scaling.centre
                    products -= pull[:, None]
                if self.function == "poly":
                    return (self.gamma * products + self.coef0) ** self.degree
                if their_norms is not None:
                    products *= 2 * self.gamma
                    products -= self.gamma * their_norms
                    products -= self.gamma * self._squared_norms(rows, pull)[:, None]
                    np.exp(products, out=products)
            return products

        return values

    def gram(self, X: Matrix, index: np.ndarray) -> np.ndarray:
        count, width = X.shape
        if self.function == "linear" and not len(self.scaling.gain) and count**2 * width <= _EXACT_GRAM_CELLS:
            return scores_of(X, np.array(dense(X), order="C"), np.zeros(count))  # the textbook's sums, bit for bit
        return self.against(X, index)(X)

    def weighted_sum(self, X: Matrix, others: Matrix, index: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """K(X, others)·weightsᵀ, a tile at a time."""
        out = np.zeros((X.shape[0], len(weights)))
        for part in blocks(len(index), 512, self.tile_cells):
            values = self.against(others[part], index[part])
            for block in blocks(len(out), part.stop - part.start + 256, self.tile_cells):
                out[block] += values(X[block]) @ weights[:, part].T
        if not np.isfinite(out).all():
            refuse_not_finite(X)
        return out

    def _squared_norms(self, rows: Matrix, pull: np.ndarray) -> np.ndarray:
        gained = times_columns(rows, self.scaling.gain)
        norms = np.ravel(rows.multiply(gained).sum(axis=1)) if is_sparse(rows) else np.einsum("ij,ij->i", rows, gained)
        return norms - 2 * pull + self.scaling.centre if len(pull) else norms

    def _called(self, rows: Matrix, others: Matrix) -> np.ndarray:
        values, wanted = dense(self.function(rows, others)), (rows.shape[0], others.shape[0])
        if values.shape != wanted or not np.isfinite(values).all():
            raise InputError(f"kernel(A, B) must return finite values of the shape {wanted}, not {values.shape}.")
        return values
