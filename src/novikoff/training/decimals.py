"""Decimal inputs as typed. All true scores then lie on a grid, and the nearest point of it undoes any rounding."""

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError, Option
from novikoff.linear.matrices import check_finite, squared_norms
from novikoff.linear.products import MOST_DECIMALS, tidied
from novikoff.linear.samples import Samples
from novikoff.loops.state import Rule

_FINEST_GRID = 1e14  # points within the size of a score, which floating-point numbers still tell apart with ease


def grid_for(samples: Samples, rule: Rule, weights: Floats, bias: Floats) -> float:
    """The power of ten that makes every score a whole number, in a run that starts from these weights."""
    X = samples.X
    check_finite(X)
    steps = np.array([rule.eta]) if samples.weights is None else tidied(rule.eta * samples.weights)
    of_rows = _decimals(X if isinstance(X, np.ndarray) else X.data)
    of_weights = max(_decimals(steps) + of_rows, _decimals(weights))
    of_scores = max(of_weights + of_rows, _decimals(bias), _decimals(np.array([rule.margin])))
    size = max(steps.max() * (squared_norms(X).max() + 1), np.abs(bias).max())
    if of_scores > MOST_DECIMALS or size * 10.0**of_scores > _FINEST_GRID:
        raise InputError(
            Option("exact", True),
            " is for numbers with few digits, as in an exercise. These scores would have more than 14.",
        )
    return 10.0**of_scores


def _decimals(values: Floats) -> int:
    if values.dtype != np.float64 and not np.array_equal(values, values.astype(np.float64).round(6)):
        raise InputError(Option("exact", True), " needs float64 rows: float32 does not hold decimals as typed.")
    enough = (count for count in range(MOST_DECIMALS + 1) if np.array_equal(values, values.astype(float).round(count)))
    return next(enough, MOST_DECIMALS + 1)
