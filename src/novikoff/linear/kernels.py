"""Inner products between rows, in the columns' own space or a kernel's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Matrix, blocks, dense
from novikoff.base.errors import InputError
from novikoff.base.options import KernelName
from novikoff.linear.matrices import refuse_not_finite
from novikoff.linear.products import scores_of, times_columns
from novikoff.linear.scaling import UNSCALED, Scaling
from novikoff.loops.state import Centring

_EXACT_GRAM_CELLS = 10**8


@dataclass(frozen=True)
class Kernel:
    """A kernel function and its parameters. It works on rows that have been through `scaling.apply`."""

    function: Any = "linear"  # a KernelChoice
    scaling: Scaling = UNSCALED
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    cache_size: float = 200

    def is_valid(self) -> object:
        return self.function in get_args(KernelName) and self.cache_size > 0

    @property
    def formula(self) -> str:
        """The formula of a polynomial or RBF kernel, with its numbers. Other kernels give an empty string."""
        gamma = text.number(self.gamma, 6)
        if self.function == "poly":
            return f"K(x, z) = ({gamma} × x·z + {text.number(self.coef0, 6)})^{self.degree}"
        return f"K(x, z) = exp(-{gamma} × |x - z|²)" if self.function == "rbf" else ""

    @property
    def tile_cells(self) -> int:
        return int(min(self.cache_size * 2**20 / 8 / 4, 2**20))

    def against(self, others: Matrix, index: Integers) -> Callable[[Matrix], Floats]:
        """A function from rows to their kernel values with `others`, which are the training rows `index`."""
        if self.function == "precomputed":
            return lambda rows: dense(rows[:, index])
        if callable(function := self.function):
            return lambda rows: _checked_values(function, rows, others)
        others = others.astype(np.float64, copy=False)
        gained = times_columns(others, self.scaling.gain).T
        if not isinstance(gained, np.ndarray):
            gained = gained.tocsr()
        their_centring = self.scaling.centring(others)
        their_lengths = self._squared_lengths(others, their_centring) if self.function == "rbf" else None

        @np.errstate(over="ignore", invalid="ignore")
        def values(rows: Matrix) -> Floats:
            rows = rows.astype(np.float64, copy=False)
            products = np.ascontiguousarray(dense(rows @ gained))
            centring = self.scaling.centring(rows)
            if centring is not None and their_centring is not None:
                products -= their_centring.row_dot_mean - centring.mean_dot_mean
                products -= centring.row_dot_mean[:, None]
            if self.function == "poly":
                return (self.gamma * products + self.coef0) ** self.degree
            if their_lengths is not None:
                products *= 2 * self.gamma
                products -= self.gamma * their_lengths
                products -= self.gamma * self._squared_lengths(rows, centring)[:, None]
                np.exp(products, out=products)
            return products

        return values

    def gram(self, X: Matrix, index: Integers) -> Floats:
        count, width = X.shape
        if self.function == "linear" and self.scaling.gain is None and count**2 * width <= _EXACT_GRAM_CELLS:
            return scores_of(X, dense(X), np.zeros(count))  # the textbook's sums, bit for bit
        return self.against(X, index)(X)

    def gram_of_users(self, X: Matrix) -> Floats:
        """The Gram matrix of rows that have not yet been through `scaling.apply`."""
        return self.gram(self.scaling.apply(X), np.arange(X.shape[0]))

    def weighted_sum(self, X: Matrix, others: Matrix, index: Integers, weights: Floats) -> Floats:
        """K(X, others)·weightsᵀ, a tile at a time."""
        out = np.zeros((X.shape[0], len(weights)))
        for part in blocks(len(index), 512, self.tile_cells):
            values = self.against(others[part], index[part])
            for block in blocks(len(out), part.stop - part.start + 256, self.tile_cells):
                out[block] += values(X[block]) @ weights[:, part].T
        if not np.isfinite(out).all():
            refuse_not_finite(X)
        return out

    def _squared_lengths(self, rows: Matrix, centring: Centring | None) -> Floats:
        gained = times_columns(rows, self.scaling.gain)
        if isinstance(rows, np.ndarray):
            lengths = np.einsum("ij,ij->i", rows, gained)
        else:
            lengths = np.ravel(rows.multiply(gained).sum(axis=1))
        if centring is None:
            return lengths
        return lengths - 2 * centring.row_dot_mean + centring.mean_dot_mean


def _checked_values(function: Callable[..., object], rows: Matrix, others: Matrix) -> Floats:
    values = dense(function(rows, others))
    wanted = rows.shape[0], others.shape[0]
    if values.shape != wanted or not np.isfinite(values).all():
        raise InputError(f"kernel(A, B) must return finite values of the shape {wanted}, not {values.shape}.")
    return values
