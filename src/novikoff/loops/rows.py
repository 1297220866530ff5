"""Row access. Dense, sparse and curved rows answer the same few methods, so each loop is written once."""

from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, read_only

EPSILON = 2.0**-52
SLOTS = 16  # a curve's weights: its value at each knot, and last that of a gap
SIDE = 8  # a pair's weights are a square table, with so many slots along each of its two columns
SPARE = 24  # places past the end of a slice that compiled code may read, or past that of `out` overwrite
STEPS = 4096  # from one knot to the next, as training tells them apart
_NARROW = 8  # columns; with fewer, vector instructions only wait for the last update's stores
index: Any = np.int64  # one type for all indices, so that each helper compiles once
unsigned: Any = np.uint64  # spares compiled code the test for a negative index


def vector_dots(left: Floats, i: int, right: Floats, others: tuple[int, ...], ahead: int) -> list[float]:
    """left[i]·right[k] for each k in `others`, summed in any order. Compiled, it also fetches left[ahead]."""
    row = left[i].astype(np.float64, copy=False)
    return [row.dot(right[k, : len(row)]) for k in others]


def add_mixture(weights: Floats, c: int, first: int, table: Floats, row: int, share: float, next_share: float) -> None:
    """Add a mixture of the table's row and the next one to SLOTS weights of vector c."""
    weights[c, first : first + SLOTS] += share * table[row] + next_share * table[row + unsigned(1)]


def add_side_mixture(
    weights: Floats, c: int, first: int, table: Floats, row: int, share: float, next_share: float
) -> None:
    """Add a mixture of the table's row and the next one to SIDE weights of vector c."""
    weights[c, first : first + SIDE] += share * table[row] + next_share * table[row + unsigned(1)]


def add_stretches(out: Floats, table: Floats, starts: Integers, factors: Floats, count: int) -> None:
    """Add factors[k] × the slice of the flat table at starts[k] to `out`, for each k below `count` in turn."""
    for k in range(count):
        out += factors[k] * table.reshape(-1)[starts[k] : starts[k] + len(out)]


def raise_to_stretches(out: Floats, table: Floats, starts: Integers, terms: Floats, count: int) -> None:
    """Set `out` to the maximum of itself and terms[k] + the flat table's slice at starts[k], for k below `count`."""
    for k in range(count):
        np.maximum(out, terms[k] + table.reshape(-1)[starts[k] : starts[k] + len(out)], out=out)


def prefetch(values: np.ndarray, position: int) -> None:
    """Compiled, this asks the processor to fetch values[position]. Any position is safe."""


class Dense(NamedTuple):
    """A C-ordered matrix."""

    values: Floats

    def dot(self, i: int, weights: Floats) -> float:
        return dot(self, i, weights)

    def dots(self, i: int, weights: Floats, out: Floats) -> None:
        dots(self, i, weights, out)

    def add_to(self, i: int, weights: Floats, c: int, step: float, gain: Floats) -> None:
        add_row(self, i, weights, c, step, gain)

    def span(self, i: int) -> tuple[int, int]:
        """The positions of row i's entries."""
        return unsigned(0), unsigned(self.values.shape[1])

    def entry(self, i: int, position: int) -> tuple[int, float]:
        """A column and its value."""
        return position, np.float64(self.values[unsigned(i), position])

    def quick_dot(self, i: int, weights: Floats, ahead: int) -> float:
        """Row i · weights[0], summed in any order, while row `ahead` is fetched."""
        width = self.values.shape[1]
        if width < _NARROW:
            prefetch(self.values, ahead * width)
            prefetch(self.values, ahead * width + width - 1)
            return dot(self, i, weights)
        return vector_dots(self.values, i, weights, (0,), ahead)[0]

    def quick_dots(self, i: int, weights: Floats, ahead: int, out: Floats) -> None:
        """Fill `out` with row i · each weight vector, five at a time and summed in any order."""
        last = len(weights) - 1
        groups = last // 5 + 1
        for turn in range(groups):
            # Every other row takes the groups backwards, to meet first the weights that are still cached.
            c = 5 * (groups - 1 - turn if i & 1 else turn)
            group = c, min(c + 1, last), min(c + 2, last), min(c + 3, last), min(c + 4, last)
            products = vector_dots(self.values, i, weights, group, ahead if turn == 0 else i)
            for member in range(5):
                out[unsigned(group[member])] = products[member]

    def rounding_length(self, matrix: Floats, i: int) -> float:
        """The squared length of matrix[i], on which the rounding of a quick sum depends."""
        if matrix.shape[1] < _NARROW:
            total = 0.0
            for column in range(matrix.shape[1]):
                total += np.float64(matrix[unsigned(i), column]) ** 2
            return total
        return vector_dots(matrix, i, matrix, (i,), i)[0]

    def lookahead(self) -> int:
        """How many visits ahead to fetch a row."""
        width = self.values.shape[1]
        if width < 48:
            return 24
        if width < 160:
            return 8
        if width < 512:
            return 4
        return 1

    def announce(self, i: int) -> None:
        """Prefetch the index entry that locates row i. Dense rows have none."""


