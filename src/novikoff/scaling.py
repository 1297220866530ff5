"""Standardising columns without copying them or filling in their zeros. `loops.state.Task` has the algebra."""

from dataclasses import dataclass, field

import numpy as np

from novikoff.data import Matrix, cells, check_finite, dense, is_sparse, rows_of
from novikoff.errors import InputError
from novikoff.loops.runner import call, split_call
from novikoff.loops.scoring import exact_scores
from novikoff.loops.state import NOTHING, Plane
from novikoff.loops.survey import add_moments

# Centring by algebra loses (mean/deviation)² in precision. Past this ratio a column is shifted in a copy.
_FAR_FROM_ZERO = 1e3


class Moments:
    """Column means and variances, summed row by row: batches and storage do not change a bit of them."""

    def __init__(self, width: int, origin: np.ndarray | None = None) -> None:
        """Sums are taken about the first row, or about `origin`, which moments must share to be added."""
        self.rows, self._has_origin = 0, origin is not None
        self._sums = np.zeros((5, width))
        self._sums[0] = 0 if origin is None else origin

    def __add__(self, other: "Moments") -> "Moments":
        both = Moments(self._sums.shape[1], self._sums[0])
        both.rows, both._sums[1:4] = self.rows + other.rows, self._sums[1:4] + other._sums[1:4]
        return both

    def add(self, X: Matrix, active: np.ndarray) -> "Moments":
        if not self.rows and not self._has_origin and len(active):
            self._sums[0] = dense(X[active[:1]])[0]
        step = max(1, int(1e8 * X.shape[0] / max(cells(X), 1)))
        for start in range(0, len(active), step):
            call(add_moments, cells(X), rows_of(X), active, self._sums, start, min(start + step, len(active)))
        self.rows += len(active)
        peak = self._sums[4]
        unsafe = np.isnan(self._sums[2]) | (peak > 1e140) | ((peak > 0) & (peak < 1e-140))
        if unsafe.any():
            check_finite(X)
            column = unsafe.argmax()
            raise InputError(
                f"Feature {column + 1} has values of size {peak[column]:.0e}, whose squares "
                f"{'overflow' if peak[column] > 1 else 'underflow'}. Rescale the data."
            )
        return self

    def summary(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column's mean, its variance, and whether most of it is non-zero."""
        origin, count, total, squares, _ = self._sums
        zeros = self.rows - count
        drift = (total - zeros * origin) / self.rows
        variance = (squares + zeros * origin**2) / self.rows - drift**2
        return origin + drift, np.maximum(variance, 0), count > zeros


@dataclass(frozen=True)
class Scaling:
    """`apply` copies rows as (x - shift) × stretch. Centring on `mean` and scaling by √gain is done by algebra.

    A part that is not in use is empty.
    """

    shift: np.ndarray = field(default_factory=lambda: NOTHING)
    stretch: np.ndarray = field(default_factory=lambda: NOTHING)
    mean: np.ndarray = field(default_factory=lambda: NOTHING)
    gain: np.ndarray = field(default_factory=lambda: NOTHING)

    @classmethod
    def standard(cls, moments: Moments, centre: bool, penalised: bool) -> "Scaling":
        mean, variance, mostly_filled = moments.summary()
        gain = np.ones(len(mean))  # for a constant column too, as later rows may vary it
        np.divide(1.0, variance, out=gain, where=variance > 0)
        if penalised:  # a penalty acts on each weight itself, so the rows must really be scaled
            return cls(mean * mostly_filled if centre else NOTHING, np.sqrt(gain))
        if not centre:
            return cls(gain=gain)
        shift = np.where(np.abs(mean) * np.sqrt(gain) > _FAR_FROM_ZERO, mean, 0.0)
        return cls(shift if shift.any() else NOTHING, NOTHING, mean - shift, gain)

    @classmethod
    def near_zero(cls, moments: Moments) -> "Scaling":
        """Only shift the columns that lie far from zero, so that distances keep their precision."""
        mean, variance, _ = moments.summary()
        shift = np.where(np.abs(mean) > _FAR_FROM_ZERO * np.sqrt(variance), mean, 0.0)
        return cls(shift if shift.any() else NOTHING)

    @property
    def moves_bias(self) -> bool:
        return bool(len(self.mean) or len(self.shift))

    @property
    def centre(self) -> float:
        return float((self.mean * self.mean * self.gain).sum()) if len(self.mean) else 0.0

    def apply(self, X: Matrix) -> Matrix:
        if len(self.shift) and is_sparse(X):
            from scipy.sparse import csr_array

            X = csr_array(X) - csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.shift[None])
            X.sort_indices()
        elif len(self.shift):
            X = X - self.shift
        return times_columns(X, self.stretch)

    def pull(self, X: Matrix, n_jobs: int | None = None) -> np.ndarray:
        if not len(self.mean):
            return NOTHING
        return scores_of(X, (self.mean * self.gain)[None], np.zeros(1), n_jobs)[:, 0]

    def to_user(self, plane: Plane) -> tuple[np.ndarray, np.ndarray]:
        """Weights and biases that score the caller's own rows."""
        weights, bias = plane.weights.copy(), plane.bias.copy()
        if len(self.mean):
            weights -= plane.tilt[:, None] * (self.mean * self.gain)
        if len(self.stretch):
            weights *= self.stretch
        if len(self.shift):
            bias -= (weights * self.shift).sum(axis=1)
        return weights, bias

    def from_user(self, weights: np.ndarray, bias: np.ndarray) -> Plane:
        stored = weights.copy()
        if len(self.stretch):
            stored = np.divide(weights, self.stretch, out=np.zeros_like(weights), where=self.stretch > 0)
        offset = (weights * self.shift).sum(axis=1) if len(self.shift) else 0.0
        return Plane(stored, bias + offset, np.zeros(len(bias)))

    def update_by(self, X: Matrix, bias_rate: float) -> np.ndarray:
        """What a step of 1 on each row adds to the caller's weights, with the bias in a last column."""
        X = self.apply(X)
        bias = bias_rate + (self.centre - self.pull(X) if len(self.mean) else np.zeros(X.shape[0]))
        return np.column_stack(self.to_user(Plane(times_columns(dense(X), self.gain), bias, np.ones(len(bias)))))


UNSCALED = Scaling()


def times_columns(X: Matrix, factors: np.ndarray) -> Matrix:
    if not len(factors):
        return X
    if is_sparse(X):
        return type(X)((X.data * factors[X.indices], X.indices, X.indptr), shape=X.shape)
    return X * factors


def scores_of(X: Matrix, weights: np.ndarray, bias: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """X·weightsᵀ + bias with the plain loop's rounding, whatever the storage."""
    out = np.empty((X.shape[0], len(bias)))
    split_call(exact_scores, len(out), cells(X) * len(bias), n_jobs, rows_of(X), weights, bias, out)
    return out


def row_keys(X: Matrix) -> np.ndarray:
    """A number for each row. Identical rows share theirs, whatever the storage, and others almost never do."""
    return scores_of(X, np.random.RandomState(0).uniform(1, 2, (1, X.shape[1])), np.zeros(1))[:, 0]
