"""Separation as a system of inequalities a·v > 0, one for each row and rival class."""

from dataclasses import dataclass

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, cells, dense, is_sparse
from novikoff.linear.labels import vectors_for
from novikoff.linear.scaling import Scaling
from novikoff.loops.weights import Plane
from novikoff.proofs.checks import quick_leads

MANY_CLASSES = 10  # past this, the joint problem is a last resort
_DENSE_SIZE = 1200  # the exact solver's cost is about the cube of this


@dataclass
class System:
    """The inequalities of some rows. Number  row × classes + rival  is that row's update, in scaled coordinates.

    Rows are (scaling.apply(x), constant); a constant of 0 leaves the intercept out.
    """

    X: Matrix
    labels: Integers
    classes: int
    scaling: Scaling
    constant: float

    @property
    def vectors(self) -> int:
        return vectors_for(self.classes)

    @property
    def size(self) -> int:
        return self.vectors * (self.X.shape[1] + 1)

    @property
    def count(self) -> int:
        return len(self.labels) * (self.classes - 1)

    @property
    def is_small(self) -> bool:
        """Whether a working set fits the exact dense solver."""
        few = self.count <= _DENSE_SIZE and self.count * self.size <= (2e6 if is_sparse(self.X) else 2e7)
        return self.size <= _DENSE_SIZE or few

    @property
    def scan_work(self) -> float:
        return cells(self.X) * self.vectors

    def first_set(self) -> Integers:
        """Inequalities spread over the rows and classes: enough to conflict, if the labels are noisy."""
        by_class = np.argsort(self.labels, kind="stable")
        firsts = np.flatnonzero(np.diff(self.labels[by_class], prepend=-1))
        others = self.classes - 1
        spread = np.linspace(0, self.count - 1, min(self.count, 3 * self.size + 30)).astype(np.int64)
        chosen = np.union1d(spread, firsts * others)
        rows = by_class[chosen // others]
        return rows * self.classes + (self.labels[rows] + 1 + chosen % others) % self.classes

    def split(self, ids: Integers) -> tuple[Integers, Integers, Integers]:
        """The row, its class and the rival class of each of these inequalities."""
        rows, rivals = np.divmod(ids, self.classes)
        return rows, self.labels[rows], rivals

    def take(self, ids: Integers) -> Matrix:
        """The inequalities' coefficients: each row is added for its own class and subtracted for its rival."""
        rows, own, rivals = self.split(ids)
        chosen = self.X[rows]
        constants = np.full((len(rows), 1), self.constant)
        if self.is_small or (self.vectors == 1 and not is_sparse(chosen)):
            extended = np.hstack([self.scaling.apply(dense(chosen)), constants])
            if self.vectors == 1:
                return extended * (2.0 * own - 1)[:, None]
            by_class = np.zeros((len(rows), self.classes, extended.shape[1]))
            by_class[np.arange(len(rows)), own] = extended
            by_class[np.arange(len(rows)), rivals] = -extended
            return by_class.reshape(len(rows), -1)
        from scipy import sparse

        extended = sparse.hstack([sparse.csr_array(self.scaling.apply(chosen)), constants], format="csr")
        if self.vectors == 1:
            return sparse.diags_array(2.0 * own - 1) @ extended

        def placed_at(classes: Integers) -> Matrix:
            offsets = np.repeat(classes.astype(np.int64) * extended.shape[1], np.diff(extended.indptr))
            return sparse.csr_array(
                (extended.data, extended.indices + offsets, extended.indptr), (len(rows), self.size)
            )

        return placed_at(own) - placed_at(rivals)

    def plane(self, solution: Floats) -> tuple[Floats, Floats]:
        """A solution as weights and biases in the caller's units."""
        vectors = solution.reshape(self.vectors, -1)
        return self.scaling.to_user(Plane(vectors[:, :-1], vectors[:, -1] * self.constant, vectors[:, -1]))

    def scan(self, solution: Floats) -> tuple[Floats, Integers]:
        """For each row, the value and number of its tightest inequality."""
        leads, rivals = quick_leads(self.X, self.labels, *self.plane(solution))
        return leads, np.arange(len(leads)) * self.classes + rivals