class Sparse(NamedTuple):
    """A CSR matrix whose columns ascend within each row. Its quick sums are the exact ones."""

    values: Floats
    columns: Integers
    starts: Integers

    def dot(self, i: int, weights: Floats) -> float:
        return dot(self, i, weights)

    def dots(self, i: int, weights: Floats, out: Floats) -> None:
        dots(self, i, weights, out)

    def add_to(self, i: int, weights: Floats, c: int, step: float, gain: Floats) -> None:
        add_row(self, i, weights, c, step, gain)

    def span(self, i: int) -> tuple[int, int]:
        return unsigned(self.starts[unsigned(i)]), unsigned(self.starts[unsigned(i + 1)])

    def entry(self, i: int, position: int) -> tuple[int, float]:
        return self.columns[position], np.float64(self.values[position])

    def quick_dot(self, i: int, weights: Floats, ahead: int) -> float:
        _fetch_row(self, ahead)
        return dot(self, i, weights)

    def quick_dots(self, i: int, weights: Floats, ahead: int, out: Floats) -> None:
        _fetch_row(self, ahead)
        dots(self, i, weights, out)

    def rounding_length(self, matrix: Floats, i: int) -> float:
        return 0.0

    def lookahead(self) -> int:
        return 4

    def announce(self, i: int) -> None:
        prefetch(self.starts, i)


class Paired(NamedTuple):
    """The rows' places in the tables of pairs of columns. See `linear.pairs`."""

    values: np.ndarray  # rows × axes, as in `Curved`
    members: Integers  # pairs × 2: the two axes of each
    first_slots: Integers  # of each pair's weights
    gram: Floats  # axes × SIDE × SIDE
    gains: Floats  # by which each pair's steps are multiplied


