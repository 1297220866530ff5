"""The weights, their average and its clock, and the one update that every kind of perceptron makes.

A change that is made at time t is missing from the weights of the t visits before it. So the average is the live
weights, less the sum of each change × its time, over the time now. `timed_changes` keeps that sum.
"""

from typing import Annotated, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.parts import Shape
from novikoff.loops.rows import Rows

NOTHING = np.zeros(0)


class Plane(NamedTuple):
    """One weight vector for two classes, or one for each of three or more."""

    weights: Annotated[Floats, Shape("vectors", "weights")]
    bias: Annotated[Floats, Shape("vectors")]
    step_sum: Annotated[Floats, Shape("vectors")]  # of η·y over the updates; see `state.Centring`


class Weights(NamedTuple):
    live: Plane
    timed_changes: Plane  # empty if there is no average
    clock: float
    scale: float  # the true weights are scale × live.weights, which makes L2 decay cheap
    scaled_clock: float  # the sum of the scale over the visits: without a penalty, the clock itself


class Example(NamedTuple):
    """What a mistake adds to a weight vector, for a step of 1."""

    rows: Rows
    row: int
    bias_rate: float  # 1 with an intercept, 0 without
    dual: bool  # it adds 1 to the row's α, and not the row itself
    gain: Floats  # and the rest are for standardised columns; see `state.Centring`
    is_centred: bool
    centring: float


def plain_example(rows: Rows, row: int) -> Example:
    return Example(rows, row, 1.0, False, NOTHING, False, 0.0)


def update(weights: Weights, example: Example, c: int, step: float) -> None:
    """Move weight vector c by `step`, which is η·y, and let the average know when that was."""
    _move(weights.live, example, c, step / weights.scale, step)
    if len(weights.timed_changes.bias):
        note_the_time(weights, example, c, step)


def note_the_time(weights: Weights, example: Example, c: int, step: float) -> None:
    _move(weights.timed_changes, example, c, step / weights.scale * weights.scaled_clock, step * weights.clock)


def _move(plane: Plane, example: Example, c: int, step: float, bias_step: float) -> None:
    if example.dual:
        plane.weights[c, example.row] += step  # α·y ← α·y + η·y
    else:
        example.rows.add_to(example.row, plane.weights, c, step, example.gain)  # w ← w + η·y·x
    plane.bias[c] += bias_step * example.bias_rate  # b ← b + η·y
    if example.is_centred:
        plane.bias[c] += step * example.centring
        plane.step_sum[c] += step


def average_of(weights: Weights) -> Plane:
    live = weights.live
    timed = weights.timed_changes
    mean = timed.weights / -weights.clock
    share = weights.scaled_clock / weights.clock
    mean += live.weights if share == 1 else live.weights * share
    return Plane(mean, live.bias - timed.bias / weights.clock, live.step_sum - timed.step_sum / weights.clock)
