"""Small tables for pairs of columns, which an additive model adds to its curves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, cells
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.loops import pair_tables as loops
from novikoff.loops.pair_tables import OTHER, Axes
from novikoff.loops.rows import SIDE, rows_of

CELLS = SIDE * SIDE  # the weights of one pair
_FIND_ON_AXES = Loop(loops.find_on_axes, starts_plain=True)
_PAIR_SCORES = Loop(loops.pair_scores, starts_plain=True)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each pair has a table of SIDE × SIDE weights, which lies along two axes and is read by bilinear interpolation.

    An axis is a number with a slot for each knot, or a column of categories with a slot for each common one. Its
    last slot is for a gap, or for any other category.
    """

    features: Annotated[Integers, Shape("axes", SIDE, below="features")]  # a number's own first, or each category's
    categories: Annotated[Integers, Shape("axes", below=SIDE)]  # how many have a slot; 0 for a number
    knots: Annotated[Floats, Shape("axes", SIDE, finite=False)]  # of a number: ascending, and then infinite
    members: Annotated[Integers, Shape("pairs", 2, below="axes")]  # each pair's two axes
    shares: Annotated[Floats, Shape("pairs", CELLS)]  # of the training rows that each weight scores
    gains: Annotated[Floats, Shape("pairs")]  # what an update adds to a usual row's own score through each pair

    def is_valid(self) -> object:
        ascend = (self.knots[:, 1:] > self.knots[:, :-1]) | (self.knots[:, 1:] == np.inf)
        return ascend.all() and np.isfinite(self.knots[:, 0]).all() and (self.knots[:, OTHER] == np.inf).all()

    @property
    def size(self) -> int:
        """The count of all the pairs' weights."""
        return CELLS * len(self.members)

    @cached_property
    def axes(self) -> Axes:
        return Axes(self.features, self.categories, self.knots)

    @cached_property
    def axis_shares(self) -> Floats:
        """For each axis, the share of the training rows at each slot."""
        tables = self.shares.reshape(-1, SIDE, SIDE)
        shares = np.zeros(self.knots.shape)
        shares[self.members[:, 0]] = tables.sum(axis=2)
        shares[self.members[:, 1]] = tables.sum(axis=1)
        return shares

    def add_scores(self, X: Matrix, weights: Floats, out: Floats) -> None:
        """Add to `out` what these weights of the pairs score for the rows X."""
        rows = rows_of(X)
        work = cells(X) + len(out) * len(self.members) * (8 + 4 * len(weights))
        _PAIR_SCORES.over_rows(
            len(out),
            work,
            lambda: (rows, self.axes, self.members, weights, np.zeros(X.shape[1]), np.empty(len(self.knots)), out),
        )

    def expanded(self, X: Matrix) -> Matrix:
        """Rows with a column for each of the pairs' weights, on which their scores are linear."""
        from scipy.sparse import csr_array

        slots, shares = corners(places_on(self.axes, X), self.members)
        starts = np.arange(X.shape[0] + 1) * 4 * len(self.members)
        return csr_array((shares.ravel(), slots.ravel(), starts), (X.shape[0], self.size))


def places_on(axes: Axes, X: Matrix) -> Floats:
    """For each row and axis, the slot at or below the row's value, plus its way to the next one."""
    places = np.empty((X.shape[0], len(axes.knots)))
    rows = rows_of(X)
    _FIND_ON_AXES.over_rows(len(places), cells(X) + 8 * places.size, lambda: (rows, axes, np.zeros(X.shape[1]), places))
    return places


def corners(places: Floats, members: Integers) -> tuple[Integers, Floats]:
    """For each row and pair, the four weights around the row, and the share that it takes of each."""
    slots = np.minimum(places.astype(np.intp), SIDE - 2)
    ways = places - slots
    down = ways[:, members[:, 0]]
    across = ways[:, members[:, 1]]
    firsts = CELLS * np.arange(len(members)) + SIDE * slots[:, members[:, 0]] + slots[:, members[:, 1]]
    shares = [(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across]
    return firsts[:, :, None] + [0, 1, SIDE, SIDE + 1], np.stack(shares, axis=2)
