"""Rows on a Dask cluster, trained by iterative parameter mixing (McDonald, Hall and Mann, 2010).

Each partition makes a pass from the same weights, and the results are averaged in proportion to their updates,
which keeps Novikoff's bound. Every task is a pure function and the tree of sums is fixed, so Dask can redo
any of them and reach the same bits.
"""

import copy
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from novikoff.base import threads
from novikoff.base.arrays import Floats, Integers, Labels, cells, dense, even_fractions, is_sparse, stack
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.linear.labels import as_labels, find_classes, require_two_classes
from novikoff.linear.matrices import as_matrix, check_finite
from novikoff.linear.moments import Moments
from novikoff.linear.samples import SAMPLE_CELLS, Samples
from novikoff.loops.weights import Plane
from novikoff.model.scorers.base import Scorer
from novikoff.runs.history import History
from novikoff.training import sources
from novikoff.training.learner import Learner
from novikoff.training.sources import Answer, RowSource, is_lopsided, is_right_on, weighted
from novikoff.training.variants import VARIANTS

_FAN_IN = 8


def check_settings(settings: Settings) -> None:
    sources.check_settings(settings, "on a cluster", "penalty", "max_updates")


class _Partition(NamedTuple):
    samples: Samples
    classes: Labels  # those that its own labels count among


class _Survey(NamedTuple):
    classes: Labels
    sizes: Integers
    width: int
    cells: int
    is_sparse: bool


class Cluster(RowSource):
    def __init__(self, settings: Settings, pairs: Sequence[Delayed]) -> None:
        # `pairs` holds a delayed (X, y) for each partition.
        allows_gaps = VARIANTS[settings.algorithm].takes_gaps
        checked = dask.persist(*(delayed(_checked)(pair, allows_gaps) for pair in pairs))
        found = dask.compute(*map(delayed(_survey), checked))
        parts = [part for part, survey in zip(checked, found, strict=True) if survey]
        sizes = self._take_stock([survey for survey in found if survey])
        class_weights = sources.weights_by_class(settings, self.classes, self.class_sizes)
        self.rows = sources.weighted_rows(self.class_sizes, class_weights)
        self.mean_weight = sources.mean_class_weight(self.class_sizes, class_weights)

        parts = [delayed(_numbered)(part, self.classes) for part in parts]
        lengths = sizes.sum(axis=1)
        first_rows = lengths.cumsum() - lengths
        share = SAMPLE_CELLS / (self.cells_each * lengths.sum())
        drawn = [delayed(_drawn)(part, first, share) for part, first in zip(parts, first_rows, strict=True)]
        sample_rows, sample = delayed(_gathered, nout=2)(drawn)
        if any(is_lopsided(row, self.class_sizes) for row in sizes):
            parts = _dealt(parts, max(32, 4 * len(self.classes)))
        with_weights = [delayed(weighted)(part, class_weights) for part in (sample, *parts)]
        sample_rows, self._sample, *self._parts = dask.persist(sample_rows, *with_weights)
        self.sample_rows = sample_rows.compute() if share < 1 else None

    def _take_stock(self, surveys: list[_Survey]) -> Integers:
        """Settle the classes and the width, and return each partition's rows by class."""
        if not surveys:
            raise InputError("X has no rows.")
        widths = sorted({survey.width for survey in surveys})
        if len(widths) > 1:
            raise InputError(f"The partitions differ in their number of columns: {widths}.")
        self.width = widths[0]
        self.is_sparse = surveys[0].is_sparse
        self.classes = find_classes(np.concatenate([survey.classes for survey in surveys]))[0]
        require_two_classes(self.classes)
        sizes = np.zeros((len(surveys), len(self.classes)), np.int64)
        for row, survey in zip(sizes, surveys, strict=True):
            row[self.classes.searchsorted(survey.classes)] = survey.sizes
        self.class_sizes = sizes.sum(axis=0)
        self.cells_each = sum(survey.cells for survey in surveys) / sizes.sum()
        return sizes

    def moments(self) -> Moments:
        origin = delayed(lambda sample: dense(sample.X[:1])[0])(self._sample)
        of_part = delayed(lambda part, origin: Moments.of(part.X, part.active, origin))
        return _tree_sum([of_part(part, origin) for part in self._parts])

    def is_all_right(self, scorer: Scorer) -> bool:
        parcel = delayed(scorer, traverse=False)
        return all(dask.compute(*(delayed(is_right_on)(part, parcel) for part in self._parts)))

    def on_sample(self, question: Callable[[Samples], Answer]) -> Answer:
        return delayed(lambda sample: question(sample))(self._sample).compute()

    def make_pass(self, learner: Learner, stop_update: int) -> float:
        learner.textbook_steps = False
        shared = copy.copy(learner)
        shared.state = copy.deepcopy(learner.state)
        shared.history = History()
        shared.fitted = replace(learner.fitted, moments=None)
        parcel = delayed(shared, traverse=False)  # one task that all others share, so that each worker gets it once
        first_shuffle = learner.passes << 24  # each partition has row orders of its own
        passes = [delayed(_one_pass)(parcel, part, first_shuffle + n) for n, part in enumerate(self._parts)]
        totals: _Totals = _tree_sum(passes)

        state = learner.state
        counters = state.counters[0]
        counters["updates"] += totals.updates
        counters["visits"] += totals.visits
        change = totals.change_by_updates / max(totals.updates, 1)
        _add_to(state.live, change)
        if state.has_average:  # so that the mean stays that over every visit in every partition
            _add_to(state.timed_changes, change * counters["visits"] - totals.change_over_visits)
        return totals.loss