class Curved(NamedTuple):
    """Rows in which some columns have a curve, whose weights are its values at the knots. See `linear.basis`."""

    values: np.ndarray  # rows × curves: the knot below each value × STEPS, plus its steps towards the next
    first_slots: Integers  # of each curve's weights
    gram: Floats  # curves × SLOTS × SLOTS: what a step at one knot adds to each knot
    straight: Sparse  # the other columns
    paired: Paired

    def dot(self, i: int, weights: Floats) -> float:
        total = dot(self.straight, i, weights)
        for curve in range(unsigned(len(self.first_slots))):
            knot, way = _knot_and_way(self.values[unsigned(i), curve], SLOTS)
            slot = self.first_slots[curve] + knot
            total += (1 - way) * weights[0, slot] + way * weights[0, slot + unsigned(1)]
        for pair in range(unsigned(len(self.paired.members))):
            slot, down, across = _cell_of(self.paired, i, pair)
            total += bilinear(weights, unsigned(0), slot, down, across)
        return total

    def dots(self, i: int, weights: Floats, out: Floats) -> None:
        dots(self.straight, i, weights, out)
        for curve in range(unsigned(len(self.first_slots))):
            knot, way = _knot_and_way(self.values[unsigned(i), curve], SLOTS)
            slot = self.first_slots[curve] + knot
            for c in range(unsigned(len(out))):
                out[c] += (1 - way) * weights[c, slot] + way * weights[c, slot + unsigned(1)]
        for pair in range(unsigned(len(self.paired.members))):
            slot, down, across = _cell_of(self.paired, i, pair)
            for c in range(unsigned(len(out))):
                out[c] += bilinear(weights, c, slot, down, across)

    def add_to(self, i: int, weights: Floats, c: int, step: float, gain: Floats) -> None:
        add_row(self.straight, i, weights, c, step, gain)
        for curve in range(unsigned(len(self.first_slots))):
            knot, way = _knot_and_way(self.values[unsigned(i), curve], SLOTS)
            add_mixture(weights, c, self.first_slots[curve], self.gram[curve], knot, step * (1 - way), step * way)
        for pair in range(unsigned(len(self.paired.members))):
            _add_to_a_pair(self.paired, i, pair, weights, c, step * self.paired.gains[pair])

    def span(self, i: int) -> tuple[int, int]:
        """The positions of row i's entries. They cover every slot of each curve and pair, for a penalty to reach."""
        start, stop = self.straight.span(i)
        return start, stop + unsigned(SLOTS * len(self.first_slots) + SIDE * SIDE * len(self.paired.members))

    def entry(self, i: int, position: int) -> tuple[int, float]:
        _, stop = self.straight.span(i)
        if position < stop:
            column, value = self.straight.entry(i, position)
            return index(column), value
        curve, knot = divmod(index(position - stop), SLOTS)
        if curve >= len(self.first_slots):
            return index(self.paired.first_slots[0]) + (curve - len(self.first_slots)) * SLOTS + knot, 1.0
        return index(self.first_slots[curve]) + knot, 1.0

    def quick_dot(self, i: int, weights: Floats, ahead: int) -> float:
        _fetch_curves(self, ahead)
        return self.dot(i, weights)

    def quick_dots(self, i: int, weights: Floats, ahead: int, out: Floats) -> None:
        _fetch_curves(self, ahead)
        self.dots(i, weights, out)

    def rounding_length(self, matrix: Floats, i: int) -> float:
        return 0.0

    def lookahead(self) -> int:
        return 6

    def announce(self, i: int) -> None:
        self.straight.announce(i)


Rows = Dense | Sparse | Curved


