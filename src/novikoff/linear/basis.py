"""The piecewise-linear basis of an additive model, and rows and weights under it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, dense
from novikoff.base.parts import ByFeature, Shape
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import check_finite
from novikoff.loops import curves as loops
from novikoff.loops.curves import Knots
from novikoff.loops.rows import SLOTS

_FIND_SHARES = Loop(loops.find_shares, starts_plain=True)
CELL_WORK = 8  # finding a value among the knots costs as much as so many products


@dataclass(frozen=True, eq=False)
class Basis:
    """A piecewise-linear basis for the features.

    A feature with a curve has SLOTS weights, which are its values at the knots and at a gap. Any other has one.
    """

    curved: Annotated[Integers, Shape("curves", below="features")]  # the features that have a curve, ascending
    places: Annotated[Floats, Shape("curves", SLOTS, finite=False)]  # of their knots; see `Knots`
    shares: Annotated[Floats, Shape("curves", SLOTS)]  # of the training rows that each of a curve's slots scores
    lows: Annotated[Floats, Shape("features", finite=False)]  # beyond which a feature's part is flat
    highs: Annotated[Floats, Shape("features", finite=False)]
    means: ByFeature
    is_a_flag: Annotated[Integers, Shape("features", below=2)]  # it was 0 or one other value in every row

    def is_valid(self) -> object:
        ends_fit = np.array_equal(self.lows[self.curved], self.places[:, 0]) and (self.lows <= self.highs).all()
        return are_knots(self.curved, self.places) and ends_fit and np.isfinite(self.highs[self.curved]).all()

    @property
    def width(self) -> int:
        return len(self.means)

    @cached_property
    def starts(self) -> Integers:
        """Each feature's first slot, and then the count of slots."""
        sizes = np.ones(self.width + 1, np.int64)
        sizes[0] = 0
        sizes[self.curved + 1] = SLOTS
        return sizes.cumsum()

    @cached_property
    def slots_of_curves(self) -> Integers:
        return self.starts[self.curved, None] + np.arange(SLOTS)

    @cached_property
    def knots(self) -> Knots:
        curve_of = np.full(self.width, loops.NO_CURVE)
        curve_of[self.curved] = np.arange(len(self.curved))
        return Knots(self.starts, curve_of, self.lows, self.highs, self.means, self.places)

    def knots_of(self, feature: int) -> Floats:
        """The places of a feature's knots. One that has no curve has the two ends of its range."""
        curve = self.knots.curve_of[feature]
        if curve == loops.NO_CURVE:
            return np.array([self.lows[feature], self.highs[feature]])
        return self.places[curve][np.isfinite(self.places[curve])]

    @cached_property
    def average_row(self) -> Floats:
        """What each slot's weight counts for in the mean score of the training rows."""
        average = np.zeros(self.starts[-1])
        average[self.starts[:-1]] = self.means
        average[self.slots_of_curves] = self.shares
        return average


def are_knots(curved: Integers, places: Floats) -> bool:
    """Whether the features ascend, and each one's knots ascend until infinity fills its slots."""
    ascend = (places[:, 1:] > places[:, :-1]) | (places[:, 1:] == np.inf)
    ends_fit = np.isfinite(places[:, 0]).all() and (places[:, -1] == np.inf).all()
    return bool(ends_fit and ascend.all() and (np.diff(curved) > 0).all())


def slots_and_shares(basis: Basis, features: Integers, values: Floats) -> tuple[Integers, Floats]:
    """For each value, the two slots between which it is interpolated, and the share of each."""
    slots = np.empty(len(values), np.int64)
    shares = np.empty((len(values), 2))
    _FIND_SHARES(len(values), basis.knots, features.astype(np.int64), values.astype(np.float64), slots, shares)
    return np.column_stack([slots, np.minimum(slots + 1, basis.starts[-1] - 1)]), shares


def values_of(basis: Basis, weights: Floats, features: Integers, values: Floats) -> Floats:
    """What each value of these features adds to the score of each weight vector."""
    slots, shares = slots_and_shares(basis, features, values)
    return (weights[:, slots] * shares).sum(axis=2)


def carried_over(weights: Floats, old: Basis, new: Basis, new_features: Integers) -> Floats:
    """The weights that draw the same curves through the new knots. `new_features` numbers each old feature anew."""
    carried = np.zeros((len(weights), new.starts[-1]), order="F")
    carried[:, new.starts[new_features]] = weights[:, old.starts[:-1]]
    places = np.where(np.isfinite(new.places), new.places, np.nan)
    features = np.broadcast_to(new_features.searchsorted(new.curved)[:, None], places.shape)
    carried[:, new.slots_of_curves.ravel()] = values_of(old, weights, features.ravel(), places.ravel())
    return carried


def expanded(basis: Basis, X: Matrix) -> Matrix:
    """Rows with a column for each slot, on which the model is linear."""
    from scipy.sparse import csr_array

    check_finite(X, allows_gaps=True)
    count = X.shape[0]
    entries = csr_array(X).tocoo()
    is_straight = basis.knots.curve_of[entries.col] == loops.NO_CURVE
    on_curves = dense(X[:, basis.curved])
    row_numbers = np.append(entries.row[is_straight], np.arange(count).repeat(len(basis.curved)))
    features = np.append(entries.col[is_straight], np.tile(basis.curved, count))
    slots, shares = slots_and_shares(basis, features, np.append(entries.data[is_straight], on_curves))
    rows = csr_array((shares.ravel(), (row_numbers.repeat(2), slots.ravel())), (count, basis.starts[-1]))
    rows.eliminate_zeros()
    return rows
