"""Testing which pairs of columns show a pattern in the residuals."""

from novikoff.base.arrays import Floats, Integers
from novikoff.loops.rows import SIDE, unsigned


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
