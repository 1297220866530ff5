"""The nearest curves and tables that only rise, or only fall, with some features."""

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.linear.basis import Basis
from novikoff.linear.pairs import Pairs
from novikoff.loops.curves import NO_CURVE
from novikoff.loops.rows import SIDE

_LEAST_RISE = 1e-9  # of the largest weight, from knot to knot, so that rounding cannot turn a level stretch round


def made_monotone(weights: Floats, directions: Integers, basis: Basis, pairs: Pairs | None) -> Floats:
    """One weight vector after isotonic regression. `directions` has 1, -1 or 0 for each feature."""
    weights = weights.copy()
    rise = _LEAST_RISE * np.abs(weights).max()
    for feature in np.flatnonzero(directions).tolist():
        first = basis.starts[feature]
        direction = directions[feature]
        curve = basis.knots.curve_of[feature]
        if curve == NO_CURVE:
            weights[first] = direction * max(direction * weights[first], 0.0)
            continue
        values = weights[first : first + len(basis.knots_of(feature))]
        _straighten(values, basis.shares[curve], direction)
        _make_sure(values[None], direction, rise)
    if pairs is None:
        return weights
    for table, members in zip(weights[basis.starts[-1] :].reshape(-1, SIDE, SIDE), pairs.members, strict=True):
        sides = []
        for lines, axis in zip((table.T, table), members, strict=True):
            if direction := directions[pairs.features[axis, 0]]:
                sides.append((lines[:, : np.isfinite(pairs.knots[axis]).sum()], direction))
                for line in sides[-1][0]:
                    _straighten(line, pairs.axis_shares[axis], direction)
        for lines, direction in sides:  # straightening one way may have bent the other
            _make_sure(lines, direction, rise)
    return weights


def _straighten(values: Floats, shares: Floats, direction: int) -> None:
    from scipy.optimize import isotonic_regression

    values[:] = isotonic_regression(values, weights=shares[: len(values)] + 1e-9, increasing=direction > 0).x


def _make_sure(lines: Floats, direction: int, rise: float) -> None:
    lines[:] = direction * (np.maximum.accumulate(direction * lines, axis=1) + rise * np.arange(lines.shape[1]))
