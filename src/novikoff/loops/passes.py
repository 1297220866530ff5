"""Pass after pass: row orders and the history, around `rule.sweep`."""

import numpy as np

from novikoff.loops.rows import Rows, index
from novikoff.loops.rule import sweep
from novikoff.loops.scoring import Search, find
from novikoff.loops.shuffling import draw_order
from novikoff.loops.state import NO_SHUFFLE, Halt, Rule, Task, TrainingState, Walk
from novikoff.loops.walk import allow_for
from novikoff.loops.weights import Plane


def run_passes(rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> None:
    """Train until a clean pass or one of the cursor's limits. The next call goes on from there."""
    cursor = walk.cursor[0]
    counters = state.counters[0]
    cursor["halt"] = Halt.AT_A_LIMIT.value
    longest_weights = 0.0
    for c in range(len(walk.scores)):
        longest_weights = max(longest_weights, rows.rounding_length(state.live.weights, c))
        longest_weights = max(longest_weights, rows.rounding_length(walk.judge.weights, c))
    allow_for(rows, rule, walk.cursor, 4 * longest_weights)

    while cursor["passes"] < cursor["stop_pass"] and cursor["visits_left"] > 0:
        if cursor["end"] == 0:
            if walk.seed != NO_SHUFFLE:
                draw_order(task.active, walk.order, walk.seed, counters["shuffles"])
                counters["shuffles"] += 1
            if walk.steps_on_all:
                _copy(state.live, walk.judge)
            cursor["end"] = len(walk.order)

        start = cursor["position"]
        if start < cursor["end"] and counters["updates"] < cursor["stop_update"]:
            cursor["stop"] = min(cursor["end"], start + cursor["visits_left"])
            cursor["clock_at_start"] = counters["visits"] - start
            sweep(rows, task, rule, state, walk)
            counters["visits"] += cursor["position"] - start
            cursor["visits_left"] -= cursor["position"] - start
        if cursor["position"] < cursor["end"] or cursor["halt"] != Halt.AT_A_LIMIT.value:
            return

        if walk.steps_on_all and cursor["pass_updates"]:
            cursor["pass_updates"] = 1
            counters["updates"] += 1
        record = walk.history[min(cursor["passes"], len(walk.history) - 1)]
        record["updates"] = cursor["pass_updates"]
        record["loss"] = cursor["pass_loss"]
        record["errors"] = np.nan
        record["pocket_errors"] = np.nan
        if cursor["passes"] < cursor["count_errors_until"]:
            record["errors"] = count_errors(rows, task, rule, state, walk)
            cursor["visits_left"] -= len(task.active)
        cursor["passes"] += 1
        cursor["position"] = 0
        cursor["end"] = 0
        cursor["pass_updates"] = 0
        cursor["pass_loss"] = 0.0
        cursor["measuring_rows"] = False
        if record["updates"] == 0:
            cursor["halt"] = Halt.CLEAN_PASS.value
            return


def _copy(source: Plane, target: Plane) -> None:
    for c in range(len(source.bias)):
        for column in range(source.weights.shape[1]):
            target.weights[c, column] = source.weights[c, column]
        target.bias[c] = source.bias[c]
        target.step_sum[c] = source.step_sum[c]


def count_errors(rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> float:
    """The weight of the training rows whose class the live weights would not predict."""
    rounding = walk.cursor[0]["rounding"]
    scale = state.counters[0]["scale"]
    stop = len(task.active)
    errors = 0.0
    start = index(0)
    while True:
        found = find(
            rows, task, rule, state.live, Search(task.active, start, stop, 0.0, rounding, np.inf, scale, walk.scores)
        )
        if found.position == stop:
            return errors
        start = found.position + 1
        i = task.active[found.position]
        winner_of_tie = 1 if rule.class_at_zero == 1 else min(task.labels[i], found.rival)
        if found.lead < 0 or (found.lead == 0 and winner_of_tie != task.labels[i]):
            errors += task.row_weights[i] if len(task.row_weights) else 1.0
