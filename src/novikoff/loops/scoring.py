"""Deciding a row's class, quickly and yet exactly.

Scores are first summed with vector instructions. Only a score within `slack` of the threshold is summed
again left to right, so each decision is the plain loop's, on any processor and for any storage.
"""

import numpy as np

from novikoff.loops.rows import EPSILON, Rows, as_index, dot, prefetch, reach, rounding_bound
from novikoff.loops.state import Plane, State, Task


def offset(plane: Plane, c: int, pull: np.ndarray, i: int) -> float:
    return plane.bias[c] - plane.tilt[c] * pull[np.uint64(i)] if len(pull) else plane.bias[c]


def skip_right_rows(
    rows: Rows,
    task: Task,
    plane: Plane,
    scale: float,
    visits: np.ndarray,
    position: int,
    stop: int,
    clear: float,
    radius: float,
) -> tuple[int, float]:
    """With two classes: the next position whose quick y(w·x + b) is not above `clear`, and that value.

    A row longer than `radius` ends the search too, as `clear` does not allow for its rounding.
    """
    lookahead, last, c = rows.lookahead(), len(visits) - 1, as_index(0)
    for place in range(position, stop):
        i, ahead = (as_index(visits[np.uint64(place)]), as_index(visits[np.uint64(min(place + lookahead, last))]))
        rows.announce(as_index(visits[np.uint64(min(place + 2 * lookahead, last))]))
        prefetch(task.labels, ahead)
        if len(task.pull):
            prefetch(task.pull, ahead)
        value = scale * rows.quick_dot(i, plane.weights, c, ahead) + offset(plane, c, task.pull, i)
        lead = (2.0 * task.labels[np.uint64(i)] - 1.0) * value
        if not clear < lead < np.inf or (radius < np.inf and rows.squared_norm(i) > radius):
            return place, lead
    return stop, 0.0


def settle(
    rows: Rows, i: int, plane: Plane, pull: np.ndarray, scale: float, quick: float, near: float, slack: float
) -> float:
    """With two classes: a score on the same side of `near` as the plain loop's, or NaN if that is not finite."""
    if slack < abs(quick - near) < np.inf:
        return quick
    c = as_index(0)
    value = scale * dot(rows, i, plane.weights, c) + offset(plane, c, pull, i)
    return value if np.isfinite(value) else np.nan


def best_rival(
    rows: Rows, i: int, own: int, plane: Plane, pull: np.ndarray, scale: float, ahead: int, near: float, slack: float
) -> tuple[int, float]:
    """The best class other than `own`, the earliest if tied, and own's lead over it (NaN if not finite).

    With own = -1 this is the predicted class.
    """
    exact, groups = False, (len(plane.bias) + 4) // 5
    while True:
        rival, best, second, mine, size = 0, -np.inf, -np.inf, 0.0, near
        for turn in range(groups):
            # Every other row takes the classes backwards, to meet first the weights that are still cached.
            group = 5 * (groups - 1 - turn if i & 1 and not exact else turn)
            products = rows.five_quick_dots(i, plane.weights, group, ahead if turn == 0 else i)
            for c in range(group, min(group + 5, len(plane.bias))):
                product = dot(rows, i, plane.weights, c) if exact else products[c - group]
                value = scale * product + offset(plane, c, pull, i)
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
        if (own >= 0 and lead - near > doubt) or (best - second > doubt and (own < 0 or near - lead > doubt)):
            return rival, lead
        exact = True


def predict_row(
    rows: Rows, i: int, plane: Plane, pull: np.ndarray, scale: float, ahead: int, forgiven: int, slack: float
) -> int:
    """The class number, or -1 if a score is not finite."""
    if len(plane.bias) > 1:
        winner, lead = best_rival(rows, i, as_index(-1), plane, pull, scale, ahead, 0.0, slack)
        return -1 if np.isnan(lead) else winner
    c = as_index(0)
    quick = scale * rows.quick_dot(i, plane.weights, c, ahead) + offset(plane, c, pull, i)
    value = settle(rows, i, plane, pull, scale, quick, 0.0, slack)
    return -1 if np.isnan(value) else as_index((value > 0) | ((value == 0) & (forgiven == 1)))


def count_errors(rows: Rows, task: Task, state: State, forgiven: int, radius: float) -> float:
    """The weight of the training rows that the live weights misclassify."""
    slack, scale = rounding_bound(rows, radius, reach(rows, state.live.weights)), state.tally[0]["scale"]
    errors = 0.0
    for position in range(len(task.active)):
        i = as_index(task.active[position])
        wrong = predict_row(rows, i, state.live, task.pull, scale, i, forgiven, slack) != task.labels[i]
        errors += np.float64(wrong) * (task.importance[i] if len(task.importance) else 1.0)
    return errors


def classify(
    rows: Rows, weights: np.ndarray, bias: np.ndarray, forgiven: int, out: np.ndarray, start: int, stop: int
) -> bool:
    """Fill `out` with class numbers, and say whether every score was finite."""
    plane, squared_reach = Plane(weights, bias, bias), reach(rows, weights)
    for i in range(start, stop):
        slack = rounding_bound(rows, rows.squared_norm(i), squared_reach)
        out[i] = predict_row(rows, i, plane, bias[:0], 1.0, min(i + 8, stop - 1), forgiven, slack)
        if out[i] < 0:
            return False
    return True


def exact_scores(rows: Rows, weights: np.ndarray, bias: np.ndarray, out: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        for c in range(len(bias)):
            out[i, c] = dot(rows, i, weights, c) + bias[c]
