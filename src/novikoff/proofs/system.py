"""Separation as a system of inequalities a·v > 0, one for each row and rival class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.data import Matrix, cells, dense, is_sparse
from novikoff.loops.state import Plane
from novikoff.proofs.checks import leads_of, product
from novikoff.scaling import Scaling

_DENSE_SIZE = 1200  # the exact solver's cost is about the cube of this


@dataclass
class System:
    """Inequality number  row × classes + rival  is that row's multiclass update, in scaled coordinates.

    Rows are (scaling.apply(x), constant); a constant of 0 leaves the intercept out.
    """

    X: Matrix
    labels: np.ndarray
    classes: int
    scaling: Scaling
    constant: float

    @property
    def vectors(self) -> int:
        return self.classes if self.classes > 2 else 1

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

    def first_set(self) -> np.ndarray:
        """Inequalities spread over the rows and classes: enough to conflict, if the labels are noisy."""
        by_class = np.argsort(self.labels, kind="stable")
        firsts = np.flatnonzero(np.diff(self.labels[by_class], prepend=-1))
        others = self.classes - 1
        spread = np.linspace(0, self.count - 1, min(self.count, 3 * self.size + 30)).astype(np.int64)
        chosen = np.union1d(spread, firsts * others)
        rows = by_class[chosen // others]
        return rows * self.classes + (self.labels[rows] + 1 + chosen % others) % self.classes

    def split(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, their classes and their rivals."""
        rows, rivals = np.divmod(ids, self.classes)
        return rows, self.labels[rows], rivals

    def take(self, ids: np.ndarray) -> Any:
        rows, own, rivals = self.split(ids)
        chosen, constants = self.X[rows], np.full((len(rows), 1), self.constant)
        signs = np.zeros((len(rows), self.classes))
        signs[np.arange(len(rows)), own], signs[np.arange(len(rows)), rivals] = 1, -1
        signs = signs[:, -self.vectors :]
        if self.is_small or (self.vectors == 1 and not is_sparse(chosen)):
            extended = np.hstack([self.scaling.apply(dense(chosen)), constants])
            return (signs[:, :, None] * extended[:, None]).reshape(len(rows), -1)
        from scipy import sparse

        extended = sparse.hstack([sparse.csr_array(self.scaling.apply(chosen)), constants], format="csr")
        return sparse.hstack([sparse.diags_array(sign) @ extended for sign in signs.T], format="csr")

    def plane(self, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A solution as weights and biases in the caller's units."""
        vectors = solution.reshape(self.vectors, -1)
        return self.scaling.to_user(Plane(vectors[:, :-1], vectors[:, -1] * self.constant, vectors[:, -1]))

    def scan(self, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the value and number of its tightest inequality."""
        weights, bias = self.plane(solution)
        leads, rivals = leads_of(product(self.X, weights) + bias, self.labels)
        return leads, np.arange(len(leads)) * self.classes + rivals


def used_columns(X: Matrix) -> tuple[Matrix, Any]:
    """A sparse matrix without its empty columns, and the columns that it keeps."""
    if not is_sparse(X):
        return X, slice(None)
    used = np.zeros(X.shape[1], bool)
    used[0] = used[X.indices] = True
    if used.all() or (used.mean() > 0.5 and used.sum() > _DENSE_SIZE):  # not worth a copy
        return X, slice(None)
    columns = (np.cumsum(used) - 1).astype(X.indices.dtype)[X.indices]
    return type(X)((X.data, columns, X.indptr), shape=(X.shape[0], int(used.sum()))), used


def widened(weights: np.ndarray, used: Any, width: int) -> np.ndarray:
    full = np.zeros((len(weights), width))
    full[:, used] = weights
    return full
