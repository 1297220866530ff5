"""Which features get a curve, where its knots lie, and what one update does to it.

A curve is a sum of ramps, one between each two knots, and a straight line. That is Rosenblatt's fixed first layer.
The ramps are never built: a curve is kept as its values at the knots, and an update adds a row of `gram`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from novikoff.base.arrays import Flags, Floats, Integers, Matrix, cells, dense, read_only
from novikoff.base.errors import InputError
from novikoff.base.parts import Shape
from novikoff.compiler.running import Loop
from novikoff.linear.basis import CELL_WORK, Basis, are_knots, slots_and_shares
from novikoff.linear.groups import Groups, outside
from novikoff.linear.labels import rows_of_a_rarer_class
from novikoff.linear.matrices import check_finite, check_sizes
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.loops import curves as loops
from novikoff.loops.curves import GAP
from novikoff.loops.knots import GAPS, GREATEST, LEAST, NON_ZEROS, SQUARES, SUM, add_tallies, place_knots
from novikoff.loops.rows import SLOTS, STEPS, Curved, Paired, Sparse, rows_of

MAX_CURVES = 100_000
_ADD_TALLIES = Loop(add_tallies)
_PLACE_KNOTS = Loop(place_knots)
_FIND_PLACES = Loop(loops.find_places)
_GATHER_STRAIGHT = Loop(loops.gather_straight)
_MOST_ENTRIES = 2**32 - 1
_ROWS_FOR_KNOTS = 4096
_ROWS_TO_MERGE = 512
_FEW_ROWS = 500
_ROWS_TO_SHOW_CLASSES = 10
_ROWS_TO_SHOW_FILLING = 20
_LEAST_FILLED = 0.03  # of the rows, from which a feature gets a curve however many others have one
_MOST_RARE_CURVES = 32
_VALUES_FOR_A_CURVE = 10
_ROWS_TO_SHOW_CROWDING = 100
_SHARE_OF_EARLIER_ROWS = 0.1  # when knots follow a stream: most of them go where the rows now are
_RAMPS = np.tri(SLOTS, GAP - 1, -1)  # each ramp's value at each knot
_LEVELS = np.sin(np.linspace(0, np.pi / 2, GAP)) ** 2  # quantiles: closer in the tails, where rare classes lie
_STRIDES = np.append(np.diff(_LEVELS)[:-1] / (1 - _LEVELS[:-2]), 1.0)

# These shape the default model. They did best over 33 public tables, and half or twice as much changes little.
_BEND = 3.0  # the squared length of all a curve's ramps together, from its first knot to its last
_ROWS_TO_BEND = 100  # of a rarer class, at which the ramps count half: fewer rows bear only a straight line
_LINE = 0.5  # the variance of a curve's straight line
_TALLEST = 4.0  # standard deviations, at which that line is cut off
_STRAIGHT = 2.0  # the square of a usual value, in a feature with no curve
MARGIN = 3.0  # times what an update adds to a usual row's own score


@dataclass(frozen=True, eq=False)
class KnotSurvey:
    """What the training rows have shown about each feature, from which the knots are placed and can move."""

    rows: int
    tallies: Annotated[Floats, Shape(6, "features")]  # see `loops.knots`
    groups: Groups
    curved: Annotated[Integers, Shape("curves", below="features")]  # and the next two, as in `Basis`
    places: Annotated[Floats, Shape("curves", SLOTS, finite=False)]
    shares: Annotated[Floats, Shape("curves", SLOTS)]
    evidence: float  # about how many rows each of the rarer classes has
    digest: str = ""  # of the last rows, while there have been few
    values: Annotated[Floats, Shape("curves", "rows", finite=False)] | None = None  # sorted, while rows are few

    def is_valid(self) -> object:
        return self.rows > 0 and self.evidence >= 0 and are_knots(self.curved, self.places)

    @classmethod
    def of(cls, samples: Samples, groups: Groups) -> "KnotSurvey":
        tallies = _tallies_with(np.zeros((6, samples.X.shape[1])), samples)
        rows = len(samples.active)
        curved = np.flatnonzero(_want_a_curve(tallies, rows, groups))
        columns = _columns_of(samples, curved, min(rows, _ROWS_FOR_KNOTS))
        places, shares = _knots_of(columns, *_ranges(tallies[:, curved], rows))
        return cls(rows, tallies, groups, curved, places, shares, _evidence_in(samples), _digest(samples, rows))

    def including(self, samples: Samples) -> "KnotSurvey":
        """The survey with these rows too. It is unchanged unless the earlier rows were few, or these widen it."""
        tallies = _tallies_with(self.tallies.copy(), samples)
        rows = self.rows + len(samples.active)
        is_wider = np.logical_or(*np.not_equal(_ranges(tallies, rows), _ranges(self.tallies, self.rows)))
        has_a_curve = _want_a_curve(tallies, rows, self.groups)
        if len(samples.active) >= _ROWS_TO_SHOW_FILLING:  # a feature that was rare may have become common
            counts = tallies[[NON_ZEROS, GAPS]] - self.tallies[[NON_ZEROS, GAPS]]
            is_common = counts.sum(axis=0) >= max(_LEAST_FILLED * len(samples.active), _ROWS_TO_SHOW_FILLING / 2)
            has_a_curve |= is_common & _want_a_curve(tallies, 0, self.groups)
        has_a_curve[self.curved] = True
        curved = np.flatnonzero(has_a_curve)
        has_settled = self.rows >= _FEW_ROWS or _digest(samples, self.rows) == self.digest
        if has_settled and len(curved) == len(self.curved) and not (is_wider & self._is_alone).any():
            return self
        evidence = self.evidence + _evidence_in(samples)
        new_share = int(np.clip(_ROWS_TO_MERGE * len(samples.active) / rows, 1, _ROWS_TO_MERGE - 1))
        if rows <= _ROWS_TO_MERGE:
            new_share = len(samples.active)
        old = self._typical_values(curved, min(rows, _ROWS_TO_MERGE) - new_share)
        columns = np.hstack([old, _columns_of(samples, curved, new_share)])
        places, shares = _knots_of(columns, *_ranges(tallies[:, curved], rows))
        if self.rows >= _FEW_ROWS:  # knots that have settled move only if they must
            stays = ~is_wider[self.curved]
            places[curved.searchsorted(self.curved[stays])] = self.places[stays]
            shares[curved.searchsorted(self.curved[stays])] = self.shares[stays]
        values = columns if rows < _FEW_ROWS else None
        return KnotSurvey(rows, tallies, self.groups, curved, places, shares, evidence, _digest(samples, rows), values)

    def recent_values(self, earlier: Floats | None, samples: Samples) -> Floats:
        """Each curve's values in the latest rows, of which small batches must gather enough."""
        values = _columns_of(samples, self.curved, min(len(samples.active), _ROWS_TO_MERGE // 2))
        is_waiting = earlier is not None and len(earlier) == len(values) and earlier.shape[1] < _ROWS_TO_SHOW_CROWDING
        return np.hstack([earlier, values]) if is_waiting and earlier is not None else values

    def following(self, recent: Floats) -> "KnotSurvey":
        """The survey with a curve's knots moved if most of its recent values crowd between two knots."""
        if recent.shape[1] < _ROWS_TO_SHOW_CROWDING or self.rows < _FEW_ROWS or not len(recent):
            return self
        low, high = np.sort(recent, axis=1)[:, [recent.shape[1] // 4, 3 * recent.shape[1] // 4]].T
        knots_among_them = ((self.places >= low[:, None]) & (self.places <= high[:, None])).sum(axis=1)
        is_crowded = (knots_among_them <= 1) & (low < high)
        for curve in np.flatnonzero(is_crowded):  # a few values that repeat need no more knots
            is_crowded[curve] = len(set(recent[curve].tolist())) > recent.shape[1] / 2
        if not is_crowded.any():
            return self
        features = self.curved[is_crowded]
        earlier = self._typical_values(self.curved, int(_SHARE_OF_EARLIER_ROWS * recent.shape[1]))
        columns = np.hstack([earlier[is_crowded], recent[is_crowded]])
        places = self.places.copy()
        shares = self.shares.copy()
        places[is_crowded], shares[is_crowded] = _knots_of(columns, *_ranges(self.tallies[:, features], self.rows))
        return replace(self, places=places, shares=shares)

    def _typical_values(self, features: Integers, count: int) -> Floats:
        """Quantiles of each feature that stand for the earlier rows, including its least and greatest values."""
        places = np.zeros((len(features), SLOTS))
        shares = np.zeros(places.shape)
        non_zeros = self.tallies[NON_ZEROS, features]
        places[:, 1] = self.tallies[SUM, features] / np.maximum(non_zeros, 1)
        shares[:, 1] = non_zeros / self.rows
        shares[:, 0] = 1 - shares[:, 1]
        had_a_curve = features.searchsorted(self.curved)
        places[had_a_curve] = np.where(np.isfinite(self.places), self.places, np.nan)
        shares[had_a_curve] = self.shares
        levels = np.linspace(1e-9, 1 - 1e-9, count)
        slots = (shares.cumsum(axis=1)[:, None, :-1] < levels[:, None]).sum(axis=2)
        values = np.take_along_axis(places, slots, axis=1)
        if self.values is not None:
            values[had_a_curve] = self.values[:, (levels * self.values.shape[1]).astype(np.intp)]
        return values

    def widened(self, used: UsedColumns, groups: Groups) -> "KnotSurvey":
        return replace(self, tallies=used.widen(self.tallies), groups=groups, curved=used.columns[self.curved])

    @property
    def width(self) -> int:
        return self.tallies.shape[1]

    @property
    def bend(self) -> float:
        return _BEND * self.evidence / (self.evidence + _ROWS_TO_BEND)

    @cached_property
    def _is_alone(self) -> Flags:
        return outside(self.groups, self.width)

    @cached_property
    def _usual_size(self) -> Floats:
        """The root mean square of each feature's non-zeros. A feature that showed none gets the others' median."""
        is_seen = self.tallies[NON_ZEROS] > 0
        sizes = np.sqrt(self.tallies[SQUARES] / np.maximum(self.tallies[NON_ZEROS], 1))
        if is_seen.any() and not is_seen.all():
            sizes[~is_seen] = np.median(sizes[is_seen])
        return np.where(sizes > 0, sizes, 1.0)

    @cached_property
    def basis(self) -> Basis:
        is_seen = self.tallies[NON_ZEROS] > 0
        lows = np.where(is_seen, np.minimum(self.tallies[LEAST], 0), -self._usual_size)
        highs = np.where(is_seen, np.maximum(self.tallies[GREATEST], 0), self._usual_size)
        for group in self.groups:
            lows[group.features] = -np.inf
            highs[group.features] = np.inf
        lows[self.curved] = self.places[:, 0]
        highs[self.curved] = self.places.max(axis=1, where=self._is_knot, initial=-np.inf)
        means = self.tallies[SUM] / np.maximum(self.rows - self.tallies[GAPS], 1)
        is_a_flag = (self.tallies[LEAST] == self.tallies[GREATEST]).astype(np.int64)
        return Basis(self.curved, self.places, self.shares, lows, highs, means, is_a_flag)

    @cached_property
    def _is_knot(self) -> Flags:
        return np.isfinite(self.places)

    @cached_property
    def gram(self) -> Floats:
        """For each curve, the inner products of the first layer's outputs at each two slots."""
        is_knot = self._is_knot
        shares = self.shares * is_knot
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
        ramp_counts = np.maximum(is_knot.sum(axis=1) - 1, 1)
        ramps = _RAMPS - (shares[:, :, None] * _RAMPS).sum(axis=1, keepdims=True)
        ramps *= np.sqrt(self.bend / ramp_counts)[:, None, None]

        line = np.where(is_knot, self.places, 0.0)
        line -= (shares * line).sum(axis=1, keepdims=True)
        deviations = np.sqrt((shares * line**2).sum(axis=1, keepdims=True))
        line = (line / np.where(deviations > 0, deviations, np.inf)).clip(-_TALLEST, _TALLEST) * _LINE**0.5

        outputs = np.concatenate([ramps, line[:, :, None]], axis=2) * is_knot[:, :, None]
        gram = np.zeros((len(outputs), SLOTS, SLOTS))
        for output in np.moveaxis(outputs, 2, 0):  # a matrix product would round in another way on each processor
            gram += output[:, :, None] * output[:, None, :]
        gram[:, GAP, GAP] = 1.0
        return gram

    def gains_and_margin(self, standardize: bool) -> tuple[Floats, float]:
        """What a straight slot's steps are multiplied by, and the update margin for a step of 1."""
        is_straight = self._is_alone.copy()
        is_straight[self.curved] = False
        gains = _STRAIGHT / self._usual_size**2 if standardize else np.ones(self.width)
        squares = self.tallies[SQUARES] / self.rows
        length = (self.shares * self.gram.diagonal(axis1=1, axis2=2)).sum() + (gains * squares)[is_straight].sum()
        margin = MARGIN * length
        for group in self.groups:
            gains[group.features] = max(1.0, length)  # as much as all the others
            margin += group.margin_factor * max(1.0, length) * squares[group.features].sum()
        by_slot = np.ones(self.basis.starts[-1])
        by_slot[self.basis.starts[:-1]] = gains
        return by_slot, float(margin)


def _tallies_with(tallies: Floats, samples: Samples) -> Floats:
    X = samples.X
    rows = rows_of(X)
    tallies[LEAST:, tallies[NON_ZEROS] == 0] = [[np.inf], [-np.inf]]
    _ADD_TALLIES.over_rows(len(samples.active), cells(X), lambda: (rows, samples.active, tallies), False)
    tallies[LEAST:, tallies[NON_ZEROS] == 0] = 0.0
    check_sizes(X, np.maximum(tallies[GREATEST], -tallies[LEAST]), allows_gaps=True)
    return tallies


def _want_a_curve(tallies: Floats, rows: int, groups: Groups) -> Flags:
    """For each feature, whether it needs a curve. Words do not, nor does a feature that is 0 or one other value.

    A curve takes room in every row. So of the features that are nearly always 0, only the most filled get one.
    """
    varies = tallies[LEAST] != tallies[GREATEST]
    filled = tallies[NON_ZEROS] + tallies[GAPS]
    could_have_one = (varies | (tallies[GAPS] > 0)) & outside(groups, len(varies))
    is_wanted = could_have_one & (filled >= _LEAST_FILLED * rows)
    rare = np.flatnonzero(could_have_one & ~is_wanted & (filled >= _VALUES_FOR_A_CURVE))
    is_wanted[rare[np.argsort(-filled[rare], kind="stable")[:_MOST_RARE_CURVES]]] = True
    return is_wanted


def _columns_of(samples: Samples, features: Integers, count: int) -> Floats:
    """The values of these features in `count` evenly spaced rows."""
    if len(features) > MAX_CURVES:
        raise InputError(f"{len(features):,} columns would need a curve; the limit is {MAX_CURVES:,}.")
    some: Matrix = samples.X[samples.spread_evenly(count)]
    return np.ascontiguousarray(dense(some[:, features]).T)


def _ranges(tallies: Floats, rows: int) -> tuple[Floats, Floats]:
    has_zeros = tallies[NON_ZEROS] + tallies[GAPS] < rows
    lows = np.where(has_zeros, np.minimum(tallies[LEAST], 0), tallies[LEAST])
    return lows, np.where(has_zeros, np.maximum(tallies[GREATEST], 0), tallies[GREATEST])


def _knots_of(columns: Floats, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """The knots' places and shares. The columns may be a sample, so they are stretched to the range of all rows."""
    columns.sort(axis=1)
    counts = np.count_nonzero(~np.isnan(columns), axis=1)
    curves = np.flatnonzero(counts > 1)
    columns[curves, 0] = lows[curves]
    columns[curves, counts[curves] - 1] = highs[curves]
    places = np.full((len(columns), SLOTS), np.inf)
    shares = np.zeros(places.shape)
    _PLACE_KNOTS(columns.size, columns, _STRIDES, places, shares)
    return places, shares


def _evidence_in(samples: Samples) -> float:
    rows = len(samples.active)
    if rows < _ROWS_TO_SHOW_CLASSES:
        return rows / 3
    return rows_of_a_rarer_class(samples.labels[samples.active]) + 1


def _digest(samples: Samples, rows: int) -> str:
    """A fingerprint of the samples while the rows are few, to recognise the same rows if they come again."""
    return samples.fingerprint() if rows < _FEW_ROWS else ""


def curved_rows(survey: KnotSurvey, X: Matrix, paired: Paired) -> Curved:
    """The rows as the rule takes them, with two bytes for each value that has a curve."""
    basis = survey.basis
    count = X.shape[0]
    rows = rows_of(X)
    knots = basis.knots
    first_slots = basis.starts[basis.curved]
    places = np.empty((count, len(basis.curved)), np.uint16)
    if isinstance(rows, Sparse):
        slots, shares = slots_and_shares(basis, basis.curved, np.zeros(len(basis.curved)))
        places[:] = np.floor((slots[:, 0] - first_slots + shares[:, 1]) * STEPS + 0.5)
    starts = np.zeros(count + 1, np.int64)
    if any(_FIND_PLACES.over_rows(count, CELL_WORK * cells(X), lambda: (rows, knots, places, starts[1:])).values()):
        check_finite(X, allows_gaps=True)
    entries = np.cumsum(starts, out=starts)[-1]
    if entries > _MOST_ENTRIES:
        raise InputError(f"The rows have {entries:,} values that are not 0; the limit is {_MOST_ENTRIES:,}.")
    straight = Sparse(np.empty(entries), np.empty(entries, np.uint32), starts.astype(np.uint32))
    if entries:
        _GATHER_STRAIGHT.over_rows(count, cells(X), lambda: (rows, knots, straight))
    return Curved(places, first_slots.astype(np.uint64), read_only(survey.gram), straight, paired)
