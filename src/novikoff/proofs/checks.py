"""Checking proofs with no solver."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from novikoff.data import Matrix, blocks, cells, dense, is_sparse

# Hulls count as meeting when, in every column, the weighted means differ by no more than this share of
# that column's range over the conflicting rows.
TOLERANCE = 1e-12
_EPSILON = 2.0**-52


def _by_blocks(function: Callable[[Matrix], np.ndarray], X: Matrix) -> np.ndarray:
    """For work that copies its rows."""
    return np.concatenate([function(X[block]) for block in blocks(X.shape[0], cells(X) / X.shape[0], 2**17)])


def product(X: Matrix, weights: np.ndarray) -> np.ndarray:
    """X·weightsᵀ in float64."""
    return X @ weights.T if X.dtype == np.float64 else _by_blocks(lambda rows: rows @ weights.T, X)


def squared_norms(X: Matrix) -> np.ndarray:
    if is_sparse(X):
        return _by_blocks(lambda rows: np.ravel(rows.astype(np.float64, copy=False).power(2).sum(axis=1)), X)
    return np.einsum("ij,ij->i", X, X, dtype=np.float64)


def leads_of(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each row's own class is ahead of its best rival, and that rival."""
    if scores.shape[1] == 1:
        return (2 * labels - 1) * scores[:, 0], 1 - labels
    rows, others = np.arange(len(labels)), scores.copy()
    others[rows, labels] = -np.inf
    rivals = others.argmax(axis=1)
    return scores[rows, labels] - others[rows, rivals], rivals


def sure_leads(X: Matrix, labels: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`leads_of`, with the least lead right in sign and to nine digits: exact fractions settle any doubt."""
    with np.errstate(all="ignore"):
        leads, rivals = leads_of(product(X, weights) + bias, labels)
        rounding = 2 * (X.shape[1] + 2) * _EPSILON
        sizes = np.sqrt(squared_norms(X) + 1e-300) * np.sqrt((weights**2).sum(axis=1).max() + 1e-300)
        doubt = rounding * (sizes + np.abs(bias).max()) + 1e-300
        near = np.flatnonzero(~(leads - doubt > (leads + doubt).min()))
        doubt = rounding * (abs(X[near]) @ np.abs(weights).T + np.abs(bias)).max(axis=1) + 1e-300
    if not np.isfinite(leads).all():
        return np.full(len(leads), -np.inf), rivals
    if (leads[near] + doubt).min() > 0:
        for i in near[doubt > 1e-9 * np.abs(leads[near])]:
            leads[i], rivals[i] = _exact_lead(dense(X[[i]])[0], int(labels[i]), weights, bias)
    return leads, rivals


def _exact_lead(row: np.ndarray, own: int, weights: np.ndarray, bias: np.ndarray) -> tuple[float, int]:
    columns = np.flatnonzero(row)
    scores = [
        sum((Fraction(row[column]) * Fraction(vector[column]) for column in columns), Fraction(offset))
        for vector, offset in zip(weights, bias, strict=True)
    ]
    scores = [Fraction(0), *scores] if len(scores) == 1 else scores
    rival = max((c for c in range(len(scores)) if c != own), key=scores.__getitem__)
    return float(scores[own] - scores[rival]), rival


def distances(X: Matrix, labels: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> tuple[float, float]:
    """The nearest row's distance to a boundary, and the same on rows extended by a constant 1."""
    leads, rivals = sure_leads(X, labels, weights, bias)
    if not leads.min() > 0:
        return 0.0, 0.0
    size = np.abs(weights).max() or 1.0  # keeps the squares in range
    lengths: Any = np.linalg.norm(weights / size)
    if len(weights) > 1:
        products = (weights / size) @ (weights / size).T
        squares = products.diagonal()
        lengths = np.sqrt(np.maximum(squares[labels] + squares[rivals] - 2 * products[labels, rivals], 1e-300))
    extended = np.column_stack([weights, bias])
    largest = np.abs(extended).max()
    with np.errstate(divide="ignore"):
        return float((leads / size / lengths).min()), float(leads.min() / largest / np.linalg.norm(extended / largest))


def radius_of(X: Matrix, classes: int, fit_intercept: bool) -> float:
    """Novikoff's R. A multiclass update changes two weight vectors, hence its √2."""
    return float(np.sqrt((squared_norms(X).max() + fit_intercept) * (2 if classes > 2 else 1)))


def conflict_holds(X: Matrix, own: np.ndarray, rivals: np.ndarray, weights: np.ndarray, fit_intercept: bool) -> bool:
    """Whether the updates on these rows, so weighted, cancel: then no weights can be right on all of them."""
    if not (np.isfinite(weights).all() and (weights >= 0).all() and (own != rivals).all()):
        return False
    if not abs(weights.sum() - 2) <= 2 * TOLERANCE:
        return False
    X, own, rivals, weights = X[weights > 0], own[weights > 0], rivals[weights > 0], weights[weights > 0]
    X = X[:, np.unique(X.indices)] if is_sparse(X) else X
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
