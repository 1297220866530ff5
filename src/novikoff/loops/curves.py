"""Placing knots along a column, finding a value among them, and scoring rows by their curves."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import SLOTS, STEPS, Dense, Sparse, index, unsigned

NO_CURVE = -1
GAP = SLOTS - 1
# The rows of a table of tallies. The last four are of the non-zeros alone.
NON_ZEROS, GAPS, SUM, SQUARES, LEAST, GREATEST = range(6)


class Knots(NamedTuple):
    """Which weights score a value. A feature with a curve has SLOTS of them, and a straight one has one."""

    first_slots: Integers  # of each feature
    curve_of: Integers  # its row in `places`, or NO_CURVE
    lows: Floats  # a value is held within these, so that its curve is flat beyond them
    highs: Floats
    means: Floats  # which stand for a gap in a straight feature
    places: Floats  # curves × SLOTS: ascending, and infinite after the last knot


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


def _within_range(knots: Knots, feature: int, value: float) -> float:
    value = knots.lows[feature] if value < knots.lows[feature] else value
    return knots.highs[feature] if value > knots.highs[feature] else value


def _straight_value(knots: Knots, feature: int, value: float) -> float:
    return _within_range(knots, feature, value) if value == value else knots.means[feature]


def _find(knots: Knots, feature: int, value: float) -> tuple[int, float]:
    """The knot at or below a value, and its way to the next slot, from 0 to 1."""
    if value != value:
        return unsigned(GAP - 1), 1.0
    places = knots.places[unsigned(knots.curve_of[feature])]
    value = _within_range(knots, feature, value)
    count = 0
    for other in range(1, SLOTS):
        count += places[other] <= value
    knot = unsigned(count)
    return knot, (value - places[knot]) / (places[knot + unsigned(1)] - places[knot])


def _slot_and_shares(knots: Knots, feature: int, value: float) -> tuple[int, float, float]:
    """A value scores one share of a slot's weight, and another of the next slot's."""
    first = unsigned(knots.first_slots[feature])
    if knots.curve_of[feature] == NO_CURVE:
        return first, _straight_value(knots, feature, value), 0.0
    knot, way = _find(knots, feature, value)
    return first + knot, 1 - way, way


def find_shares(knots: Knots, features: Integers, values: Floats, slots: Integers, shares: Floats) -> None:
    for entry in range(len(values)):
        slot, share, next_share = _slot_and_shares(knots, features[entry], values[entry])
        slots[entry] = slot
        shares[entry, 0] = share
        shares[entry, 1] = next_share


def find_places(rows: Dense | Sparse, knots: Knots, places: Integers, sizes: Integers, start: int, stop: int) -> int:
    """Fill in `Curved.values`, and count each row's straight non-zeros. Gives the count of infinite values."""
    infinite = 0
    for i in range(start, stop):
        size = 0
        first, last = rows.span(i)
        for position in range(first, last):
            feature, value = rows.entry(i, position)
            infinite += abs(value) == np.inf
            curve = knots.curve_of[feature]
            if curve == NO_CURVE:
                size += value != 0
            else:
                knot, way = _find(knots, feature, value)
                places[unsigned(i), unsigned(curve)] = index((index(knot) + way) * STEPS + 0.5)
        sizes[i] = size
    return infinite


def gather_straight(rows: Dense | Sparse, knots: Knots, straight: Sparse, start: int, stop: int) -> None:
    for i in range(start, stop):
        filled = index(straight.starts[i])
        first, last = rows.span(i)
        for position in range(first, last):
            feature, value = rows.entry(i, position)
            if value != 0 and knots.curve_of[feature] == NO_CURVE:
                straight.columns[filled] = knots.first_slots[feature]
                straight.values[filled] = _straight_value(knots, feature, value)
                filled += 1


def curve_scores(rows: Dense | Sparse, knots: Knots, weights: Floats, out: Floats, start: int, stop: int) -> int:
    """Add to `out` what each row's non-zeros score. Gives the count of infinite values."""
    infinite = 0
    vectors = unsigned(len(weights))
    for i in range(start, stop):
        scores = out[i]
        total = 0.0
        first, last = rows.span(i)
        for position in range(first, last):
            feature, value = rows.entry(i, position)
            if value == 0:
                continue
            infinite += abs(value) == np.inf
            slot, share, next_share = _slot_and_shares(knots, feature, value)
            if vectors == 1:
                total += share * weights[0, slot] + next_share * weights[0, slot + unsigned(1)]
                continue
            for c in range(vectors):
                scores[c] += share * weights[c, slot] + next_share * weights[c, slot + unsigned(1)]
        scores[0] += total
    return infinite
