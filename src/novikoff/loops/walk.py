"""Moving through the rows: what the rule may skip, when it must stop, and the counts that it keeps."""

import numpy as np

from novikoff.loops.cone import within_cone
from novikoff.loops.rows import EPSILON, Rows, index, rounding_bound, unsigned
from novikoff.loops.scoring import Search, find
from novikoff.loops.state import NO_ROW, NO_SHUFFLE, Halt, Rule, Task, TrainingState, Visit, Walk

_NO_VISIT = Visit(NO_ROW, 0, 0, 0.0, 0.0, 0)


def next_visit(rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> Visit:
    cursor = walk.cursor[0]
    longest_row = cursor["longest_row"] if cursor["measuring_rows"] else np.inf
    scale = state.counters[0]["scale"]
    search = Search(
        walk.order, cursor["position"], cursor["stop"], rule.margin, cursor["rounding"], longest_row, scale, walk.scores
    )
    position, rival, lead, _ = find(rows, task, rule, walk.judge, search)
    if position == search.stop:
        cursor["position"] = position
        return _NO_VISIT
    cursor["position"] = position + 1

    i = index(walk.order[unsigned(position)])
    if cursor["measuring_rows"] and rows.rounding_length(rows.values, i) > cursor["longest_row"]:
        cursor["longest_row"] = rows.rounding_length(rows.values, i)
        allow_for(rows, rule, walk.cursor, cursor["longest_weights"])
    if not (abs(lead) < np.inf and cursor["longest_row"] < np.inf):
        cursor["halt"] = Halt.NOT_FINITE.value
        return _NO_VISIT
    own = index(task.labels[unsigned(i)])
    return Visit(i, own, rival, 2.0 * own - 1.0, lead, cursor["clock_at_start"] + position)


def allow_for(rows: Rows, rule: Rule, cursors: np.ndarray, longest_weights: float) -> None:
    """Make the bound on rounding hold for weights of up to this squared length."""
    cursor = cursors[0]
    cursor["longest_weights"] = longest_weights
    cursor["rounding"] = rounding_bound(rows, cursor["longest_row"], longest_weights) + 4 * EPSILON * rule.margin
    if rule.grid:
        cursor["rounding"] += 0.5 / rule.grid


def count_update(
    rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk, visit: Visit, step: float
) -> None:
    cursor = walk.cursor[0]
    counters = state.counters[0]
    if not walk.steps_on_all:  # or the whole pass is one update
        counters["updates"] += 1
    cursor["pass_updates"] += 1
    if visit.lead < 0:
        cursor["pass_loss"] -= visit.lead
    if len(walk.log):
        entry = walk.log[cursor["logged"]]
        entry["visit"] = visit.clock
        entry["step"] = step
        entry["row"] = visit.row
        entry["own"] = visit.own
        entry["rival"] = visit.rival
        cursor["logged"] += 1

    weights = state.live.weights
    if rule.two_classes:
        length = rows.rounding_length(weights, index(0))
    else:
        length = max(rows.rounding_length(weights, visit.own), rows.rounding_length(weights, visit.rival))
    if not length <= cursor["longest_weights"]:
        allow_for(rows, rule, walk.cursor, 4 * length)  # with room to grow, as a square root per update would show

    if walk.seed != NO_SHUFFLE:  # random picks go on past here only to prove a pass clean
        cursor["end"] = len(task.active)
        cursor["stop"] = max(cursor["position"], min(cursor["stop"], cursor["end"]))
    if counters["updates"] >= cursor["stop_update"]:
        cursor["stop"] = cursor["position"]
    if cursor["in_cone"] and not within_cone(walk.cone, state.live, length):
        cursor["halt"] = Halt.LEFT_CONE.value
        cursor["stop"] = cursor["position"]
