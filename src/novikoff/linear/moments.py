"""Column means and variances, summed row by row, so that batches and storage do not change a bit of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Flags, Floats, Integers, Matrix, cells, dense
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import check_sizes
from novikoff.linear.samples import Samples
from novikoff.loops.moments import add_moments
from novikoff.loops.rows import rows_of

_ADD_MOMENTS = Loop(add_moments)
_CELLS_FOR_A_MEAN = 2**17
_WIDEST_MEAN = 2**20


@dataclass(frozen=True)
class Moments:
    rows: int
    origin: Annotated[Floats, Shape("features")]  # the sums are taken about this, which keeps their precision
    sums: Annotated[Floats, Shape(4, "features")]  # of each column's non-zeros: count, sum, sum of squares, peak

    def is_valid(self) -> object:
        return self.rows > 0

    @classmethod
    def of(cls, X: Matrix, active: Integers, origin: Floats | None = None) -> "Moments":
        if origin is None:
            origin = dense(X[active[:1]])[0]
        return cls(0, origin, np.zeros((4, X.shape[1]))).including(X, active)

    def including(self, X: Matrix, active: Integers) -> "Moments":
        rows = rows_of(X)
        sums = self.sums.copy()
        work = cells(X) * len(active) / X.shape[0]
        _ADD_MOMENTS.over_rows(len(active), work, lambda: (rows, active, self.origin, sums), False)
        check_sizes(X, np.where(np.isnan(sums[1]), np.nan, sums[3]))
        return Moments(self.rows + len(active), self.origin, sums)

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows, which must share their origin."""
        sums = self.sums + other.sums
        sums[3] = np.maximum(self.sums[3], other.sums[3])
        return Moments(self.rows + other.rows, self.origin, sums)

    @cached_property
    def _zeros(self) -> Floats:
        return self.rows - self.sums[0]

    @cached_property
    def _mean_from_origin(self) -> Floats:
        return (self.sums[1] - self._zeros * self.origin) / self.rows

    @cached_property
    def mean(self) -> Floats:
        return self.origin + self._mean_from_origin

    @cached_property
    def variance(self) -> Floats:
        mean_square = (self.sums[2] + self._zeros * self.origin**2) / self.rows
        return np.maximum(mean_square - self._mean_from_origin**2, 0)

    @property
    def entries_per_row(self) -> float:
        return float(self.sums[0].sum()) / self.rows

    @property
    def mostly_filled(self) -> Flags:
        return self.sums[0] > self._zeros

    @cached_property
    def squared_unit(self) -> Floats:
        """The square of the scale by which standardising divides each column: as a rule, its variance.

        A column that is mostly zero has little variance, and dividing by that would let it swamp the rest.
        So its scale is at least the root mean square of its non-zeros.
        """
        mean_square_of_non_zeros = (self.variance + self.mean**2) * (self.rows / np.maximum(self.sums[0], 1))
        is_mostly_zero = self.sums[0] < self._zeros
        return np.where(is_mostly_zero, np.maximum(self.variance, mean_square_of_non_zeros), self.variance)

    @property
    def standard_variance(self) -> Floats:
        """The variance of each column once it is standardised: 1, or less if it is mostly zero."""
        return np.divide(self.variance, self.squared_unit, out=np.zeros(len(self.mean)), where=self.variance > 0)


def mean_row(samples: Samples) -> Floats | None:
    """The mean of an even sample of the rows, or None if they are so wide that it is next to zero."""
    X = samples.X
    if X.shape[1] > _WIDEST_MEAN:
        return None
    most = max(1000, _CELLS_FOR_A_MEAN // X.shape[1])
    some = samples.spread_evenly(min(most, len(samples.active)))
    sums = np.zeros((4, X.shape[1]))
    _ADD_MOMENTS(cells(X) * len(some) / X.shape[0], rows_of(X), some, np.zeros(X.shape[1]), sums, 0, len(some))
    return np.where(np.isfinite(sums[1]), sums[1] / len(some), 0.0)
