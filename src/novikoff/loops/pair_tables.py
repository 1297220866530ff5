"""Finding a row in the tables of pairs of columns, scoring it there, and testing which pairs would help."""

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


def remove_main_effects(bins: Integers, residuals: Floats, sums: Floats, counts: Floats) -> None:
    """For each axis in turn, subtract from the residuals their mean in each bin. `sums` and `counts` start at 0."""
    vectors = unsigned(residuals.shape[1])
    for axis in range(unsigned(len(bins))):
        for i in range(unsigned(len(residuals))):
            own = unsigned(bins[axis, i])
            counts[own] += 1
            for c in range(vectors):
                sums[own, c] += residuals[i, c]
        for own in range(unsigned(SIDE)):
            for c in range(vectors):
                sums[own, c] /= max(counts[own], 1.0)
        for i in range(unsigned(len(residuals))):
            own = unsigned(bins[axis, i])
            for c in range(vectors):
                residuals[i, c] -= sums[own, c]
        for own in range(unsigned(SIDE)):
            counts[own] = 0.0
            for c in range(vectors):
                sums[own, c] = 0.0


def chi_squares(
    bins: Integers, residuals: Floats, members: Integers, table: Floats, out: Floats, start: int, stop: int
) -> None:
    """For each pair of axes, a chi-square of the residuals' sums in its cells, and its degrees of freedom.

    `bins` is axes × rows. `residuals` has each row's residuals and then their squares, and `table` is room for sums.
    """
    width = unsigned(residuals.shape[1])
    vectors = unsigned(residuals.shape[1] // 2)
    for pair in range(start, stop):
        down = bins[members[pair, 0]]
        across = bins[members[pair, 1]]
        for i in range(unsigned(len(residuals))):
            cell = unsigned(down[i] * SIDE + across[i])
            if width == 2:
                table[cell, 0] += residuals[i, 0]
                table[cell, 1] += residuals[i, 1]
                continue
            for c in range(width):
                table[cell, c] += residuals[i, c]
        for cell in range(unsigned(SIDE * SIDE)):
            for c in range(vectors):
                squares = table[cell, vectors + c]
                out[pair, 0] += table[cell, c] ** 2 / (squares + 0.25)  # so that tiny residuals prove nothing
                out[pair, 1] += squares / (squares + 0.25)
                table[cell, c] = 0.0
                table[cell, vectors + c] = 0.0