def _knot_and_way(place: Any, slots: int) -> tuple[Any, float]:
    """The knot below a place, and the fraction of the interval to the next. A gap falls wholly on the last slot."""
    knot = min(index(place) // STEPS, slots - 2)
    return unsigned(knot), (index(place) - knot * STEPS) / STEPS


def _cell_of(paired: Paired, i: int, pair: int) -> tuple[Any, float, float]:
    """The first of the four slots around row i in a pair's table, and the row's way down and across them."""
    line, down = _knot_and_way(paired.values[unsigned(i), paired.members[pair, 0]], SIDE)
    column, across = _knot_and_way(paired.values[unsigned(i), paired.members[pair, 1]], SIDE)
    return paired.first_slots[pair] + line * unsigned(SIDE) + column, down, across


def bilinear(weights: Floats, c: int, slot: Any, down: float, across: float) -> float:
    """Vector c's value between four slots of a pair's table, by bilinear interpolation."""
    below = slot + unsigned(SIDE)
    upper = (1 - across) * weights[c, slot] + across * weights[c, slot + unsigned(1)]
    lower = (1 - across) * weights[c, below] + across * weights[c, below + unsigned(1)]
    return (1 - down) * upper + down * lower


def _add_to_a_pair(paired: Paired, i: int, pair: int, weights: Floats, c: int, step: float) -> None:
    """Add to a pair's table the outer product of what a step would add along each of its two axes."""
    first = paired.members[pair, 0]
    second = paired.members[pair, 1]
    line, down = _knot_and_way(paired.values[unsigned(i), first], SIDE)
    column, across = _knot_and_way(paired.values[unsigned(i), second], SIDE)
    for each in range(unsigned(SIDE)):
        share = step * (
            (1 - down) * paired.gram[first, line, each] + down * paired.gram[first, line + unsigned(1), each]
        )
        slot = paired.first_slots[pair] + each * unsigned(SIDE)
        add_side_mixture(weights, c, slot, paired.gram[second], column, share * (1 - across), share * across)


def _fetch_curves(rows: Curved, i: int) -> None:
    curves = len(rows.first_slots)
    prefetch(rows.values, i * curves)
    prefetch(rows.values, i * curves + curves - 1)
    prefetch(rows.paired.values, i * rows.paired.values.shape[1])
    _fetch_row(rows.straight, i)


def rows_of(X: Matrix) -> Dense | Sparse:
    """The matrix as rows for the loops. The views are read-only, so that all input shares one compiled loop."""
    if isinstance(X, np.ndarray):
        return Dense(_fixed(X))
    index_type = f"u{X.indices.itemsize}"
    return Sparse(_fixed(X.data), _fixed(X.indices.view(index_type)), _fixed(X.indptr.view(index_type)))


def _fixed(array: np.ndarray) -> np.ndarray:
    """A read-only, aligned form of the array. One that came over a network may lie at an odd address."""
    return read_only(array if array.flags.aligned else array.copy())


def laid_out_for(rows: Rows, weights: Floats) -> Floats:
    """The weights in C order for dense rows; otherwise in Fortran order, so that a cache line serves many classes."""
    if isinstance(rows, Dense):
        return np.ascontiguousarray(weights)
    return np.asfortranarray(weights)


def _fetch_row(rows: Sparse, i: int) -> None:
    start = index(rows.starts[unsigned(i)])
    stop = min(index(rows.starts[unsigned(i + 1)]), start + 64)
    for position in range(start, stop + 7, 8):
        prefetch(rows.values, position)
        prefetch(rows.columns, position)


def dot(rows: Dense | Sparse, i: int, weights: Floats) -> float:
    """Row i · weights[0], summed left to right as the textbook's loop does."""
    total = 0.0
    start, stop = rows.span(i)
    for position in range(start, stop):
        column, value = rows.entry(i, position)
        total += value * weights[0, column]
    return total


def dots(rows: Dense | Sparse, i: int, weights: Floats, out: Floats) -> None:
    """Fill `out` with row i · each weight vector, summed left to right."""
    vectors = unsigned(len(out))
    for c in range(vectors):
        out[c] = 0.0
    start, stop = rows.span(i)
    rest = stop - (stop - start) % unsigned(4)
    for position in range(start, rest, unsigned(4)):  # four terms for each load and store of a sum
        j0, x0 = rows.entry(i, position)
        j1, x1 = rows.entry(i, position + unsigned(1))
        j2, x2 = rows.entry(i, position + unsigned(2))
        j3, x3 = rows.entry(i, position + unsigned(3))
        for c in range(vectors):
            out[c] = out[c] + x0 * weights[c, j0] + x1 * weights[c, j1] + x2 * weights[c, j2] + x3 * weights[c, j3]
    for position in range(rest, stop):
        column, value = rows.entry(i, position)
        for c in range(vectors):
            out[c] += value * weights[c, column]


def add_row(rows: Dense | Sparse, i: int, weights: Floats, c: int, step: float, gain: Floats) -> None:
    """weights[c] += step × row i, with each column times its gain if there are gains."""
    start, stop = rows.span(i)
    if len(gain):
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            weights[unsigned(c), column] += step * value * gain[column]
    else:
        for position in range(start, stop):
            column, value = rows.entry(i, position)
            weights[unsigned(c), column] += step * value


def rounding_bound(rows: Rows, row_length: float, weights_length: float) -> float:
    """How far two orders of summing can move the gap between two scores. The small terms cover underflow."""
    lengths = np.sqrt((row_length + 1e-150) * (weights_length + 1e-150))
    return 4 * (rows.values.shape[-1] + 4) * EPSILON * lengths
