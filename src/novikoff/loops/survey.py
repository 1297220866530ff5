"""One-pass looks at the data: is it sound, how long are its rows, how do its columns spread."""

import numpy as np

from novikoff.loops.rows import Dense, Rows, Sparse

SOUND, UNSORTED, MALFORMED = range(3)


def check_structure(rows: Sparse, width: int, start: int, stop: int) -> int:
    verdict = SOUND
    for i in range(start, stop):
        first, last = rows.span(i)
        if first > last or last > min(len(rows.values), len(rows.columns)):
            return MALFORMED
        descents = 0
        for position in range(first + np.uint64(1), last):
            descents += rows.columns[position] <= rows.columns[position - np.uint64(1)]
        if descents:
            verdict = UNSORTED
        for position in range(first if descents or first == last else last - np.uint64(1), last):
            if rows.columns[position] >= width:
                return MALFORMED
    return verdict


def largest_squared_norm(rows: Dense, start: int, stop: int) -> float:
    """NaN if any value is."""
    largest = 0.0
    for i in range(start, stop):
        squared = rows.squared_norm(i)
        if np.isnan(squared):
            return squared
        largest = max(largest, squared)
    return largest


def add_moments(rows: Rows, active: np.ndarray, sums: np.ndarray, start: int, stop: int) -> None:
    """Add to sums[1:] each column's count, sum, sum of squares and peak of non-zeros, less the origin sums[0].

    Zeros are left for the caller, so that dense and sparse rows give the same bits.
    """
    origin, count, total, squares, peak = sums[0], sums[1], sums[2], sums[3], sums[4]
    for index in range(start, stop):
        i = int(active[index])
        first, last = rows.span(i)
        for position in range(first, last):
            column, value = rows.entry(i, position)
            present = np.float64(value != 0)
            deviation = (value - origin[column]) * present
            count[column] += present
            total[column] += deviation
            squares[column] += deviation * deviation
            peak[column] = max(peak[column], abs(value))
