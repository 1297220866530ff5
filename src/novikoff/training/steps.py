"""More knots where the data has a sharp step, which a straight piece between two quantiles would blur."""

from dataclasses import replace

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, dense
from novikoff.linear.basis import slots_and_shares
from novikoff.loops.curves import GAP
from novikoff.loops.rows import SLOTS
from novikoff.model.scorers.curves import Curves
from novikoff.training.knots import KnotSurvey

_MOST_COLUMNS = 8
_MOST_STEPS = 5  # in a curve; each takes two of its knots
_LEAST_ROWS = 15  # on each side of a step
_SURENESS = 4.5  # standard deviations, which chance hardly reaches anywhere along a few columns


def with_knots_at_steps(
    survey: KnotSurvey, curves: Curves, features: Integers, X: Matrix, residuals: Floats
) -> KnotSurvey:
    """The survey with two knots around each step that these curves miss in the first few of these features."""
    features = features[np.isin(features, survey.curved)][:_MOST_COLUMNS]
    if len(residuals) < 20 * _LEAST_ROWS:
        return survey
    for feature, values in zip(features, dense(X[:, features]).T, strict=True):
        if not (beside_steps := _steps_in(values, residuals)):
            continue
        curve = survey.curved.searchsorted(feature)
        old = curves.basis.knots_of(feature)
        knots = _joined(old, curves.linear.weights[:, curves.basis.starts[feature] :][:, : len(old)], beside_steps)
        places = survey.places.copy()
        places[curve] = np.pad(knots, (0, SLOTS - len(knots)), constant_values=np.inf)
        survey = replace(survey, places=places)
        slots, parts = slots_and_shares(survey.basis, np.full(len(values), feature), values)
        shares = survey.shares.copy()
        shares[curve] = np.bincount(slots.ravel() - survey.basis.starts[feature], parts.ravel(), SLOTS + 1)[:SLOTS]
        shares[curve] /= len(values)
        survey = replace(survey, shares=shares)
    return survey


def _steps_in(values: Floats, residuals: Floats) -> list[float]:
    """The values just below and just above each place where the residuals' mean jumps."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    side = max(_LEAST_ROWS, len(order) // 200)
    if len(order) <= 2 * side:
        return []
    values = values[order]
    residuals = residuals[order]
    sums, squares = (np.pad(each.cumsum(axis=0), ((1, 0), (0, 0))) for each in (residuals, residuals**2))
    jumps = sums[2 * side :] - 2 * sums[side:-side] + sums[: -2 * side]
    strengths = (np.abs(jumps) / np.sqrt(squares[2 * side :] - squares[: -2 * side] + side / 4)).max(axis=1)
    below = values[side - 1 : -side]
    above = values[side : len(values) - side + 1]
    strengths[below == above] = 0.0
    found: list[float] = []
    while len(found) < 2 * _MOST_STEPS and strengths.max() > _SURENESS:
        place = int(strengths.round(6).argmax())
        found += [below[place], above[place]]
        strengths[max(place - side + 1, 0) : place + side] = 0.0
    return found


def _joined(knots: Floats, heights: Floats, wanted: list[float]) -> Floats:
    """The wanted knots, the two ends, and as many of the other knots as fit. Those that bend the curve most stay."""
    kept = {*wanted, knots[0], knots[-1]}
    bends = np.abs(np.diff(heights, 2)).sum(axis=0)
    others = [knot for knot in knots[1:-1][np.argsort(-bends, kind="stable")] if knot not in kept]
    return np.array(sorted([*kept, *others[: GAP - len(kept)]]), np.float64)
