"""Rows of many features, seen edge-on to the boundary."""

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.model.scorers.base import Scorer, leads_of
from novikoff.model.scorers.linear import Linear
from novikoff.plot.geometry import main_direction, unit


def project(X: Matrix, labels: Integers, scorer: Scorer | None) -> tuple[Floats, list[str]]:
    """Two coordinates for each row, and their names."""
    normal = None
    if scorer is None:
        normal = main_direction(X)
        across = X @ normal - (X @ normal).mean()
        name = "main direction of the rows"
    elif isinstance(scorer, Linear) and len(scorer.bias) == 1:
        normal = unit(scorer.weights[0])
        across = scorer.scores(X)[:, 0] / (normal @ scorer.weights[0] or 1.0)
        name = "signed distance from the boundary"
    else:
        across, name = _by_score(X, labels, scorer)
    along = X @ main_direction(X, normal)
    other = f"main {'' if normal is None else 'remaining '}direction of the {X.shape[1]:,} features"
    return np.column_stack([across, along - along.mean()]), [name, other]


def _by_score(X: Matrix, labels: Integers, scorer: Scorer) -> tuple[Floats, str]:
    scores = scorer.scores(X)
    if scores.shape[1] == 1:
        return scores[:, 0], "score; the boundary is at 0"
    known = np.minimum(labels, scores.shape[1] - 1)
    leads, rivals = leads_of(scores, known)
    if not isinstance(scorer, Linear):
        return leads, "functional margin; errors lie left of 0"
    pairs, pair_of_row = np.unique(np.column_stack([known, rivals]), axis=0, return_inverse=True)
    weights = scorer.weights
    lengths = np.array([np.linalg.norm(weights[own] - weights[rival]) or 1.0 for own, rival in pairs])
    return leads / lengths[pair_of_row.ravel()], "signed distance into the row's own class; errors lie left of 0"
