"""The perceptron's rule, as in chapter 2 of Li Hang's book. `weights.update` is the step that it takes."""

from novikoff.loops.penalty import decay, shrink
from novikoff.loops.rows import Rows, index
from novikoff.loops.state import NO_ROW, Rule, Task, TrainingState, Walk, example_of, margin_at, weights_at
from novikoff.loops.walk import count_update, next_visit
from novikoff.loops.weights import update


def sweep(rows: Rows, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> None:
    """Visit the rows, and update on each mistake, until the pass or a limit ends."""
    while True:
        visit = next_visit(rows, task, rule, state, walk)  # passes over rows that are surely right
        if visit.row == NO_ROW:
            return
        if rule.is_penalised:
            decay(rule, state)
        if is_mistake(visit.lead, margin_at(rule, visit.clock), visit.own == rule.class_at_zero):
            step = rule.eta
            if len(task.row_weights):
                step *= task.row_weights[visit.row]
            weights = weights_at(state, rule, visit.clock)
            example = example_of(rows, task, rule, visit.row)
            if rule.two_classes:
                update(weights, example, index(0), visit.y * step)
            else:
                update(weights, example, visit.own, step)
                update(weights, example, visit.rival, -step)
            count_update(rows, task, rule, state, walk, visit, step)
        if rule.is_penalised:
            shrink(rows, visit.row, rule, state)


def is_mistake(lead: float, margin: float, wins_a_tie: bool) -> bool:
    """Whether the lead y(w·x + b) is ≤ 0, or ≤ the margin if there is one."""
    if lead == 0 and margin == 0:
        return not wins_a_tie
    return lead <= margin
