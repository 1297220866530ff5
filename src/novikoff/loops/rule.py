"""The update rule. Every algorithm in the package learns through `sweep`."""

import numpy as np

from novikoff.loops.cone import within_cone
from novikoff.loops.penalty import decay, shrink
from novikoff.loops.rows import EPSILON, Rows, add, prefetch, reach, rounding_bound
from novikoff.loops.scoring import best_rival, two_class_score
from novikoff.loops.state import LEFT_CONE, NOT_FINITE, PAUSED, RANDOM_MISTAKE, Plane, Rule, State, Task


def move(rows: Rows, i: int, task: Task, rule: Rule, plane: Plane, c: int, step: float, bias_step: float) -> None:
    """w += η·y·x and b += η·y. In the dual form, α·y += η·y takes the place of the first."""
    if rule.dual:
        plane.weights[c, i] += step
    else:
        add(rows, i, plane.weights, c, step, task.gain)
    plane.bias[c] += bias_step * rule.bias_rate
    if len(task.pull):
        plane.bias[c] += step * (task.centre - task.pull[i])
        plane.tilt[c] += step


def update(rows: Rows, i: int, task: Task, rule: Rule, state: State, c: int, step: float, visit: int) -> None:
    tally = state.tally[0]
    stored_step = step if tally["scale"] == 1 else step / tally["scale"]
    move(rows, i, task, rule, state.live, c, stored_step, step)
    if len(state.lag.bias):
        clock = tally["mass"] if rule.decay < 1 or rule.shrink > 0 else visit
        move(rows, i, task, rule, state.lag, c, stored_step * clock, step * visit)


def sweep(
    rows: Rows,
    task: Task,
    rule: Rule,
    state: State,
    visits: np.ndarray,
    cursors: np.ndarray,
    log: np.ndarray,
    cone: np.ndarray,
    stop_update: int,
) -> int:
    """Visit rows from the cursor on, and update on each mistake, until the pass or a limit ends."""
    live, tally, cursor = state.live, state.tally[0], cursors[0]
    width, two_classes = live.weights.shape[1], len(live.bias) == 1
    penalised, measuring = rule.decay < 1 or rule.shrink > 0, cursor["measuring"]
    first = position = cursor["position"]
    stop = min(cursor["end"], first + cursor["quota"])
    radius, squared_reach, scale = cursor["radius"], reach(rows, live.weights), tally["scale"]
    slack = rounding_bound(width, radius, squared_reach) + 4 * EPSILON * rule.margin
    lookahead = max(1, min(24, 768 // width)) if rows.rounds() else 4
    outcome = PAUSED

    while position < stop:
        i = int(visits[np.uint64(position)])
        ahead = int(visits[np.uint64(min(position + lookahead, len(visits) - 1))])
        prefetch(task.labels, ahead)
        prefetch(task.pull, ahead if len(task.pull) else 0)
        if measuring and rows.squared_norm(i) > radius:
            radius = rows.squared_norm(i)
            slack = rounding_bound(width, radius, squared_reach) + 4 * EPSILON * rule.margin

        own = int(task.labels[np.uint64(i)])
        y = 2.0 * own - 1.0
        if two_classes:
            rival = 1 - own
            lead = y * two_class_score(rows, i, live, task.pull, scale, ahead, y * rule.margin, slack)
        else:
            rival, lead = best_rival(rows, i, own, live, task.pull, scale, ahead, rule.margin, slack)
        position += 1
        if lead > rule.margin and not penalised:
            continue
        if np.isnan(lead):
            outcome = NOT_FINITE
            break

        if penalised:
            decay(rule, state)
        mistake = lead < rule.margin or (lead == rule.margin and (own != rule.forgiven or lead != 0))
        visit = tally["visits"] + position - first - 1
        step = rule.eta * task.importance[i] if len(task.importance) else rule.eta
        if mistake:
            if two_classes:
                update(rows, i, task, rule, state, 0, y * step, visit)
            else:
                update(rows, i, task, rule, state, own, step, visit)
                update(rows, i, task, rule, state, rival, -step, visit)
        if penalised:
            shrink(rows, i, rule, state)
            scale = tally["scale"]
        if not mistake:
            continue

        squared_reach = reach(rows, live.weights)
        slack = rounding_bound(width, radius, squared_reach) + 4 * EPSILON * rule.margin
        tally["updates"] += 1
        cursor["pass_updates"] += 1
        cursor["pass_loss"] -= min(lead, 0.0)
        if len(log):
            entry = log[cursor["logged"]]
            entry["visit"], entry["step"], entry["row"], entry["own"], entry["rival"] = visit, step, i, own, rival
            cursor["logged"] += 1
        if rule.ordering == RANDOM_MISTAKE:
            cursor["end"] = len(task.active)  # the second half only proves a pass clean
            stop = min(stop, cursor["end"])
        if len(cone) and not within_cone(cone, live, squared_reach):
            outcome = LEFT_CONE
            break
        if tally["updates"] >= stop_update:
            break

    cursor["position"], cursor["radius"] = position, radius
    cursor["quota"] -= position - first
    tally["visits"] += position - first
    return outcome
