"""Loops over all rows with weights that do not change. Each takes a range of rows, so that threads can share it."""

import numpy as np

from novikoff.arrays import Floats, Integers
from novikoff.loops.rows import EPSILON, Dense, Rows, Sparse, dot, dots, index, rounding_bound, unsigned
from novikoff.loops.twins import compiled_as

UNSURE = -1


def _entries(rows: Sparse, start: int, stop: int) -> tuple[Integers, Integers, Floats]:
    """For NumPy: the row (from `start`), the column and the value of each entry."""
    starts = rows.starts[start : stop + 1].astype(np.intp)
    entries = slice(starts[0], starts[-1])
    owners = np.repeat(np.arange(stop - start), np.diff(starts))
    return owners, rows.columns[entries].astype(np.intp), rows.values[entries].astype(np.float64, copy=False)


def _score_row_by_row(rows: Rows, weights: Floats, bias: Floats, out: Floats, start: int, stop: int) -> None:
    for i in range(start, stop):
        if len(bias) == 1:
            out[i, 0] = dot(rows, i, weights) + bias[0]
            continue
        dots(rows, i, weights, out[i])
        for c in range(len(bias)):
            out[i, c] += bias[c]


@compiled_as(_score_row_by_row)
def exact_scores(rows: Rows, weights: Floats, bias: Floats, out: Floats, start: int, stop: int) -> None:
    """Fill `out` with w·x + b, summed left to right."""
    if isinstance(rows, Dense):
        products = rows.values[start:stop, None] * weights
        out[start:stop] = np.add.accumulate(products, axis=2, out=products)[:, :, -1] + 0.0
    else:
        owners, columns, values = _entries(rows, start, stop)
        for c, vector in enumerate(weights):
            out[start:stop, c] = np.bincount(owners, values * vector[columns], stop - start)
    out[start:stop] += bias


def _score_column_by_column(columns: Floats, weights: Floats, bias: Floats, out: Floats, start: int, stop: int) -> None:
    for first in range(start, stop, 2048):  # their scores stay in the processor's cache
        last = min(first + 2048, stop)
        for c in range(len(bias)):
            scores = out[c, first:last]
            for column in range(len(columns)):
                values = columns[column, first:last]
                weight = weights[c, column]
                for i in range(len(scores)):
                    scores[i] += values[i] * weight
            for i in range(len(scores)):
                scores[i] += bias[c]


@compiled_as(_score_column_by_column)
def scores_by_column(columns: Floats, weights: Floats, bias: Floats, out: Floats, start: int, stop: int) -> None:
    """`exact_scores` for a table that is stored as data frames are. It and `out`, all zeros, are transposed."""
    for values, factors in zip(columns, weights.T, strict=True):
        out[:, start:stop] += factors[:, None] * values[start:stop]
    out[:, start:stop] += bias[:, None]


def _classify_row_by_row(
    rows: Rows, weights: Floats, bias: Floats, scores: Floats, out: Integers, start: int, stop: int
) -> int:
    longest_weights = 0.0
    for c in range(len(bias)):
        longest_weights = max(longest_weights, rows.rounding_length(weights, c))
    unsure = 0
    for i in range(start, stop):
        ahead = min(i + 8, stop - 1)
        if len(bias) == 1:
            score = rows.quick_dot(i, weights, ahead) + bias[0]
            winner = index(score > 0)
            lead = abs(score)
        else:
            rows.quick_dots(i, weights, ahead, scores)
            winner, lead = _winner_and_lead(scores, bias)
        if rounding_bound(rows, rows.rounding_length(rows.values, i), longest_weights) < lead < np.inf:
            out[i] = winner
        else:
            out[i] = UNSURE
            unsure += 1
    return unsure


def _winner_and_lead(products: Floats, bias: Floats) -> tuple[int, float]:
    winner = index(0)
    best = -np.inf
    second = -np.inf
    size = 0.0
    for c in range(len(bias)):
        score = products[unsigned(c)] + bias[unsigned(c)]
        size += abs(score)
        if score > best:
            winner = c
            second = best
            best = score
        elif score > second:
            second = score
    return winner, best - second - 4 * EPSILON * size


@compiled_as(_classify_row_by_row)
def sure_classes(
    rows: Rows, weights: Floats, bias: Floats, scores: Floats, out: Integers, start: int, stop: int
) -> int:
    """Fill `out` with class numbers, or UNSURE where only exact sums can tell, and count those rows.

    `scores` is room for one row's.
    """
    if isinstance(rows, Dense):
        block = rows.values[start:stop].astype(np.float64, copy=False)
        quick = block @ weights.T + bias
        rounding = rounding_bound(
            rows, np.einsum("ij,ij->i", block, block), np.einsum("ij,ij->i", weights, weights).max()
        )
    else:
        quick = np.empty((stop - start, len(bias)))
        exact_scores(rows._replace(starts=rows.starts[start:]), weights, bias, quick, 0, stop - start)
        rounding = 0.0
    if len(bias) == 1:
        winners = quick[:, 0] > 0
        leads = np.abs(quick[:, 0])
    else:
        winners = quick.argmax(axis=1)
        second, best = np.partition(quick, -2)[:, -2:].T
        leads = best - second - 4 * EPSILON * np.abs(quick).sum(axis=1)
    is_sure = (leads > rounding) & (leads < np.inf)
    out[start:stop] = np.where(is_sure, winners, UNSURE)
    return len(is_sure) - int(np.count_nonzero(is_sure))


def _sum_row_by_row(rows: Rows, active: Integers, origin: Floats, sums: Floats, start: int, stop: int) -> None:
    for place in range(start, stop):
        i = index(active[place])
        first, last = rows.span(i)
        for position in range(first, last):
            column, value = rows.entry(i, position)
            present = np.float64(value != 0)
            deviation = (value - origin[column]) * present
            sums[0, column] += present
            sums[1, column] += deviation
            sums[2, column] += deviation * deviation
            sums[3, column] = max(sums[3, column], abs(value))


@compiled_as(_sum_row_by_row)
def add_moments(rows: Rows, active: Integers, origin: Floats, sums: Floats, start: int, stop: int) -> None:
    """Add each column's count, sum, sum of squares and peak of its non-zeros to the four rows of `sums`.

    The two sums are taken about `origin`, row after row. Zeros are left out, so any storage gives the same bits.
    """
    chosen = active[start:stop]
    if isinstance(rows, Dense):
        values = rows.values.take(chosen, axis=0).astype(np.float64, copy=False)
        present = values != 0
        deviations = (values - origin) * present
        sums[0] += np.count_nonzero(present, axis=0)
        for total, terms in ((sums[2], deviations * deviations), (sums[1], deviations)):
            terms[0] += total
            total[:] = np.add.accumulate(terms, out=terms)[-1]
        np.fmax(sums[3], np.abs(values).max(axis=0), out=sums[3])
        return
    firsts = rows.starts[chosen].astype(np.intp)
    lengths = rows.starts[chosen + 1].astype(np.intp) - firsts
    entries = np.arange(lengths.sum()) + np.repeat(firsts - (lengths.cumsum() - lengths), lengths)
    entries = entries[rows.values[entries] != 0]
    columns = rows.columns[entries].astype(np.intp)
    values = rows.values[entries].astype(np.float64)
    deviations = values - origin[columns]
    np.add.at(sums[0], columns, 1.0)
    np.add.at(sums[1], columns, deviations)
    np.add.at(sums[2], columns, deviations * deviations)
    np.fmax.at(sums[3], columns, np.abs(values))
