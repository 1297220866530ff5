"""The loops behind screening; `training.screening` explains it.

A cone is one row: a unit axis (weights, then bias), then the cosine of the cone's half-angle.
"""

import numpy as np

from novikoff.loops.rows import Dense, vector_dots
from novikoff.loops.state import Plane


def within_cone(cone: np.ndarray, live: Plane, squared_reach: float) -> bool:
    bias = live.bias[0]
    along = vector_dots(live.weights, 0, cone, (0,), 0)[0] + bias * cone[0, -2]
    return along >= cone[0, -1] * np.sqrt(squared_reach + bias * bias)


def doubtful_rows(
    rows: Dense,
    labels: np.ndarray,
    among: np.ndarray,
    cone: np.ndarray,
    sine: float,
    out: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """Write to out[start:] those of among[start:stop] that some weights in the cone get wrong; count them."""
    found = 0
    for position in range(start, stop):
        i, ahead = int(among[position]), int(among[min(position + 8, stop - 1)])
        lead = (2.0 * labels[i] - 1.0) * (rows.quick_dot(i, cone, 0, ahead) + cone[0, -2])
        out[start + found] = i
        found += not lead * abs(lead) > sine * sine * (rows.squared_norm(i) + 1.0)
    return found
