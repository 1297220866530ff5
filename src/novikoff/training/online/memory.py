"""All that an online perceptron has learned, in arrays that grow with its features and classes."""

import copy
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import count, filterfalse
from numbers import Real
from typing import Any

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.linear.matrices import MAX_WEIGHTS
from novikoff.loops.online import (
    BIAS,
    CONTESTANT,
    CONTESTANTS,
    FEATURE,
    HALF_LIVES,
    PROGRESS,
    WAITING,
    OnlineState,
    leader_among,
    needs_room_to_wait,
)
from novikoff.loops.shuffling import scramble
from novikoff.model.columns.stream import StreamColumns
from novikoff.model.columns.stream_cells import DATE, RowFeatures
from novikoff.model.decision import Calibration, Decision
from novikoff.model.model import Model
from novikoff.model.scorers.linear import Linear
from novikoff.training.online.served import Served


class Memory:
    def __init__(self, half_life: float, max_features: int) -> None:
        self.half_life = half_life
        self.max_features = max_features
        self.classes: dict[Any, int] = {}
        self.columns = StreamColumns()  # whose scales are the state's features
        self.served = Served()  # by the command line
        contestants = np.zeros(CONTESTANTS, CONTESTANT)
        contestants["clock"] = 1.0
        contestants["clock_growth"][1:] = [2 ** (1 / (half_life * factor)) for factor in HALF_LIVES[1:]]
        self.state = OnlineState(
            columns=np.zeros((2, 3), np.uint32),
            values=np.zeros((2, 1)),
            features=np.zeros(0, FEATURE),
            weights=np.zeros((0, 0)),
            by_class=np.zeros((3, 0)),
            progress=np.zeros(1, PROGRESS),
            contestants=contestants,
            waiting=np.zeros(64 + 1, WAITING),
        )

    def copy(self) -> "Memory":
        """A copy with arrays of its own. joblib hands large ones over as maps, which the loop must not write to."""
        twin = copy.copy(self)
        twin.classes = self.classes.copy()
        twin.served = self.served.copy()
        twin.state = OnlineState(*map(np.array, self.state))
        twin.columns = replace(self.columns.copy(), scales=twin.state.features)
        return twin

    def model(self) -> Model:
        """The model as it predicts now."""
        state = self.state
        leader = leader_among(state.contestants)
        stored = np.split(np.vstack([state.weights[: self.columns.width], state.by_class[BIAS]]), CONTESTANTS, axis=1)
        weights = stored[0] - stored[leader] / state.contestants["clock"][leader] if leader else stored[0]
        classes = in_order(self.classes)
        arrivals = np.array([self.classes[name] for name in classes], np.intp)
        weights = weights.T[arrivals] * math.exp(state.contestants["sharpness"][leader])
        if len(classes) <= 2:
            weights = np.diff(weights, axis=0).sum(axis=0, keepdims=True)
        zeros = np.zeros(len(weights))
        decision = Decision(1 if len(classes) == 2 else None, Calibration(1.0, zeros), True, None, arrivals.argsort())
        columns = replace(self.columns.copy(), rows=float(state.progress[0]["rows"]))
        return Model("online", np.fromiter(classes, object), columns, Linear(weights, zeros), decision)

    def take_in_numbers(self, row: Mapping[Any, Any]) -> bool:
        """Give a row's new numbers their places, if there is room for them as it is."""
        numbers = self.columns.numbers
        new = [*filterfalse(numbers.__contains__, row)]
        first = self.columns.width
        has_room = first + len(new) <= len(self.state.features)
        if has_room:
            numbers.update(zip(new, count(first)))
        return has_room

    def make_room_for_a_row(self, size: int) -> None:
        if size > self.state.values.shape[1]:
            columns = np.zeros((2, 2 * size + 2), np.uint32)
            self.state = self.state._replace(columns=columns, values=np.zeros((2, 2 * size)))
        if needs_room_to_wait(self.state):
            old = self.state.waiting
            waiting = np.zeros(4 * (len(old) - 1) + 1, WAITING)
            entries = old[:-1][old["key"][:-1] != 0]
            waiting[scramble(entries["key"].copy().view(np.uint64)) % np.uint64(len(waiting) - 1)] = entries
            waiting[-1] = old[-1]
            self.state = self.state._replace(waiting=waiting)

    def take_in(self, features: RowFeatures, label: Hashable) -> None:
        """Give the label and the row's features their places. If that is refused, nothing has changed."""
        classes = len(self.classes) + (label not in self.classes)
        if classes > MAX_CLASSES:
            raise InputError(f"The stream has more than {MAX_CLASSES:,} classes. Is the label a measurement or an id?")
        most = min(self.max_features, MAX_WEIGHTS // CONTESTANTS // classes)
        size = len(features.numbers) + len(features.terms)
        if size > most:
            raise InputError(f"The row has {size:,} features, and the model may keep {most:,}.")
        if self.columns.width + size > most and self.columns.width + sum(map(len, self._new_in(features))) > most:
            self._keep_the_latest(min(most // 2, most - size))
        new_numbers, new_terms = self._new_in(features)
        first = self.columns.width
        width = first + len(new_numbers) + len(new_terms)
        if width > len(self.state.features) or classes * CONTESTANTS > self.state.by_class.shape[1]:
            self._rebuild(slice(self.columns.width), min(2 * width, most), classes)
        # The loop checks no bounds, so a name gets its place only once that place exists.
        self.classes.setdefault(label, len(self.classes))
        self.columns.zones.update(features.zones)
        for column, kind in features.kinds.items():
            if kind:
                self.columns.kinds[column] = kind
            else:
                del self.columns.kinds[column]
        self.columns.numbers.update(zip(new_numbers, count(first)))
        self.columns.terms.update(zip(new_terms, count(first + len(new_numbers))))

    def _new_in(self, features: RowFeatures) -> tuple[list[Any], list[Any]]:
        numbers = [*filterfalse(self.columns.numbers.__contains__, features.numbers)]
        return numbers, [*filterfalse(self.columns.terms.__contains__, features.terms)]

    def _keep_the_latest(self, most: int) -> None:
        """Forget the features that have not come for longest."""
        by_age = np.argsort(-self.state.features["last_row"][: self.columns.width], kind="stable")
        kept = np.sort(by_age[:most])
        new_place = dict(zip(kept.tolist(), range(len(kept)), strict=True))
        self.columns.numbers = {
            name: new_place[place] for name, place in self.columns.numbers.items() if place in new_place
        }
        self.columns.terms = {
            name: new_place[place] for name, place in self.columns.terms.items() if place in new_place
        }
        in_use = {column for column, _ in self.columns.terms}.union(self.columns.table.texts)
        self.columns.kinds = {name: kind for name, kind in self.columns.kinds.items() if name in in_use or DATE in kind}
        self._rebuild(kept, len(kept), len(self.classes))

    def _rebuild(self, kept: Integers | slice, room: int, classes: int) -> None:
        """Rebuild the arrays with the kept features first, and zeros for the spare room and for any new class."""
        old = self.state
        known = old.by_class.shape[1] // CONTESTANTS
        features = np.zeros(room, FEATURE)
        count = len(old.features[kept])
        features[:count] = old.features[kept]
        weights = np.zeros((room, CONTESTANTS, classes))
        weights[:count, :, :known] = old.weights[kept].reshape(count, CONTESTANTS, known)
        by_class = np.zeros((3, CONTESTANTS, classes))
        by_class[:, :, :known] = old.by_class.reshape(3, CONTESTANTS, known)
        width = CONTESTANTS * classes
        self.columns.scales = features
        self.state = old._replace(
            features=features, weights=weights.reshape(room, width), by_class=by_class.reshape(3, width)
        )


def in_order(classes: Iterable[Any]) -> list[Any]:
    """The classes sorted, as a batch model has them."""
    return sorted(classes, key=lambda name: (0, name) if isinstance(name, Real) else (1, str(name)))
