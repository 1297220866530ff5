"""Standardising columns without copying them or filling in their zeros. `loops.state.Centring` has the algebra."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.base.arrays import Floats, Matrix, blocks, dense
from novikoff.base.parts import ByFeature
from novikoff.linear.groups import Groups, outside
from novikoff.linear.moments import Moments
from novikoff.linear.products import scores_of, times_columns
from novikoff.loops.state import Centring
from novikoff.loops.weights import Plane

# Centring by algebra loses (mean/deviation)² in precision. Past this ratio a column is shifted in a copy.
_FAR_FROM_ZERO = 1e3
PARTS = ("shift", "stretch", "mean", "gain")


@dataclass(frozen=True)
class Scaling:
    """`apply` copies rows as (x - shift) × stretch. Centring on `mean` and scaling by √gain are done by algebra."""

    shift: ByFeature | None = None
    stretch: ByFeature | None = None
    mean: ByFeature | None = None
    gain: ByFeature | None = None

    def is_valid(self) -> object:
        return self.mean is None or self.gain is not None

    @classmethod
    def standard(cls, moments: Moments, centred: bool, penalised: bool, groups: Groups = ()) -> "Scaling":
        is_alone = outside(groups, len(moments.mean))
        if not is_alone.any():
            return UNSCALED
        gain = np.ones(len(moments.mean))
        np.divide(1.0, moments.squared_unit, out=gain, where=moments.variance > 0)
        mean = np.where(is_alone, moments.mean, 0.0)
        gain[~is_alone] = max(1.0, moments.standard_variance[is_alone].sum())  # as much as all the others
        if penalised:  # a penalty acts on each weight itself, so the rows must really be scaled
            return cls(mean * moments.mostly_filled if centred else None, stretch=np.sqrt(gain))
        if not centred:
            return cls(gain=gain)
        is_far = np.abs(mean) * np.sqrt(gain) > _FAR_FROM_ZERO
        if not is_far.any():
            return cls(mean=mean, gain=gain)
        shift = mean * is_far
        return cls(shift, mean=mean - shift, gain=gain)

    @classmethod
    def near_zero(cls, moments: Moments) -> "Scaling":
        """Only shift the columns that lie far from zero, so that distances keep their precision."""
        shift = moments.mean * (np.abs(moments.mean) > _FAR_FROM_ZERO * np.sqrt(moments.variance))
        return cls(shift if shift.any() else None)

    def with_each_part(self, change: Callable[[Floats], Floats]) -> "Scaling":
        parts = (getattr(self, name) for name in PARTS)
        return Scaling(*(None if part is None else change(part) for part in parts))

    @property
    def moves_bias(self) -> bool:
        return self.mean is not None or self.shift is not None

    @cached_property
    def _gained_mean(self) -> Floats:
        assert self.mean is not None
        assert self.gain is not None
        return self.mean * self.gain

    @cached_property
    def mean_dot_mean(self) -> float:
        if self.mean is None or self.gain is None:
            return 0.0
        return float((self.mean * self.mean * self.gain).sum())

    def apply(self, X: Matrix) -> Matrix:
        if self.shift is not None and isinstance(X, np.ndarray):
            X = X - self.shift
        elif self.shift is not None:
            from scipy.sparse import csr_array

            X = csr_array(X) - csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.shift[None])
            X.sort_indices()
        return times_columns(X, self.stretch)

    def centring(self, X: Matrix) -> Centring | None:
        """The terms that centre these rows by algebra, or None. The rows have been through `apply`."""
        if self.mean is None:
            return None
        return Centring(scores_of(X, self._gained_mean[None], np.zeros(1))[:, 0], self.mean_dot_mean)

    def to_user(self, plane: Plane, in_place: bool = False) -> tuple[Floats, Floats]:
        """Weights and biases that score the caller's own rows."""
        weights = plane.weights if in_place else plane.weights.copy(order="K")
        if self.mean is not None:
            for part in blocks(len(self.mean), len(weights), 2**16):
                weights[:, part] -= plane.step_sum[:, None] * self._gained_mean[part]
        if self.stretch is not None:
            weights *= self.stretch
        return weights, plane.bias - self._score_of_shift(weights)

    def from_user(self, weights: Floats, bias: Floats) -> Plane:
        stored = weights.copy() if self.stretch is None else weights / self.stretch
        return Plane(stored, bias + self._score_of_shift(weights), np.zeros(len(bias)))

    def _score_of_shift(self, weights: Floats) -> Floats | float:
        if self.shift is None:
            return 0.0
        shifted = np.flatnonzero(self.shift)
        return np.ascontiguousarray(weights[:, shifted] * self.shift[shifted]).sum(axis=1)

    def update_by(self, X: Matrix, bias_rate: float) -> Floats:
        """What a step of 1 on each row adds to the caller's weights, with the bias in a last column."""
        X = self.apply(X)
        bias = np.full(X.shape[0], bias_rate)
        if (centring := self.centring(X)) is not None:
            bias += centring.mean_dot_mean - centring.row_dot_mean
        change = Plane(times_columns(dense(X), self.gain), bias, np.ones(len(bias)))
        return np.column_stack(self.to_user(change))

    def carried_over(self, plane: Plane, old: "Scaling") -> Plane:
        """The plane as it would be if all its updates had been made under this scaling, and not the old one."""
        if (self.gain is None) != (old.gain is None):  # the rows have only now shown their groups
            return self.from_user(*old.to_user(plane))
        if self.gain is None or old.gain is None:
            return plane
        sum_of_rows = plane.weights / old.gain
        if self.mean is None or old.mean is None:
            return Plane(sum_of_rows * self.gain, plane.bias.copy(), plane.step_sum.copy())
        if self.shift is not None or old.shift is not None:
            moved = (0 if old.shift is None else old.shift) - (0 if self.shift is None else self.shift)
            sum_of_rows += plane.step_sum[:, None] * moved
        weights = sum_of_rows * self.gain
        bias_at_mean = plane.bias - plane.step_sum * old.mean_dot_mean + _dots(plane.weights, old.mean)
        bias = bias_at_mean + plane.step_sum * self.mean_dot_mean - _dots(weights, self.mean)
        return Plane(weights, bias, plane.step_sum.copy())


def _dots(weights: Floats, vector: Floats) -> Floats:
    """weights·vector, summed in one order for any memory layout, which a matrix product would not be."""
    return np.multiply(weights, vector, order="C").sum(axis=1)


UNSCALED = Scaling()
