"""Deciding a row's class, quickly and yet exactly.

Scores are first summed with vector instructions. Only a score within `slack` of the threshold is summed
again left to right, so each decision is the plain loop's, on any processor and for any storage.
"""

import numpy as np

from novikoff.loops.rows import EPSILON, Rows, dot, reach, rounding_bound
from novikoff.loops.state import Plane, State, Task


def score(
    rows: Rows, i: int, plane: Plane, c: int, pull: np.ndarray, scale: float, ahead: int, exact: bool
) -> float:
    product = dot(rows, i, plane.weights, c) if exact else rows.quick_dot(i, plane.weights, c, ahead)
    offset = plane.bias[c] - plane.tilt[c] * pull[np.uint64(i)] if len(pull) else plane.bias[c]
    return scale * product + offset


def two_class_score(
    rows: Rows, i: int, plane: Plane, pull: np.ndarray, scale: float, ahead: int, near: float, slack: float
) -> float:
    """A score that is on the same side of `near` as the plain loop's, or NaN if that one is not finite."""
    value = score(rows, i, plane, 0, pull, scale, ahead, False)
    if slack < abs(value - near) < np.inf:
        return value
    value = score(rows, i, plane, 0, pull, scale, ahead, True)
    return value if np.isfinite(value) else np.nan


def best_rival(
    rows: Rows, i: int, own: int, plane: Plane, pull: np.ndarray, scale: float, ahead: int, near: float, slack: float
) -> tuple[int, float]:
    """The best class other than `own`, the earliest if tied, and own's lead over it (NaN if not finite).

    With own = -1 this is the predicted class.
    """
    exact = False
    while True:
        rival, best, second, mine, size = 0, -np.inf, -np.inf, 0.0, near
        for c in range(len(plane.bias)):
            value = score(rows, i, plane, c, pull, scale, ahead if c == 0 else i, exact)
            size += abs(value)
            if c == own:
                mine = value
            else:
                second = max(second, min(best, value))
                rival = c if value > best else rival
                best = max(best, value)
        lead, doubt = mine - best, 2 * slack + 4 * EPSILON * size
        if exact:
            return rival, lead if np.isfinite(size) else np.nan
        if own >= 0 and lead - near > doubt:
            return rival, lead
        if best - second > doubt and (own < 0 or near - lead > doubt):
            return rival, lead
        exact = True


def predict_row(
    rows: Rows, i: int, plane: Plane, pull: np.ndarray, scale: float, ahead: int, forgiven: int, slack: float
) -> int:
    """The class number, or -1 if a score is not finite."""
    if len(plane.bias) > 1:
        winner, lead = best_rival(rows, i, -1, plane, pull, scale, ahead, 0.0, slack)
        return -1 if np.isnan(lead) else winner
    value = two_class_score(rows, i, plane, pull, scale, ahead, 0.0, slack)
    return -1 if np.isnan(value) else int((value > 0) | ((value == 0) & (forgiven == 1)))


def count_errors(
    rows: Rows, task: Task, state: State, plane: Plane, forgiven: int, radius: float, enough: float
) -> tuple[float, int]:
    """The weight of the misclassified training rows, cut short at `enough`, and the rows looked at."""
    slack = rounding_bound(plane.weights.shape[1], radius, reach(rows, plane.weights))
    errors, scale = 0.0, state.tally[0]["scale"]
    for position in range(len(task.active)):
        i = int(task.active[position])
        wrong = predict_row(rows, i, plane, task.pull, scale, i, forgiven, slack) != task.labels[np.uint64(i)]
        errors += wrong * (task.importance[np.uint64(i)] if len(task.importance) else 1.0)
        if errors >= enough:
            return errors, position + 1
    return errors, len(task.active)


def classify(
    rows: Rows, weights: np.ndarray, bias: np.ndarray, forgiven: int, out: np.ndarray, start: int, stop: int
) -> bool:
    """Fill `out` with class numbers, and say whether every score was finite."""
    plane, squared_reach = Plane(weights, bias, bias), reach(rows, weights)
    for i in range(start, stop):
        slack = rounding_bound(weights.shape[1], rows.squared_norm(i), squared_reach)
        out[i] = predict_row(rows, i, plane, bias[:0], 1.0, min(i + 8, stop - 1), forgiven, slack)
        if out[i] < 0:
            return False
    return True


def exact_scores(rows: Rows, weights: np.ndarray, bias: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        for c in range(len(bias)):
            out[i, c] = dot(rows, i, weights, c) + bias[c]


def recount_pocket(rows: Rows, task: Task, state: State, forgiven: int, radius: float) -> None:
    state.tally[0]["pocket_errors"] = count_errors(rows, task, state, state.pocket, forgiven, radius, np.inf)[0]
