"""Rows and weights under a `Basis`: a score is a sum over the features, each through its own curve."""

from functools import cached_property

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, cells, dense, read_only
from novikoff.base.errors import InputError
from novikoff.compiler.running import Loop
from novikoff.linear.basis import Basis
from novikoff.linear.predictors import Linear, Predictor
from novikoff.linear.samples import check_finite
from novikoff.loops import curves as loops
from novikoff.loops.rows import STEPS, Curved, Sparse, rows_of

_FIND_SHARES = Loop(loops.find_shares)
_FIND_PLACES = Loop(loops.find_places)
_GATHER_STRAIGHT = Loop(loops.gather_straight)
_CURVE_SCORES = Loop(loops.curve_scores)
_CELL_WORK = 8  # finding a value among the knots costs as much as so many products
_MOST_ENTRIES = 2**32 - 1


class Curves(Predictor):
    def __init__(self, basis: Basis, linear: Linear) -> None:
        """`linear` has a weight for each slot."""
        self.basis = basis
        self.linear = linear
        self.class_at_zero = linear.class_at_zero

    @cached_property
    def _from_zero(self) -> tuple[Floats, Floats]:
        """Weights by which a zero scores nothing, so that storage changes no score; and the bias to go with them."""
        basis = self.basis
        at_zero = values_of(basis, self.linear.weights, basis.curved, np.zeros(len(basis.curved)))
        weights = np.zeros((len(at_zero), basis.starts[-1] + 1), order="F")  # the last slot too needs a next one
        weights[:, :-1] = self.linear.weights
        weights[:, basis.slots_of_curves] -= at_zero[:, :, None]
        return weights, self.linear.bias + np.ascontiguousarray(at_zero).sum(axis=1)

    def scores(self, X: Matrix) -> Floats:
        weights, bias = self._from_zero
        out = np.zeros((X.shape[0], len(bias)))
        arguments = rows_of(X), self.basis.knots, weights, out
        work = cells(X) * (_CELL_WORK + len(bias))
        if any(_CURVE_SCORES.over_rows(len(out), work, lambda: arguments).values()):
            check_finite(X, allows_gaps=True)
        out += bias
        return out


def _shares_of(basis: Basis, features: Integers, values: Floats) -> tuple[Integers, Floats]:
    """For each value, two slots and the share of each."""
    slots = np.empty(len(values), np.int64)
    shares = np.empty((len(values), 2))
    _FIND_SHARES(len(values), basis.knots, features.astype(np.int64), values.astype(np.float64), slots, shares)
    return np.column_stack([slots, np.minimum(slots + 1, basis.starts[-1] - 1)]), shares


def values_of(basis: Basis, weights: Floats, features: Integers, values: Floats) -> Floats:
    """What each value of these features adds to the score of each weight vector."""
    slots, shares = _shares_of(basis, features, values)
    return (weights[:, slots] * shares).sum(axis=2)


def carried_over(weights: Floats, old: Basis, new: Basis, new_features: Integers) -> Floats:
    """The weights that draw the same curves through the new knots. `new_features` numbers each old feature anew."""
    carried = np.zeros((len(weights), new.starts[-1]), order="F")
    carried[:, new.starts[new_features]] = weights[:, old.starts[:-1]]
    places = np.where(np.isfinite(new.places), new.places, np.nan)
    features = np.broadcast_to(new_features.searchsorted(new.curved)[:, None], places.shape)
    carried[:, new.slots_of_curves.ravel()] = values_of(old, weights, features.ravel(), places.ravel())
    return carried


def curved_rows(basis: Basis, X: Matrix) -> Curved:
    """As the rule takes them: two bytes for each value that has a curve."""
    count = X.shape[0]
    rows = rows_of(X)
    knots = basis.knots
    first_slots = basis.starts[basis.curved]
    places = np.empty((count, len(basis.curved)), np.uint16)
    if isinstance(rows, Sparse):
        slots, shares = _shares_of(basis, basis.curved, np.zeros(len(basis.curved)))
        places[:] = np.floor((slots[:, 0] - first_slots + shares[:, 1]) * STEPS + 0.5)
    starts = np.zeros(count + 1, np.int64)
    if any(_FIND_PLACES.over_rows(count, _CELL_WORK * cells(X), lambda: (rows, knots, places, starts[1:])).values()):
        check_finite(X, allows_gaps=True)
    entries = np.cumsum(starts, out=starts)[-1]
    if entries > _MOST_ENTRIES:
        raise InputError(f"The rows have {entries:,} values that are not 0; the limit is {_MOST_ENTRIES:,}.")
    straight = Sparse(np.empty(entries), np.empty(entries, np.uint32), starts.astype(np.uint32))
    if entries:
        _GATHER_STRAIGHT.over_rows(count, cells(X), lambda: (rows, knots, straight))
    return Curved(places, first_slots.astype(np.uint64), read_only(basis.likeness), straight)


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
    slots, shares = _shares_of(basis, features, np.append(entries.data[is_straight], on_curves))
    rows = csr_array((shares.ravel(), (row_numbers.repeat(2), slots.ravel())), (count, basis.starts[-1]))
    rows.eliminate_zeros()
    return rows
