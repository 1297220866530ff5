"""Non-negative least squares, as in chapter 23 of Lawson and Hanson (1974). Every proof is found through it.

SciPy has it too, but takes longer to import than a small table takes to train.
"""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import index, unsigned, vector_dots

OUT_OF_STEPS = -1


class LeastSquares(NamedTuple):
    """The weighted sum of some rows that is nearest to a target, and a QR factorisation of those rows."""

    weights: Floats  # of all the rows; zeros at first
    chosen: Integers  # all the rows: first those whose weight is above 0
    axes: Floats  # orthonormal rows, of which the first few span the chosen ones; the identity at first
    target: Floats  # along those axes
    triangle: Floats  # each chosen row along those axes
    slopes: Floats  # room for a number for each row,
    room: Floats  # and for one more row


def fit_target(rows: Floats, fit: LeastSquares, steps: int) -> int:
    """Solve by Lawson and Hanson's active-set method. Returns how many rows it has chosen, or OUT_OF_STEPS."""
    count = index(0)
    while count < min(len(fit.axes), len(rows)) and _choose_a_row(rows, fit, count):
        count += 1
        while True:
            steps -= 1
            if steps < 0:
                return OUT_OF_STEPS
            if _move_weights(fit, count):
                break
            for place in range(count - 1, -1, -1):
                if not fit.weights[fit.chosen[place]] > 0:
                    _drop_row(fit, place, count)
                    count -= 1
    return count


def _choose_a_row(rows: Floats, fit: LeastSquares, count: int) -> bool:
    """Choose the row that points most nearly along the residual and is outside the chosen rows' span, if any is."""
    size = len(fit.axes)
    residual = fit.room[0]
    residual[:] = 0.0
    for axis in range(count, size):
        direction = fit.axes[axis]
        length = fit.target[axis]
        for column in range(unsigned(size)):
            residual[column] += length * direction[column]
    for place in range(count, len(rows)):
        ahead = fit.chosen[min(place + 1, len(rows) - 1)]
        fit.slopes[place] = vector_dots(rows, fit.chosen[place], fit.room, (0,), ahead)[0]
    while True:
        best = count
        for place in range(count, len(rows)):
            if fit.slopes[place] > fit.slopes[best]:
                best = place
        if not fit.slopes[best] > 0:
            return False
        fit.slopes[best] = 0.0
        row = fit.chosen[best]
        along = fit.triangle[count]
        whole = 0.0
        new = 0.0
        gain = 0.0
        for axis in range(size):
            along[axis] = vector_dots(fit.axes, axis, rows, (row,), axis + 1)[0]
            whole += along[axis] ** 2
            if axis >= count:
                new += along[axis] ** 2
                gain += along[axis] * fit.target[axis]
        if new > 1e-28 * whole and gain > 0:
            fit.chosen[best] = fit.chosen[count]
            fit.chosen[count] = row
            for axis in range(size - 2, count - 1, -1):
                _turn(fit, axis, count, count + 1)
            return True


def _move_weights(fit: LeastSquares, count: int) -> bool:
    """Move towards the least-squares weights of the chosen rows until one is 0. Says whether they got there."""
    best = fit.room[0]
    for place in range(count):
        best[place] = fit.target[place]
    for place in range(count - 1, -1, -1):
        along = fit.triangle[place]
        weight = best[place] / along[place]
        best[place] = weight
        for earlier in range(unsigned(place)):
            best[earlier] -= weight * along[earlier]
    share = np.inf
    blocker = index(0)
    for place in range(count):
        weight = fit.weights[fit.chosen[place]]
        if best[place] <= 0 and weight / (weight - best[place]) < share:
            share = weight / (weight - best[place])
            blocker = place
    for place in range(count):
        weight = fit.weights[fit.chosen[place]]
        fit.weights[fit.chosen[place]] = best[place] if share == np.inf else weight + share * (best[place] - weight)
    if share < np.inf:
        fit.weights[fit.chosen[blocker]] = 0.0
    return share == np.inf


def _drop_row(fit: LeastSquares, place: int, count: int) -> None:
    row = fit.chosen[place]
    fit.weights[row] = 0.0
    for later in range(place, count - 1):
        fit.chosen[later] = fit.chosen[later + 1]
        for axis in range(count):
            fit.triangle[later, axis] = fit.triangle[later + 1, axis]
    fit.chosen[count - 1] = row
    for later in range(place, count - 1):
        _turn(fit, later, later, count - 1)


def _turn(fit: LeastSquares, axis: int, first: int, stop: int) -> None:
    """Apply a Givens rotation to this axis and the next, so that the chosen row `first` is 0 along the next."""
    length = np.sqrt(fit.triangle[first, axis] ** 2 + fit.triangle[first, axis + 1] ** 2)
    if length == 0:
        return
    cosine = fit.triangle[first, axis] / length
    sine = fit.triangle[first, axis + 1] / length
    _rotate(fit.axes[axis], fit.axes[axis + 1], cosine, sine)
    _rotate(fit.target[axis : axis + 1], fit.target[axis + 1 :], cosine, sine)
    for place in range(first, stop):
        _rotate(fit.triangle[place][axis : axis + 1], fit.triangle[place][axis + 1 :], cosine, sine)
    fit.triangle[first, axis + 1] = 0.0


def _rotate(xs: Floats, ys: Floats, cosine: float, sine: float) -> None:
    for place in range(unsigned(len(xs))):
        x = xs[place]
        xs[place] = cosine * x + sine * ys[place]
        ys[place] = cosine * ys[place] - sine * x
