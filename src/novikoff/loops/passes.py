"""Pass after pass: row orders and the history, around `rule.sweep`."""

import numpy as np

from novikoff.loops.rows import Rows
from novikoff.loops.rule import sweep
from novikoff.loops.scoring import count_errors
from novikoff.loops.state import CONVERGED, IN_ORDER, PAUSED, Plane, Rule, State, Task


def scramble(value: np.uint64) -> np.uint64:
    """The SplitMix64 mixer (Steele, Lea and Flood, 2014). Counting through it gives random bits."""
    value = value * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def below(limit: int, stream: np.uint64, counter: int) -> np.uint64:
    fraction = np.int64(scramble(stream + np.uint64(counter)) >> np.uint64(11)) * 2.0**-53
    return np.uint64(np.int64(fraction * limit))


def draw_order(active: np.ndarray, visits: np.ndarray, seed: int, draw: int) -> None:
    """End `visits` with a shuffle of the active rows, and fill any room before it with random ones.

    The first mistake among random rows is uniform among all mistakes, so random picking needs no rescan.
    The order depends on the seed and the draw's number alone, which makes runs resumable.
    """
    stream = scramble(scramble(np.uint64(seed + 1)) + np.uint64(draw))
    spare = len(visits) - len(active)
    for position in range(spare):
        visits[position] = active[below(len(active), stream, len(active) + position)]
    shuffled = visits[spare:]
    for position in range(len(active)):
        other = below(position + 1, stream, position)
        shuffled[position] = shuffled[other]
        shuffled[other] = active[position]


def plain_sweep(
    rows: Rows,
    task: Task,
    rule: Rule,
    state: State,
    visits: np.ndarray,
    cursors: np.ndarray,
    log: np.ndarray,
    cone: np.ndarray,
) -> int:
    """`sweep` with its options visibly off, so that the compiler makes a lean copy for the textbook's case."""
    off = task.gain[:0]
    task = Task(task.labels, off, task.active, off, off, 0.0)
    rule = Rule(
        rule.eta, rule.margin, rule.forgiven, rule.bias_rate, rule.ordering, rule.seed, True, False, False, 1.0, 0.0
    )
    state = State(state.live, Plane(state.lag.weights, off, off), state.shrunk, state.tally)
    return sweep(rows, task, rule, state, visits, cursors, log, cone)


def run_passes(
    rows: Rows,
    task: Task,
    rule: Rule,
    state: State,
    visits: np.ndarray,
    cursors: np.ndarray,
    history: np.ndarray,
    log: np.ndarray,
    cone: np.ndarray,
) -> int:
    """Train until a clean pass or one of the cursor's limits. The next call goes on from there."""
    tally, cursor = state.tally[0], cursors[0]
    extras = len(task.importance) + len(task.gain) + len(state.lag.bias) + rule.penalised + rule.dual
    while tally["passes"] < cursor["stop_pass"] and cursor["quota"] > 0:
        if cursor["end"] == 0:
            if rule.ordering != IN_ORDER:
                draw_order(task.active, visits, rule.seed, tally["draws"])
                tally["draws"] += 1
            cursor["end"] = len(visits)

        if cursor["position"] < cursor["end"]:
            if tally["updates"] >= cursor["stop_update"]:
                return PAUSED
            if rule.two_classes and not extras:
                outcome = plain_sweep(rows, task, rule, state, visits, cursors, log, cone)
            else:
                outcome = sweep(rows, task, rule, state, visits, cursors, log, cone)
            if outcome != PAUSED or cursor["position"] < cursor["end"]:
                return outcome

        clean = cursor["pass_updates"] == 0
        errors = 0.0 if clean else np.nan
        # A penalty moves the weights during a clean pass too, so they are checked once more.
        if rule.penalised if clean else tally["passes"] < cursor["count_until"]:
            errors = count_errors(rows, task, state, rule.forgiven, cursor["radius"])
            cursor["quota"] -= len(task.active)
        record = history[min(tally["passes"], len(history) - 1)]
        record["updates"], record["loss"] = cursor["pass_updates"], cursor["pass_loss"]
        record["errors"], record["pocket_errors"] = errors, np.nan
        tally["passes"] += 1
        cursor["position"] = cursor["end"] = cursor["pass_updates"] = 0
        cursor["pass_loss"], cursor["measuring"] = 0.0, False
        if clean and errors == 0:
            return CONVERGED
    return PAUSED