@dataclass
class _Totals:
    updates: int
    visits: int
    loss: float
    change_by_updates: Floats  # the change in the weights × the updates
    change_over_visits: Floats | float  # the change so far, summed over the visits

    def __add__(self, other: "_Totals") -> "_Totals":
        return _Totals(*map(operator.add, vars(self).values(), vars(other).values()))


def _one_pass(shared: Learner, part: Samples, shuffles: int) -> _Totals:
    learner = copy.copy(shared)
    learner.state = copy.deepcopy(shared.state)
    counters = learner.state.counters[0]
    counters["updates"] = 0
    counters["visits"] = 0
    counters["shuffles"] = shuffles
    for sums in learner.state.timed_changes:
        sums[:] = 0
    history = History()
    if len(part.active):
        with threads.own_limited_to(1):
            learner.open(part, history=history).advance(1)
    change = _flat(learner.state.live) - _flat(shared.state.live)
    timed = learner.state.timed_changes
    over_visits = change * learner.visits - _flat(timed) if learner.state.has_average else 0.0
    return _Totals(learner.updates, learner.visits, history.room["loss"].sum(), change * learner.updates, over_visits)


def _flat(plane: Plane) -> Floats:
    return np.concatenate([part.ravel() for part in plane])


def _add_to(plane: Plane, flat: Floats) -> None:
    start = 0
    for part in plane:
        part += flat[start : start + part.size].reshape(part.shape)
        start += part.size


def _tree_sum(terms: list[Delayed]) -> Any:
    total = delayed(lambda *group: reduce(operator.add, group))
    while len(terms) > 1:
        terms = [total(*terms[start : start + _FAN_IN]) for start in range(0, len(terms), _FAN_IN)]
    return terms[0].compute(optimize_graph=False)


def _checked(pair: tuple[Any, Any], allows_gaps: bool) -> _Partition | None:
    X, y = pair
    if not X.shape[0] and not len(y):
        return None
    X = as_matrix(X.tocsr() if hasattr(X, "to_scipy_sparse") else X)  # the blocks of pydata's sparse
    check_finite(X, allows_gaps)
    classes, labels = find_classes(as_labels(y, X.shape[0]))
    return _Partition(Samples.of(X, labels), classes)


def _survey(part: _Partition | None) -> _Survey | None:
    if part is None:
        return None
    X = part.samples.X
    sizes = np.bincount(part.samples.labels)
    present = np.flatnonzero(sizes)
    return _Survey(part.classes[present], sizes[present], X.shape[1], cells(X), is_sparse(X))


def _numbered(part: _Partition, classes: Labels) -> Samples:
    numbers = classes.searchsorted(part.classes).astype(np.int16)
    return Samples.of(part.samples.X, numbers[part.samples.labels])


def _joined(parts: Iterable[Samples]) -> Samples:
    listed = list(parts)
    return Samples.of(stack([part.X for part in listed]), np.concatenate([part.labels for part in listed]))


def _drawn(part: Samples, first_row: int, share: float) -> tuple[Integers, Samples]:
    rows = np.flatnonzero(even_fractions(first_row + np.arange(len(part.labels))) < share)
    return first_row + rows, part.take(rows)


def _gathered(drawn: list[tuple[Integers, Samples]]) -> tuple[Integers, Samples]:
    rows, parts = zip(*drawn, strict=True)
    return np.concatenate(rows), _joined(parts)


def _dealt(parts: list[Delayed], group_size: int) -> list[Delayed]:
    """Deal the rows out again, within groups of partitions from all over the data.

    A partition of one class would only learn to shift its bias.
    """

    def split(part: Samples, hands: int) -> list[Samples]:
        return [part.take(np.arange(hand, len(part.labels), hands)) for hand in range(hands)]

    def merge(*pieces: Samples) -> Samples:
        hand = _joined(pieces)
        return hand.take(even_fractions(np.arange(len(hand.labels))).argsort())

    dealt = []
    mixed_up = even_fractions(np.arange(len(parts))).argsort()
    for group in np.array_split(mixed_up, -(-len(parts) // group_size)):
        pieces = [delayed(split, nout=len(group))(parts[number], len(group)) for number in group]
        dealt += [delayed(merge)(*hand) for hand in zip(*pieces, strict=True)]
    return dealt
