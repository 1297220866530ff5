"""Tallying the features of the training rows, and placing knots along them."""

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.curves import GAP
from novikoff.loops.rows import Dense, Sparse, index

# The rows of a table of tallies. The last four are of the non-zeros alone.
NON_ZEROS, GAPS, SUM, SQUARES, LEAST, GREATEST = range(6)


def add_tallies(rows: Dense | Sparse, active: Integers, tallies: Floats, start: int, stop: int) -> None:
    for place in range(start, stop):
        i = index(active[place])
        first, last = rows.span(i)
        for position in range(first, last):
            column, value = rows.entry(i, position)
            number = value if value == value else 0.0
            tallies[NON_ZEROS, column] += number != 0
            tallies[GAPS, column] += value != value
            tallies[SUM, column] += number
            tallies[SQUARES, column] += number * number
            low = number if number != 0 else np.inf
            high = number if number != 0 else -np.inf
            tallies[LEAST, column] = low if low < tallies[LEAST, column] else tallies[LEAST, column]
            tallies[GREATEST, column] = high if high > tallies[GREATEST, column] else tallies[GREATEST, column]


def place_knots(columns: Floats, strides: Floats, places: Floats, shares: Floats) -> None:
    """Each column is sorted, with its gaps last. `shares` gets the part of its rows that each slot scores.

    Each knot lies a stride further through the rows that are left, so a common value takes only one.
    """
    for curve in range(len(columns)):
        values = columns[curve]
        count = len(values)
        while count and values[count - 1] != values[count - 1]:
            count -= 1
        shares[curve, GAP] = 1 - count / len(values)
        places[curve, 0] = values[0] if count else 0.0
        done = 0
        changes = 0  # of value, in the rows that are left
        for place in range(1, count):
            changes += values[place] != values[place - 1]
        for knot in range(GAP):
            here = places[curve, knot]
            while done < count and values[done] == here:
                shares[curve, knot] += 1 / len(values)
                done += 1
            if done == count:
                break
            has_room_for_all = changes < GAP - knot
            following = values[done if has_room_for_all else done + index(strides[knot] * (count - done - 1))]
            changes -= 1
            places[curve, knot + 1] = following
            while values[done] < following:
                way = (values[done] - here) / (following - here)
                shares[curve, knot] += (1 - way) / len(values)
                shares[curve, knot + 1] += way / len(values)
                changes -= values[done + 1] != values[done]
                done += 1
