"""L2 decay and the cumulative L1 penalty of Tsuruoka, Tsujii and Ananiadou (2009), on each visit."""

from novikoff.loops.rows import Rows
from novikoff.loops.state import Rule, State


def decay(rule: Rule, state: State) -> None:
    tally = state.tally[0]
    tally["scale"] *= rule.decay
    if tally["scale"] > 1e-4:
        return
    # Fold the scale into the weights before it costs precision, and restart the averaging clock.
    weights, lag = state.live.weights, state.lag.weights
    for c in range(len(weights)):
        for column in range(weights.shape[1]):
            if len(lag):
                lag[c, column] -= weights[c, column] * tally["mass"]
            weights[c, column] *= tally["scale"]
    tally["scale"], tally["mass"] = 1.0, 0.0


def shrink(rows: Rows, i: int, rule: Rule, state: State) -> None:
    """Move the weights of the row's non-zero columns towards 0 by what they owe, and end the visit."""
    tally, weights = state.tally[0], state.live.weights
    scale = tally["scale"]
    tally["owed"] += rule.shrink
    start, stop = rows.span(i)
    for c in range(len(state.shrunk)):
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            if value == 0:
                continue
            before = weights[c, column]
            if before > 0:
                weights[c, column] = max(0.0, before - (tally["owed"] + state.shrunk[c, column]) / scale)
            elif before < 0:
                weights[c, column] = min(0.0, before + (tally["owed"] - state.shrunk[c, column]) / scale)
            state.shrunk[c, column] += scale * (weights[c, column] - before)
            if len(state.lag.bias):
                state.lag.weights[c, column] += (weights[c, column] - before) * tally["mass"]
    tally["mass"] += scale
