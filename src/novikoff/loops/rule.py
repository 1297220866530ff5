"""The update rule, as in chapter 2 of Li Hang's book. Every algorithm in the package learns through it."""

from novikoff.loops.penalty import decay, shrink
from novikoff.loops.rows import Rows, add_row, index
from novikoff.loops.state import NO_ROW, Plane, Rule, Task, TrainingState, Visit, Walk
from novikoff.loops.walk import count_update, next_visit


def sweep(rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> None:
    """Visit the rows, and update on each mistake, until the pass or a limit ends."""
    while True:
        visit = next_visit(rows, task, rule, state, walk)  # passes over rows that are surely right
        if visit.row == NO_ROW:
            return
        if rule.penalty is not None:
            decay(rule.penalty, state)
        if is_mistake(visit, rule):
            step = rule.eta
            if task.row_weights is not None:
                step *= task.row_weights[visit.row]
            if rule.two_classes:
                update(rows, task, rule, state, visit, index(0), visit.y * step)
            else:
                update(rows, task, rule, state, visit, visit.own, step)
                update(rows, task, rule, state, visit, visit.rival, -step)
            count_update(rows, task, rule, state, walk, visit, step)
        if rule.penalty is not None:
            shrink(rows, visit.row, rule.penalty, state)


def is_mistake(visit: Visit, rule: Rule) -> bool:
    """y(w·x + b) ≤ 0, or ≤ the margin if there is one."""
    if visit.lead == 0 and rule.margin == 0:
        return visit.own != rule.class_at_zero
    return visit.lead <= rule.margin


def update(rows: Rows, task: Task, rule: Rule, state: TrainingState, visit: Visit, c: int, step: float) -> None:
    """Move weight vector c by `step`, which is η·y, and let the average know when that was."""
    weight_step = step
    weight_clock = float(visit.clock)
    if rule.penalty is not None:  # the weights are stored without their scale
        weight_step = step / state.counters[0]["scale"]
        weight_clock = state.counters[0]["scale_sum"]
    move(rows, task, rule, state.live, visit.row, c, weight_step, step)
    if state.timed_changes is not None:
        move(rows, task, rule, state.timed_changes, visit.row, c, weight_step * weight_clock, step * visit.clock)


def move(rows: Rows, task: Task, rule: Rule, plane: Plane, i: int, c: int, step: float, bias_step: float) -> None:
    if rule.dual:
        plane.weights[c, i] += step  # α·y ← α·y + η·y
    else:
        add_row(rows, i, plane.weights, c, step, task.gain)  # w ← w + η·y·x
    plane.bias[c] += bias_step * rule.bias_rate  # b ← b + η·y
    if task.centring is not None:
        plane.bias[c] += step * (task.centring.mean_dot_mean - task.centring.row_dot_mean[i])
        plane.step_sum[c] += step
