"""The loops behind screening, which `runs.screening` explains.

A cone is one row: a unit axis (weights, then bias), then the cosine of the cone's half-angle.
"""

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import Dense, index, vector_dots
from novikoff.loops.weights import Plane


def within_cone(cone: Floats, live: Plane, squared_length: float) -> bool:
    bias = live.bias[0]
    along_axis = vector_dots(live.weights, 0, cone, (0,), 0)[0] + bias * cone[0, -2]
    return along_axis >= cone[0, -1] * np.sqrt(squared_length + bias * bias)


def doubtful_rows(
    rows: Dense, labels: Integers, among: Integers, cone: Floats, sine: float, out: Integers, start: int, stop: int
) -> int:
    """Write to out[start:] those of among[start:stop] that some weights in the cone get wrong, and count them."""
    found = 0
    for position in range(start, stop):
        i = index(among[position])
        ahead = index(among[min(position + 8, stop - 1)])
        lead = (2.0 * labels[i] - 1.0) * (rows.quick_dot(i, cone, ahead) + cone[0, -2])
        is_safe = lead * abs(lead) > sine * sine * (rows.rounding_length(rows.values, i) + 1.0)
        out[start + found] = i
        found += not is_safe
    return found
