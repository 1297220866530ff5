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
