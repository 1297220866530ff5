"""L2 decay and the cumulative L1 penalty of Tsuruoka, Tsujii and Ananiadou (2009), on each visit."""

import numpy as np

from novikoff.loops.rows import Rows, unsigned
from novikoff.loops.state import Rule, TrainingState

_LEAST_SCALE = 1e-4  # below this, the scale would cost precision


def decay(rule: Rule, state: TrainingState) -> None:
    counters = state.counters[0]
    counters["scale"] *= rule.decay
    if counters["scale"] <= _LEAST_SCALE:
        _fold_in_scale(state, counters["scale"], counters["scale_sum"])
        counters["scale"] = 1.0
        counters["scale_sum"] = 0.0


def _fold_in_scale(state: TrainingState, scale: float, clock: float) -> None:
    """Put the scale into the weights, and let their clock for averaging start again."""
    weights = state.live.weights
    for c in range(len(weights)):
        for column in range(weights.shape[1]):
            if len(state.timed_changes.bias):
                state.timed_changes.weights[c, column] -= weights[c, column] * clock
            weights[c, column] *= scale


def shrink(rows: Rows, i: int, rule: Rule, state: TrainingState) -> None:
    """Move the weights of the row's non-zero columns towards 0 by what they owe, and end the visit."""
    counters = state.counters[0]
    counters["l1_owed"] += rule.shrink
    if len(state.l1_taken):
        _shrink_row(rows, i, state, state.l1_taken, counters["l1_owed"], counters["scale"], counters["scale_sum"])
    counters["scale_sum"] += counters["scale"]


def _shrunk(weight: float, taken: float, owed: float, scale: float) -> float:
    """A weight after the L1 penalty, clipped at 0. With no branch, this runs on vector instructions."""
    sign = 1.0 * (weight > 0) - 1.0 * (weight < 0)
    size = sign * weight - (owed + sign * taken) / scale
    return sign * size * (size > 0) + 0.0


def _shrink_row(
    rows: Rows, i: int, state: TrainingState, taken: np.ndarray, owed: float, scale: float, clock: float
) -> None:
    weights = state.live.weights
    timed_changes = state.timed_changes.weights
    start, stop = rows.span(i)
    for c in range(unsigned(len(weights))):
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            before = weights[c, column]
            shrunk = _shrunk(before, taken[c, column], owed, scale)
            after = shrunk if value != 0 else before
            weights[c, column] = after
            taken[c, column] += scale * (after - before)
            if len(timed_changes):
                timed_changes[c, column] += (after - before) * clock
