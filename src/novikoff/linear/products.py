"""Rows times weights, with the plain loop's rounding, whatever the storage."""

import math
from collections.abc import Sequence

import numpy as np

from novikoff.base import threads
from novikoff.base.arrays import Floats, Matrix, blocks, cells, read_only
from novikoff.compiler.running import Loop
from novikoff.loops.bulk import add_columns, exact_scores
from novikoff.loops.rows import rows_of

MOST_DECIMALS = 12  # in a calculation by hand
_EXACT_SCORES = Loop(exact_scores, starts_plain=True)
_ADD_COLUMNS = Loop(add_columns)
_CACHED_SCORES = 2**16  # that the processor's cache holds
_LARGE_CELLS = 10**6  # from which threads pay


def scores_of(X: Matrix, weights: Floats, bias: Floats) -> Floats:
    """X·weightsᵀ + bias."""
    out = np.empty((X.shape[0], len(bias)))
    rows = rows_of(X)
    by_feature = read_only(np.require(weights, requirements=["F_CONTIGUOUS", "ALIGNED"]))
    arguments = rows, by_feature, read_only(bias), out
    _EXACT_SCORES.over_rows(len(out), cells(X) * len(bias), lambda: arguments)
    return out


def scores_of_columns(columns: Sequence[np.ndarray], weights: Floats, bias: Floats) -> Floats:
    """X·weightsᵀ + bias, for a table X that is given as its columns."""
    count = len(columns[0])
    vectors = len(bias)
    spare = -len(columns) % 4  # the loop takes four at a time, so the last is repeated with a weight of 0
    columns = [read_only(column) for column in (*columns, *[columns[-1]] * spare)]
    fours = np.pad(weights, ((0, 0), (0, spare))).reshape(vectors, -1, 4).transpose(1, 0, 2).copy()
    out = np.empty((count, vectors))

    def score(rows: slice) -> None:
        scores = np.zeros((vectors, rows.stop - rows.start))
        for first, four in zip(range(0, len(columns), 4), fours, strict=True):
            parts = [_in_double_precision(column[rows]) for column in columns[first : first + 4]]
            _ADD_COLUMNS(4 * scores.size, *parts, four, scores)
        np.add(scores.T, bias, out=out[rows])

    parts = threads.count() * math.ceil(count * vectors / _CACHED_SCORES / threads.count())
    is_large = count * len(columns) * vectors > _LARGE_CELLS
    threads.map_over(score, list(blocks(count, 1, math.ceil(count / parts) if is_large else count)))
    return out


def _in_double_precision(values: np.ndarray) -> Floats:
    return values if values.dtype == np.float64 else read_only(values.astype(np.float64))


def times_columns(X: Matrix, factors: Floats | None) -> Matrix:
    if factors is None:
        return X
    if isinstance(X, np.ndarray):
        return X * factors
    return type(X)((X.data * factors[X.indices], X.indices, X.indptr), shape=X.shape)


def row_keys(X: Matrix) -> Floats:
    """A hash of each row, by random projection. Identical rows share theirs in any storage; others almost never do."""
    weights = np.random.RandomState(0).uniform(1, 2, (1, X.shape[1]))
    keys = scores_of(X, weights, np.zeros(1))[:, 0].copy()
    with_gaps = np.flatnonzero(np.isnan(keys))
    if len(with_gaps):
        rows = X[with_gaps]
        np.nan_to_num(rows if isinstance(rows, np.ndarray) else rows.data, copy=False, nan=np.pi)
        keys[with_gaps] = scores_of(rows, weights, np.zeros(1))[:, 0]
    return keys


@np.errstate(over="ignore")
def tidied(values: Floats) -> Floats:
    """The values, without the rounding errors that sums of decimals gather."""
    return np.round(values, MOST_DECIMALS) + 0.0
