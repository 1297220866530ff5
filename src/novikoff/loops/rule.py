"""The update rule. Every algorithm in the package learns through `sweep`."""

import numpy as np

from novikoff.loops.cone import within_cone
from novikoff.loops.penalty import decay, shrink
from novikoff.loops.rows import EPSILON, Rows, add, as_index, reach, rounding_bound
from novikoff.loops.scoring import best_rival, settle, skip_right_rows
from novikoff.loops.state import LEFT_CONE, NOT_FINITE, PAUSED, RANDOM_MISTAKE, Rule, State, Task


def update(rows: Rows, i: int, task: Task, rule: Rule, state: State, c: int, step: float, visit: int) -> None:
    """w += η·y·x and b += η·y, with step = η·y. In the dual form, α·y += η·y takes the place of the first."""
    tally = state.tally[0]
    plane, weight_step, bias_step = state.live, step / tally["scale"] if rule.penalised else step, step
    for _ in range(2 if len(state.lag.bias) else 1):
        if rule.dual:
            plane.weights[c, i] += weight_step
        else:
            add(rows, i, plane.weights, c, weight_step, task.gain)
        plane.bias[c] += bias_step * rule.bias_rate
        if len(task.pull):
            plane.bias[c] += weight_step * (task.centre - task.pull[i])
            plane.tilt[c] += weight_step
        # Averaging makes the same change, times the clock, to a second plane.
        clock = tally["mass"] if rule.penalised else visit
        plane, weight_step, bias_step = state.lag, weight_step * clock, step * visit


def sweep(
    rows: Rows,
    task: Task,
    rule: Rule,
    state: State,
    visits: np.ndarray,
    cursors: np.ndarray,
    log: np.ndarray,
    cone: np.ndarray,
) -> int:
    """Visit rows from the cursor on, and update on each mistake, until the pass or a limit ends."""
    live, tally, cursor = state.live, state.tally[0], cursors[0]
    first = position = cursor["position"]
    stop = min(cursor["end"], first + cursor["quota"])
    two_classes, squared_reach, outcome = rule.two_classes, reach(rows, live.weights), PAUSED
    covered, slack = -1.0, 0.0

    while position < stop:
        if not squared_reach <= covered:  # with room to grow, as a square root per update would show
            covered = 4 * squared_reach
            slack = rounding_bound(rows, cursor["radius"], covered) + 4 * EPSILON * rule.margin

        # Find the next row that may be a mistake, and how far its own class leads.
        lead, scale = 0.0, tally["scale"] if rule.penalised else 1.0
        if two_classes:
            clear, radius = np.inf if rule.penalised else rule.margin + slack, cursor["radius"]
            limit = radius if cursor["measuring"] else np.inf
            position, lead = skip_right_rows(rows, task, live, scale, visits, position, stop, clear, limit)
            if position == stop:
                break
        i = as_index(visits[np.uint64(position)])
        if cursor["measuring"] and rows.squared_norm(i) > cursor["radius"]:
            cursor["radius"], covered = rows.squared_norm(i), -1.0
            if cursor["radius"] < np.inf:
                continue
            return NOT_FINITE
        own, visit = as_index(task.labels[np.uint64(i)]), tally["visits"] + position - first
        y, rival = 2.0 * own - 1.0, 1 - own
        position += 1
        if two_classes:
            lead = y * settle(rows, i, live, task.pull, scale, y * lead, y * rule.margin, slack)
        else:
            ahead = as_index(visits[min(position, len(visits) - 1)])
            rival, lead = best_rival(rows, i, own, live, task.pull, scale, ahead, rule.margin, slack)
        if np.isnan(lead):
            return NOT_FINITE

        # The rule.
        mistake = lead < rule.margin or (lead == rule.margin and (own != rule.forgiven or lead != 0))
        step = rule.eta * task.importance[i] if len(task.importance) else rule.eta
        if rule.penalised:
            decay(rule, state)
        c, signed_step = (0, y * step) if two_classes else (own, step)
        for _ in range(0 if not mistake else 1 if two_classes else 2):
            update(rows, i, task, rule, state, c, signed_step, visit)
            squared_reach = max(0.0 if two_classes else squared_reach, rows.reach_of(live.weights, c))
            c, signed_step = rival, -step
        if rule.penalised:
            shrink(rows, i, rule, state)
        if not mistake:
            continue

        # Keep the books.
        tally["updates"] += 1
        cursor["pass_updates"] += 1
        cursor["pass_loss"] -= min(lead, 0.0)
        if len(log):
            entry = log[cursor["logged"]]
            entry["visit"], entry["step"], entry["row"], entry["own"], entry["rival"] = (visit, step, i, own, rival)
            cursor["logged"] += 1
        if rule.ordering == RANDOM_MISTAKE:
            cursor["end"] = len(task.active)  # the second half only proves a pass clean
            stop = min(stop, cursor["end"])
        if len(cone) and not within_cone(cone, live, squared_reach):
            outcome = LEFT_CONE
            break
        if tally["updates"] >= cursor["stop_update"]:
            break

    cursor["position"] = position
    cursor["quota"] -= position - first
    tally["visits"] += position - first
    return outcome
