"""Loops over all rows with weights that do not change. Each takes a range of rows, so that threads can share it."""

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import EPSILON, Rows, index, rounding_bound, unsigned

UNSURE = -1


def exact_scores(rows: Rows, weights: Floats, bias: Floats, out: Floats, start: int, stop: int) -> None:
    """Fill `out` with w·x + b, summed left to right."""
    for i in range(start, stop):
        if len(bias) == 1:
            out[i, 0] = rows.dot(i, weights) + bias[0]
            continue
        rows.dots(i, weights, out[i])
        for c in range(len(bias)):
            out[i, c] += bias[c]


def add_columns(a: Floats, b: Floats, c: Floats, d: Floats, weights: Floats, scores: Floats) -> None:
    """Add four columns' terms to some rows' scores, left to right. `weights` and `scores` have a row for each class."""
    for vector in range(len(scores)):
        own = scores[vector]
        w = weights[vector, 0], weights[vector, 1], weights[vector, 2], weights[vector, 3]
        for i in range(len(own)):
            own[i] = own[i] + a[i] * w[0] + b[i] * w[1] + c[i] * w[2] + d[i] * w[3]


def sure_classes(
    rows: Rows, weights: Floats, bias: Floats, scores: Floats, out: Integers, start: int, stop: int
) -> int:
    """Fill `out` with class numbers, or UNSURE where only exact sums can tell, and count those rows.

    `scores` is room for one row's.
    """
    longest_weights = 0.0
    for c in range(len(bias)):
        longest_weights = max(longest_weights, rows.rounding_length(weights, c))
    unsure = 0
    for i in range(start, stop):
        ahead = min(i + 8, stop - 1)
        if len(bias) == 1:
            score = rows.quick_dot(i, weights, ahead) + bias[0]
            winner = index(score > 0)
            lead = abs(score)
        else:
            rows.quick_dots(i, weights, ahead, scores)
            winner, lead = _winner_and_lead(scores, bias)
        if rounding_bound(rows, rows.rounding_length(rows.values, i), longest_weights) < lead < np.inf:
            out[i] = winner
        else:
            out[i] = UNSURE
            unsure += 1
    return unsure


def _winner_and_lead(products: Floats, bias: Floats) -> tuple[int, float]:
    winner = index(0)
    best = -np.inf
    second = -np.inf
    size = 0.0
    for c in range(len(bias)):
        score = products[unsigned(c)] + bias[unsigned(c)]
        size += abs(score)
        if score > best:
            winner = c
            second = best
            best = score
        elif score > second:
            second = score
    return winner, best - second - 4 * EPSILON * size


def add_moments(rows: Rows, active: Integers, origin: Floats, sums: Floats, start: int, stop: int) -> None:
    """Add each column's count, sum, sum of squares and peak of its non-zeros to the four rows of `sums`.

    The two sums are taken about `origin`, row after row. Zeros are left out, so any storage gives the same bits.
    """
    for place in range(start, stop):
        i = index(active[place])
        first, last = rows.span(i)
        for position in range(first, last):
            column, value = rows.entry(i, position)
            present = np.float64(value != 0)
            deviation = (value - origin[column]) * present
            sums[0, column] += present
            sums[1, column] += deviation
            sums[2, column] += deviation * deviation
            sums[3, column] = max(sums[3, column], abs(value))


def add_tallies(values: Floats, tallies: Floats) -> None:
    """Accumulate each column's count, sum, minimum and maximum. A gap is left out, and infinity is not summed."""
    counts = tallies[0]
    sums = tallies[1]
    least = tallies[2]
    greatest = tallies[3]
    for i in range(len(values)):
        row = values[i]
        for column in range(unsigned(len(row))):
            value = row[column]
            counts[column] += value == value
            sums[column] += value if abs(value) < np.inf else 0.0
            least[column] = value if value < least[column] else least[column]
            greatest[column] = value if value > greatest[column] else greatest[column]
