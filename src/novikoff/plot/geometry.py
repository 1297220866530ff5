"""Planes cut to a box, with no division by a weight, and directions to look along."""

from itertools import product

import numpy as np

from novikoff.base.arrays import Matrix, dense, is_sparse


def box_around(points: np.ndarray) -> np.ndarray:
    """Each axis's low and high limit."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    room = np.where(high > low, 0.12 * (high - low), np.maximum(np.abs(high) * 1e-3, 1.0))
    return np.column_stack([low - room, high + room])


def cut(weights: np.ndarray, bias: float, box: np.ndarray, positive_side: bool = False) -> np.ndarray:
    """The corners, in order, of the part of a 2D or 3D box where w·x + b = 0, or where it is at least 0."""
    picks = np.array(list(product((0, 1), repeat=len(box))))
    corners = box[np.arange(len(box)), picks]
    scores = corners @ weights + bias
    is_kept = scores >= 0 if positive_side else (scores == 0) & weights.any()
    is_an_edge = np.abs(picks[:, None] - picks).sum(axis=2) == 1
    below, above = np.nonzero(is_an_edge & (scores[:, None] < 0) & (scores > 0))
    shares = scores[below] / (scores[below] - scores[above])
    crossings = corners[below] + (corners[above] - corners[below]) * shares[:, None]
    points = np.concatenate([corners[is_kept], crossings])
    if len(points) < 3:
        return points
    spread = (points - points.mean(axis=0)) / np.ptp(box, axis=1)
    across, up = np.linalg.svd(spread)[2][:2] @ spread.T
    return points[np.arctan2(up, across).argsort()]


def split_at(corners: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The 2D polygon with an added corner wherever an edge passes a limit of the box.

    Chrome's PDF viewer pulls far corners inwards, which would otherwise move the edges that are in view.
    """
    points = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            shares = (box.T - start) / (end - start)
        points += [start, *(start + share * (end - start) for share in np.sort(shares[(shares > 0) & (shares < 1)]))]
    return np.reshape(points, (-1, 2))


def hull(points: np.ndarray) -> np.ndarray:
    """The corners of the convex hull of 2D points, in order."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return points[ConvexHull((points - points[0]) / np.ptp(box_around(points), axis=1)).vertices]
    except QhullError:  # they lie on one line
        return points[np.lexsort(points.T)[[0, -1]]]


def main_direction(X: Matrix, besides: np.ndarray | None = None) -> np.ndarray:
    """The unit vector along which the rows spread most, at right angles to `besides`, by power iteration."""
    mean = np.ravel(X.mean(axis=0))
    if not is_sparse(X):
        X = dense(X) - mean
        mean = np.zeros_like(mean)
    direction: np.ndarray = np.random.RandomState(0).standard_normal((X.shape[1],))
    for _ in range(30):
        direction = dense((X @ direction - mean @ direction) @ X)
        if besides is not None:
            direction -= besides * (besides @ direction)
        direction = unit(direction)
    return direction


def unit(vector: np.ndarray) -> np.ndarray:
    scaled = vector / (np.abs(vector).max() or 1.0)
    return scaled / (np.linalg.norm(scaled) or 1.0)
