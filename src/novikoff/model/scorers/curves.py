"""The additive model: the score is a sum over the features, each through its own curve, and over some pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.base.arrays import Floats, Matrix, cells
from novikoff.compiler.running import Loop
from novikoff.linear.basis import CELL_WORK, Basis, expanded, values_of
from novikoff.linear.matrices import check_finite
from novikoff.linear.pairs import CELLS, Pairs
from novikoff.loops.curves import curve_scores
from novikoff.loops.rows import rows_of
from novikoff.model.scorers.base import Scorer, SumOfTerms
from novikoff.model.scorers.linear import Linear

_CURVE_SCORES = Loop(curve_scores, starts_plain=True)


@dataclass(eq=False)
class Curves(Scorer):
    kind = "curves"
    is_a_sum = True
    basis: Basis
    linear: Linear  # with a weight for each slot of the basis, and then those of the pairs
    pairs: Pairs | None = None

    def __post_init__(self) -> None:
        self.class_at_zero = self.linear.class_at_zero

    def fits(self, features: int, vectors: int) -> bool:
        return self.linear.fits(self.basis.starts[-1] + (self.pairs.size if self.pairs else 0), vectors)

    def without_gaps(self, X: Matrix) -> Matrix:
        X = X.copy()
        values, features = (X, np.arange(X.shape[1])) if isinstance(X, np.ndarray) else (X.data, X.indices)
        np.copyto(values, self.basis.means[features], where=np.isnan(values))
        return X

    def as_a_sum(self, X: Matrix) -> SumOfTerms:
        feature_of_slot = np.arange(self.basis.width).repeat(np.diff(self.basis.starts))
        rows = expanded(self.basis, X)
        if self.pairs is None:
            return SumOfTerms(rows, self.linear.weights, self.linear.bias, feature_of_slot)
        from scipy.sparse import hstack

        rows = hstack([rows, self.pairs.expanded(X)], "csr")
        term_of_slot = np.append(feature_of_slot, self.basis.width + np.arange(self.pairs.size) // CELLS)
        return SumOfTerms(rows, self.linear.weights, self.linear.bias, term_of_slot, self.paired_features)

    @property
    def paired_features(self) -> list[tuple[int, int]]:
        if self.pairs is None:
            return []
        return [(first, second) for first, second in self.pairs.features[self.pairs.members, 0].tolist()]

    @cached_property
    def _weights_of_pairs(self) -> Floats:
        return np.array(self.linear.weights[:, self.basis.starts[-1] :], order="F")

    @cached_property
    def _from_zero(self) -> tuple[Floats, Floats]:
        """Weights by which a zero scores nothing, so that storage changes no score; and the bias to go with them."""
        basis = self.basis
        at_zero = values_of(basis, self.linear.weights, basis.curved, np.zeros(len(basis.curved)))
        weights = np.zeros((len(at_zero), basis.starts[-1] + 1), order="F")  # the last slot too needs a next one
        weights[:, :-1] = self.linear.weights[:, : basis.starts[-1]]
        weights[:, basis.slots_of_curves] -= at_zero[:, :, None]
        return weights, self.linear.bias + np.ascontiguousarray(at_zero).sum(axis=1)

    def scores(self, X: Matrix) -> Floats:
        weights, bias = self._from_zero
        out = np.zeros((X.shape[0], len(bias)))
        arguments = rows_of(X), self.basis.knots, weights, out
        work = cells(X) * (CELL_WORK + len(bias))
        if any(_CURVE_SCORES.over_rows(len(out), work, lambda: arguments).values()):
            check_finite(X, allows_gaps=True)
        if self.pairs is not None:
            self.pairs.add_scores(X, self._weights_of_pairs, out)
        out += bias
        return out
