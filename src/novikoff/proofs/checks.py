"""Checking proofs with no solver."""

from fractions import Fraction

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, blocks, cells, dense
from novikoff.linear.matrices import squared_norms
from novikoff.linear.narrowing import UsedColumns
from novikoff.loops.rows import EPSILON
from novikoff.model.scorers.base import leads_of

# Hulls count as meeting when, in every column, the weighted means differ by no more than this share of
# that column's range over the conflicting rows.
TOLERANCE = 1e-12


def quick_leads(X: Matrix, labels: Integers, weights: Floats, bias: Floats) -> tuple[Floats, Integers]:
    """Each row's lead and best rival, as in `leads_of`, by matrix products on a block of rows at a time."""
    copied = 0 if isinstance(X, np.ndarray) and X.dtype == np.float64 else cells(X) / X.shape[0]
    leads = np.empty(len(labels))
    rivals = np.empty(len(labels), np.intp)
    with np.errstate(all="ignore"):
        for block in blocks(len(labels), len(bias) + copied, 2**17):
            rows = X if block.stop - block.start == len(labels) else X[block]
            leads[block], rivals[block] = leads_of(rows @ weights.T + bias, labels[block])
    return leads, rivals


def sure_leads(X: Matrix, labels: Integers, weights: Floats, bias: Floats) -> tuple[Floats, Integers]:
    """Each row's lead and best rival. Exact fractions make the least lead right in sign and to nine digits."""
    leads, rivals = quick_leads(X, labels, weights, bias)
    if not np.isfinite(leads).all():
        return np.full(len(leads), -np.inf), rivals
    rounding = 2 * (X.shape[1] + 2) * EPSILON
    with np.errstate(all="ignore"):
        sizes = np.sqrt(squared_norms(X) + 1e-300) * np.sqrt((weights**2).sum(axis=1).max() + 1e-300)
        doubt = rounding * (sizes + np.abs(bias).max()) + 1e-300
        near = np.flatnonzero(~(leads - doubt > (leads + doubt).min()))
        doubt = rounding * (abs(X[near]) @ np.abs(weights).max(axis=0) + np.abs(bias).max()) + 1e-300
    if (leads[near] + doubt).min() > 0:
        for i in near[doubt > 1e-9 * np.abs(leads[near])]:
            leads[i], rivals[i] = _exact_lead(dense(X[[i]])[0], int(labels[i]), weights, bias)
            if leads[i] <= 0:
                break
    return leads, rivals


def _exact_lead(row: Floats, own: int, weights: Floats, bias: Floats) -> tuple[float, int]:
    columns = np.flatnonzero(row)
    scores = [
        sum((Fraction(row[column]) * Fraction(vector[column]) for column in columns), Fraction(offset))
        for vector, offset in zip(weights, bias, strict=True)
    ]
    scores = [Fraction(0), *scores] if len(scores) == 1 else scores
    rival = max((c for c in range(len(scores)) if c != own), key=scores.__getitem__)
    return float(scores[own] - scores[rival]), rival


def distances(X: Matrix, labels: Integers, weights: Floats, bias: Floats) -> tuple[float, float]:
    """The nearest row's distance to a boundary, and the same on rows extended by a constant 1."""
    leads, rivals = sure_leads(X, labels, weights, bias)
    if not leads.min() > 0:
        return 0.0, 0.0
    size = np.abs(weights).max() or 1.0  # keeps the squares in range
    lengths = np.full(len(leads), np.linalg.norm(weights / size))
    if len(weights) > 1:
        pairs, pair_of_row = np.unique(labels.astype(np.int64) * len(weights) + rivals, return_inverse=True)
        gaps = (
            (weights[own] - weights[rival]) / size for own, rival in zip(*np.divmod(pairs, len(weights)), strict=True)
        )
        lengths = np.array([np.linalg.norm(gap) for gap in gaps])[pair_of_row]
    extended = np.column_stack([weights, bias])
    largest = np.abs(extended).max()
    with np.errstate(divide="ignore"):
        margin = (leads / size / lengths).min()
    return float(margin), float(leads.min() / largest / np.linalg.norm(extended / largest))


def radius_of(X: Matrix, classes: int, fit_intercept: bool) -> float:
    """Novikoff's R. A multiclass update changes two weight vectors, hence its √2."""
    return float(np.sqrt((squared_norms(X).max() + fit_intercept) * (2 if classes > 2 else 1)))


def conflict_holds(X: Matrix, own: Integers, rivals: Integers, weights: Floats, fit_intercept: bool) -> bool:
    """Whether the updates on these rows, so weighted, cancel: then no weights can be right on all of them."""
    if not (np.isfinite(weights).all() and (weights >= 0).all() and (own != rivals).all()):
        return False
    if not abs(weights.sum() - 2) <= 2 * TOLERANCE:
        return False
    held = weights > 0
    X = UsedColumns.of(X[held]).narrow(X[held])
    own = own[held]
    rivals = rivals[held]
    weights = weights[held]
    involved = np.union1d(own, rivals)[:, None]
    signed = weights * ((own == involved).astype(np.float64) - (rivals == involved))
    if fit_intercept and np.abs(signed.sum(axis=1)).max() > TOLERANCE:
        return False
    for block in blocks(X.shape[1], X.shape[0]):
        values = dense(X[:, block])
        values = values - values[0] if fit_intercept else values
        extent = np.ptp(values, axis=0) if fit_intercept else np.abs(values).max(axis=0)
        if not (np.abs(signed @ values) <= TOLERANCE * extent).all():
            return False
    return True
