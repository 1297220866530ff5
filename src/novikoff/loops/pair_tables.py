"""Finding a row in the tables of pairs of columns, and scoring it there."""

from typing import NamedTuple

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import SIDE, Dense, Sparse, bilinear, index, unsigned

OTHER = SIDE - 1  # the slot of a gap, or of a category that has none of its own


class Axes(NamedTuple):
    """The columns along which the tables lie. See `linear.pairs.Pairs` for each field."""

    features: Integers
    categories: Integers
    knots: Floats


def _place_on(axes: Axes, axis: int, row: Floats) -> float:
    """The slot at or below a row's value, plus its way to the next one."""
    if axes.categories[axis]:
        slot = OTHER
        for category in range(unsigned(axes.categories[axis])):
            slot = index(category) if row[unsigned(axes.features[axis, category])] != 0 else slot
        return float(slot)
    value = row[unsigned(axes.features[axis, 0])]
    if value != value:
        return float(OTHER)
    value = axes.knots[axis, 0] if value < axes.knots[axis, 0] else value
    count = 0
    for other in range(1, OTHER):
        count += axes.knots[axis, other] <= value
    low = axes.knots[axis, unsigned(count)]
    return count + (value - low) / (axes.knots[axis, unsigned(count + 1)] - low)


def _find_on_axes(rows: Dense | Sparse, i: int, axes: Axes, row: Floats, places: Floats) -> None:
    """Fill `places` with row i's place on each axis. `row` is room for its values, and is all 0 before and after."""
    first, last = rows.span(i)
    for position in range(first, last):
        feature, value = rows.entry(i, position)
        row[feature] = value
    for axis in range(unsigned(len(places))):
        places[axis] = _place_on(axes, axis, row)
    for position in range(first, last):
        feature, _ = rows.entry(i, position)
        row[feature] = 0.0


def find_on_axes(rows: Dense | Sparse, axes: Axes, row: Floats, places: Floats, start: int, stop: int) -> None:
    for i in range(start, stop):
        _find_on_axes(rows, i, axes, row, places[i])


def pair_scores(
    rows: Dense | Sparse,
    axes: Axes,
    members: Integers,
    weights: Floats,
    row: Floats,
    places: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Add to `out` what the pairs' tables score. `row` and `places` are room to work in."""
    for i in range(start, stop):
        _find_on_axes(rows, i, axes, row, places)
        for pair in range(unsigned(len(members))):
            down = places[unsigned(members[pair, 0])]
            across = places[unsigned(members[pair, 1])]
            line = min(index(down), SIDE - 2)
            column = min(index(across), SIDE - 2)
            slot = unsigned((index(pair) * SIDE + line) * SIDE + column)
            for c in range(unsigned(len(weights))):
                out[unsigned(i), c] += bilinear(weights, c, slot, down - line, across - column)
