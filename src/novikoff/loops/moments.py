"""Sums over whole columns, from which their means, variances and ranges follow."""

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import Rows, index, unsigned

UNSURE = -1


def add_moments(rows: Rows, active: Integers, origin: Floats, sums: Floats, start: int, stop: int) -> None:
    """Add each column's count, sum, sum of squares and peak of its non-zeros to the four rows of `sums`.

    The two sums are taken about `origin`, row after row. Zeros are left out, so any storage gives the same bits.
    """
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


def add_tallies(values: Floats, tallies: Floats) -> None:
    """Accumulate each column's count, sum, minimum and maximum. A gap is left out, and infinity is not summed."""
    counts = tallies[0]
    sums = tallies[1]
    least = tallies[2]
    greatest = tallies[3]
    for i in range(len(values)):
        row = values[i]
        for column in range(unsigned(len(row))):
            value = row[column]
            counts[column] += value == value
            sums[column] += value if abs(value) < np.inf else 0.0
            least[column] = value if value < least[column] else least[column]
            greatest[column] = value if value > greatest[column] else greatest[column]
