"""Finding the next row that may be wrong, quickly and yet exactly.

Scores are first summed in any order, with vector instructions. Only when rounding could have changed a decision
are they summed again left to right. So each decision is the plain loop's, on any processor and for any storage.
"""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import EPSILON, Rows, index, prefetch, unsigned
from novikoff.loops.state import Rule, Task
from novikoff.loops.weights import Plane


class Search(NamedTuple):
    """Look through order[start:stop] for a row whose lead may be `threshold` or less."""

    order: Integers
    start: int
    stop: int
    threshold: float
    rounding: float  # how far a quick lead can be from the exact one,
    longest_row: float  # for rows up to this squared length. Infinity: no row is longer.
    scale: float  # of the weights
    scores: Floats  # room for one row's


class Found(NamedTuple):
    position: int  # `stop` if there is no such row
    rival: int
    lead: float  # not finite if a score is not
    is_sure: bool  # whether the exact sums would give the same rival, and the same side of the threshold


# The best class besides the row's own; own's lead over it; its lead over the next; the rounding in those two.
Ranking = tuple[int, float, float, float]


def find(rows: Rows, task: Task, rule: Rule, plane: Plane, search: Search) -> Found:
    if rule.two_classes:
        found = _skip_among_two(rows, task, rule, plane, search)
    else:
        found = _skip_among_many(rows, task, rule, plane, search)
    if found.is_sure:
        return found
    i = index(search.order[unsigned(found.position)])
    own = index(task.labels[unsigned(i)])
    if rule.two_classes:
        score = search.scale * rows.dot(i, plane.weights) + _offset(task, plane, index(0), i)
        score = _on_grid(rule, score)
        return Found(found.position, 1 - own, (2.0 * own - 1.0) * score, True)
    rows.dots(i, plane.weights, search.scores)
    rival, lead, _, _ = _rank(task, rule, plane, search.scale, search.scores, i, own)
    return Found(found.position, rival, _on_grid(rule, lead), True)


def _on_grid(rule: Rule, score: float) -> float:
    """The score as a calculation by hand gives it, if the inputs are exact decimals."""
    if not rule.grid:
        return score
    return np.rint(score * rule.grid) / rule.grid


def _offset(task: Task, plane: Plane, c: int, i: int) -> float:
    """What row i's score for weight vector c has besides w·x."""
    if not len(task.centring.row_dot_mean):
        return plane.bias[unsigned(c)]
    return plane.bias[unsigned(c)] - plane.step_sum[unsigned(c)] * task.centring.row_dot_mean[unsigned(i)]


def _rank(task: Task, rule: Rule, plane: Plane, scale: float, products: Floats, i: int, own: int) -> Ranking:
    """Find row i's best rival class, and the leads over it and the next. A tie goes to the earlier class."""
    rival = index(0)
    own_score = 0.0
    best = -np.inf
    second = -np.inf
    size = 0.0
    for c in range(len(products)):
        score = scale * products[unsigned(c)] + _offset(task, plane, c, i)
        score = _on_grid(rule, score)
        size += abs(score)
        if c == own:
            own_score = score
        elif score > best:
            rival = c
            second = best
            best = score
        elif score > second:
            second = score
    if not size < np.inf:
        return rival, np.nan, np.nan, np.nan
    return rival, own_score - best, best - second, 4 * EPSILON * size


def _skip_among_two(rows: Rows, task: Task, rule: Rule, plane: Plane, search: Search) -> Found:
    """The first row whose quick lead is not surely above the threshold, or that is longer than the search allows."""
    lookahead = rows.lookahead()
    for position in range(search.start, search.stop):
        i, ahead = _row_at(rows, task, search.order, position, lookahead)
        own = index(task.labels[unsigned(i)])
        score = search.scale * rows.quick_dot(i, plane.weights, ahead) + _offset(task, plane, index(0), i)
        lead = (2.0 * own - 1.0) * score
        if _is_too_long(rows, i, search):
            return Found(position, 1 - own, lead, False)
        if not _may_skip(rule, lead, search.threshold + search.rounding):
            return Found(position, 1 - own, lead, search.rounding < abs(lead - search.threshold) < np.inf)
    return Found(search.stop, index(0), 0.0, True)


def _skip_among_many(rows: Rows, task: Task, rule: Rule, plane: Plane, search: Search) -> Found:
    """The first row that may be a mistake among three or more classes, where rounding can change the rival too."""
    lookahead = rows.lookahead()
    for position in range(search.start, search.stop):
        i, ahead = _row_at(rows, task, search.order, position, lookahead)
        own = index(task.labels[unsigned(i)])
        rows.quick_dots(i, plane.weights, ahead, search.scores)
        rival, lead, rivals_lead, rounding = _rank(task, rule, plane, search.scale, search.scores, i, own)
        rounding += search.rounding
        if _is_too_long(rows, i, search):
            return Found(position, rival, lead, False)
        if not _may_skip(rule, lead, search.threshold + rounding):
            is_sure = rounding < abs(lead - search.threshold) < np.inf and rivals_lead > rounding
            return Found(position, rival, lead, is_sure)
    return Found(search.stop, index(0), 0.0, True)


def _row_at(rows: Rows, task: Task, order: Integers, position: int, lookahead: int) -> tuple[int, int]:
    """The row to score, and one to fetch meanwhile: memory is the limit."""
    last = len(order) - 1
    ahead = index(order[unsigned(min(position + lookahead, last))])
    rows.announce(index(order[unsigned(min(position + 2 * lookahead, last))]))
    prefetch(task.labels, ahead)
    if len(task.centring.row_dot_mean):
        prefetch(task.centring.row_dot_mean, ahead)
    return index(order[unsigned(position)]), ahead


def _is_too_long(rows: Rows, i: int, search: Search) -> bool:
    return search.longest_row < np.inf and rows.rounding_length(rows.values, i) > search.longest_row


def _may_skip(rule: Rule, lead: float, safe_lead: float) -> bool:
    # A penalty acts on every visit.
    return safe_lead < lead < np.inf and not rule.is_penalised
