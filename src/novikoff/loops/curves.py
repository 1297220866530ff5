"""Finding a value among the knots of a column, and scoring rows by their curves."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import SLOTS, STEPS, Dense, Sparse, index, unsigned

NO_CURVE = -1
GAP = SLOTS - 1


class Knots(NamedTuple):
    """Which weights score a value. A feature with a curve has SLOTS of them, and a straight one has one."""

    first_slots: Integers  # of each feature
    curve_of: Integers  # its row in `places`, or NO_CURVE
    lows: Floats  # a value is held within these, so that its curve is flat beyond them
    highs: Floats
    means: Floats  # which stand for a gap in a straight feature
    places: Floats  # curves × SLOTS: ascending, and infinite after the last knot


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
