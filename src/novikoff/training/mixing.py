"""A feed on a Dask cluster: iterative parameter mixing (McDonald, Hall and Mann, 2010).

Each partition makes a pass from the same weights, and the results are averaged in proportion to their updates,
which keeps Novikoff's bound. Every task is a pure function and the tree of sums is fixed, so Dask can redo
any of them and reach the same bits.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

import dask
import numpy as np

from novikoff.data import (
    SAMPLE_CELLS,
    Matrix,
    Samples,
    as_labels,
    as_matrix,
    cells,
    check_finite,
    dense,
    find_classes,
    lots,
    require_two_classes,
    stack,
)
from novikoff.errors import InputError
from novikoff.loops.state import Plane
from novikoff.model import Model
from novikoff.scaling import Moments
from novikoff.settings import Settings
from novikoff.training import feeds
from novikoff.training.recording import open_run

_FAN_IN = 8
Partition = tuple[Matrix, np.ndarray, np.ndarray]  # rows, their classes, and each row's number among those


def check_settings(settings: Settings) -> None:
    feeds.check_settings(settings, "on a cluster", "penalty", "max_updates")


class Cluster:
    def __init__(self, settings: Settings, pairs: list[Any]) -> None:
        """`pairs` holds a delayed (X, y) for each partition."""
        checked = dask.persist(*map(dask.delayed(_checked), pairs))
        surveys = dask.compute(*map(dask.delayed(_survey), checked))
        if not any(surveys):
            raise InputError("X has no rows.")
        parts = [part for part, survey in zip(checked, surveys, strict=True) if survey]
        found, sizes, widths, counts = zip(*filter(None, surveys), strict=True)
        if len(set(widths)) > 1:
            raise InputError(f"The partitions differ in their number of columns: {sorted(set(widths))}.")
        self.classes, self.width, self.cells = find_classes(np.concatenate(found))[0], widths[0], sum(counts)
        require_two_classes(self.classes)
        by_class = np.zeros((len(parts), len(self.classes)), np.int64)
        for row, names, size in zip(by_class, found, sizes, strict=True):
            row[self.classes.searchsorted(names)] = size
        self.class_sizes = by_class.sum(axis=0)
        weights = feeds.class_weights(settings, self)

        parts = [dask.delayed(_numbered)(part, self.classes) for part in parts]
        lengths, share = by_class.sum(axis=1), SAMPLE_CELLS / self.cells
        starts = lengths.cumsum() - lengths
        drawn = [dask.delayed(_drawn)(part, start, share) for part, start in zip(parts, starts, strict=True)]
        rows, sample = dask.delayed(_gathered, nout=2)(drawn)
        if any(feeds.is_lopsided(sizes, self.class_sizes) for sizes in by_class):
            parts = _dealt(parts, max(32, 4 * len(self.classes)))
        weighted = (dask.delayed(feeds.weighted)(part, weights) for part in (sample, *parts))
        rows, self._sample, *self._parts = dask.persist(rows, *weighted)
        self.sample_rows = rows.compute()

    def moments(self) -> Moments:
        origin = dask.delayed(lambda sample: dense(sample.X[:1])[0])(self._sample)
        each = dask.delayed(lambda part, origin: Moments(len(origin), origin).add(part.X, part.active))
        return _tree_sum([each(part, origin) for part in self._parts])

    def on_sample(self, function: Callable[[Model, Samples], Any], model: Model) -> Any:
        pure = dask.delayed(lambda model, sample: function(copy.deepcopy(model), sample))
        return pure(_parcel(model), self._sample).compute()

    def make_pass(self, model: Model, stop_update: int) -> bool:
        live, lag, _, (tally,) = model.state
        parcel = _parcel(replace(model, passes=model.passes[:0], columns=None, proof=None))
        totals = _tree_sum([dask.delayed(_one_pass)(parcel, part, n) for n, part in enumerate(self._parts)])
        (updates, visits, loss), changes, drifts = np.split(totals, [3, 3 + len(_flat(live))])
        model.textbook_steps = False
        change = changes / max(updates, 1)
        tally["updates"] += updates
        tally["visits"] += visits
        _add_to(live, change)
        if len(drifts):  # so that live - lag/visits stays the mean over every visit in every partition
            _add_to(lag, change * tally["visits"] - drifts)
        return feeds.record_pass(model, int(updates), loss, not updates)


def _parcel(model: Model) -> Any:
    """One task that all others share, so that each worker gets the model once."""
    return dask.delayed(copy.deepcopy(model), traverse=False)


def _tree_sum(terms: list[Any]) -> Any:
    total = dask.delayed(lambda *group: reduce(lambda left, right: left + right, group))
    while len(terms) > 1:
        terms = [total(*terms[start : start + _FAN_IN]) for start in range(0, len(terms), _FAN_IN)]
    return terms[0].compute(optimize_graph=False)


def _checked(pair: tuple[Any, Any]) -> Partition | None:
    X, y = pair
    if not X.shape[0] and not len(y):
        return None
    X = as_matrix(X.tocsr() if hasattr(X, "to_scipy_sparse") else X)  # the blocks of pydata's sparse
    check_finite(X)
    return X, *find_classes(as_labels(y, X.shape[0]))


def _survey(part: Partition | None) -> tuple[np.ndarray, np.ndarray, int, int] | None:
    if part is None:
        return None
    X, names, labels = part
    used = np.flatnonzero(sizes := np.bincount(labels))
    return names[used], sizes[used], X.shape[1], cells(X)


def _numbered(part: Partition, classes: np.ndarray) -> Samples:
    X, names, labels = part
    return Samples.of(X, classes.searchsorted(names).astype(np.int16)[labels])


def _joined(parts: Iterable[Samples]) -> Samples:
    matrices, labels = zip(*((part.X, part.labels) for part in parts), strict=True)
    return Samples.of(stack(list(matrices)), np.concatenate(labels))


def _taken(part: Samples, rows: Any) -> Samples:
    return Samples.of(part.X[rows], part.labels[rows])


def _drawn(part: Samples, start: int, share: float) -> tuple[np.ndarray, Samples]:
    rows = np.flatnonzero(lots(start + np.arange(len(part.labels))) < share)
    return start + rows, _taken(part, rows)


def _gathered(drawn: list[Any]) -> tuple[np.ndarray, Samples]:
    rows, parts = zip(*drawn, strict=True)
    return np.concatenate(rows), _joined(parts)


def _dealt(parts: list[Any], most: int) -> list[Any]:
    """Deal the rows out again, within groups of partitions from all over the data.

    A partition of one class would only learn to shift its bias.
    """

    def split(part: Samples, hands: int) -> list[Samples]:
        return [_taken(part, np.arange(hand, len(part.labels), hands)) for hand in range(hands)]

    def merge(*pieces: Samples) -> Samples:
        hand = _joined(pieces)
        return _taken(hand, lots(np.arange(len(hand.labels))).argsort())

    dealt = []
    for group in np.array_split(lots(np.arange(len(parts))).argsort(), -(-len(parts) // most)):
        pieces = [dask.delayed(split, nout=len(group))(parts[number], len(group)) for number in group]
        dealt += [dask.delayed(merge)(*hand) for hand in zip(*pieces, strict=True)]
    return dealt


def _flat(plane: Plane) -> np.ndarray:
    return np.concatenate([part.ravel() for part in plane])


def _add_to(plane: Plane, flat: np.ndarray) -> None:
    for part, change in zip(plane, np.split(flat, np.cumsum([part.size for part in plane[:2]])), strict=True):
        part += change.reshape(part.shape)


def _one_pass(shared: Model, part: Samples, number: int) -> np.ndarray:
    """Updates, visits and loss; the change in the weights × the updates; and its sum over the visits."""
    model = replace(shared, state=copy.deepcopy(shared.state), settings=replace(shared.settings, n_jobs=1))
    live, lag, _, (tally,) = model.state
    tally["draws"] = (tally["passes"] << 24) + number  # a row order of its own
    tally["passes"] = tally["updates"] = tally["visits"] = 0
    for sums in lag:
        sums[:] = 0
    if len(part.active):
        open_run(model, part, check_first=False).advance(1)
    change, counts = (
        _flat(live) - _flat(shared.state.live),
        (tally["updates"], tally["visits"], model.history["loss"].sum()),
    )
    return np.concatenate(
        [counts, change * tally["updates"], change * tally["visits"] - _flat(lag) if len(lag.bias) else []]
    )
