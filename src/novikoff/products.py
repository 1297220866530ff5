"""Rows times weights, with the plain loop's rounding, whatever the storage."""

import numpy as np

from novikoff.arrays import Floats, Matrix, cells, read_only
from novikoff.loops.bulk import exact_scores
from novikoff.loops.rows import rows_of
from novikoff.loops.running import Loop

_EXACT_SCORES = Loop(exact_scores)


def scores_of(X: Matrix, weights: Floats, bias: Floats) -> Floats:
    """X·weightsᵀ + bias."""
    out = np.empty((X.shape[0], len(bias)))
    rows = rows_of(X)
    by_feature = read_only(np.asfortranarray(weights))
    arguments = rows, by_feature, read_only(bias), out
    _EXACT_SCORES.over_rows(len(out), cells(X) * len(bias), lambda: arguments)
    return out


def times_columns(X: Matrix, factors: Floats | None) -> Matrix:
    if factors is None:
        return X
    if isinstance(X, np.ndarray):
        return X * factors
    return type(X)((X.data * factors[X.indices], X.indices, X.indptr), shape=X.shape)


def row_keys(X: Matrix) -> Floats:
    """A number for each row. Identical rows share theirs, whatever the storage, and others almost never do."""
    weights = np.random.RandomState(0).uniform(1, 2, (1, X.shape[1]))
    return scores_of(X, weights, np.zeros(1))[:, 0]
