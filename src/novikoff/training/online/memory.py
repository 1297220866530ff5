"""All that an online perceptron has learned, in arrays that grow with its features and classes."""

import copy
from collections.abc import Hashable
from itertools import count, filterfalse
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.linear.samples import MAX_WEIGHTS
from novikoff.loops.online import CONTESTANT, CONTESTANTS, FEATURE, HALF_LIVES, PROGRESS, WAITING, OnlineState
from novikoff.tables.encoding.stream_columns import StreamColumns
from novikoff.tables.encoding.word_rules import RULE

Places = dict[Any, int]
TEXT = "text"
DATE = "date"  # followed by the order of its parts, once a cell has shown that
_MOST_WAITING = 4096  # predictions, for labels that come late


class RowFeatures(NamedTuple):
    numbers: dict[Hashable, float]
    terms: dict[tuple[Hashable, str], float]  # by their column and their text
    kinds: dict[Hashable, str]  # that this row settles; an empty one means numbers
    zones: dict[Hashable, float]  # that it settles


class Memory:
    def __init__(self, half_life: float, max_features: int) -> None:
        self.max_features = max_features
        self.classes: dict[Hashable, int] = {}
        self.numbers: Places = {}  # each feature's row in the arrays
        self.terms: Places = {}
        self.kinds: dict[Hashable, str] = {}  # of the columns that hold text or dates; see `rows`
        self.zones: dict[Hashable, float] = {}  # the seconds by which a column of dates is ahead of UTC
        self.word_rule = RULE
        self.table = StreamColumns()
        contestants = np.zeros(CONTESTANTS, CONTESTANT)
        contestants["clock"] = 1.0
        contestants["clock_growth"][1:] = [2 ** (1 / (half_life * factor)) for factor in HALF_LIVES[1:]]
        waiting = np.zeros(_MOST_WAITING, WAITING)
        waiting["key"] = np.nan
        self.state = OnlineState(
            columns=np.zeros((2, 3), np.uint32),
            values=np.zeros((2, 1)),
            features=np.zeros(0, FEATURE),
            weights=np.zeros((0, 0)),
            by_class=np.zeros((3, 0)),
            progress=np.zeros(1, PROGRESS),
            contestants=contestants,
            waiting=waiting,
        )

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.terms)

    def copy(self) -> "Memory":
        """With arrays of its own: joblib hands large ones over as maps of a file, which the loop must not write to."""
        twin = copy.copy(self)
        for name in "classes", "numbers", "terms", "kinds", "zones":
            setattr(twin, name, getattr(self, name).copy())
        twin.state = OnlineState(*map(np.array, self.state))
        return twin

    def rows_with(self, number: Hashable) -> int:
        return int(self.state.features["count"][self.numbers[number]]) if number in self.numbers else 0

    def make_room_for_a_row(self, size: int) -> None:
        if size > self.state.values.shape[1]:
            columns = np.zeros((2, 2 * size + 2), np.uint32)
            self.state = self.state._replace(columns=columns, values=np.zeros((2, 2 * size)))

    def take_in(self, features: RowFeatures, label: Hashable) -> None:
        """Give the label and the row's features their places. If that is refused, nothing has changed."""
        classes = len(self.classes) + (label not in self.classes)
        if classes > MAX_CLASSES:
            raise InputError(f"The stream has more than {MAX_CLASSES:,} classes. Is the label a measurement or an id?")
        most = min(self.max_features, MAX_WEIGHTS // CONTESTANTS // classes)
        size = len(features.numbers) + len(features.terms)
        if size > most:
            raise InputError(f"The row has {size:,} features, and the model may keep {most:,}.")
        if self.width + size > most and self.width + sum(map(len, self._new_in(features))) > most:
            self._keep_the_latest(min(most // 2, most - size))
        new_numbers, new_terms = self._new_in(features)
        first = self.width
        width = first + len(new_numbers) + len(new_terms)
        if width > len(self.state.features) or classes * CONTESTANTS > self.state.by_class.shape[1]:
            self._rebuild(np.arange(self.width), min(2 * width, most), classes)
        # The loop checks no bounds, so a name gets its place only once that place exists.
        self.classes.setdefault(label, len(self.classes))
        self.zones.update(features.zones)
        for column, kind in features.kinds.items():
            if kind:
                self.kinds[column] = kind
            else:
                del self.kinds[column]
        self.numbers.update(zip(new_numbers, count(first)))
        self.terms.update(zip(new_terms, count(first + len(new_numbers))))

    def _new_in(self, features: RowFeatures) -> tuple[list[Any], list[Any]]:
        numbers = [*filterfalse(self.numbers.__contains__, features.numbers)]
        return numbers, [*filterfalse(self.terms.__contains__, features.terms)]

    def _keep_the_latest(self, most: int) -> None:
        """Forget the features that have not come for longest."""
        by_age = np.argsort(-self.state.features["last_row"][: self.width], kind="stable")
        kept = np.sort(by_age[:most])
        new_place = dict(zip(kept.tolist(), range(len(kept)), strict=True))
        self.numbers = {name: new_place[place] for name, place in self.numbers.items() if place in new_place}
        self.terms = {name: new_place[place] for name, place in self.terms.items() if place in new_place}
        in_use = {column for column, _ in self.terms}.union(self.table.texts)
        self.kinds = {name: kind for name, kind in self.kinds.items() if name in in_use or DATE in kind}
        self._rebuild(kept, len(kept), len(self.classes))

    def _rebuild(self, kept: Integers, room: int, classes: int) -> None:
        """With these features first, and zeros for the rest of the room and for any new class."""
        old = self.state
        known = old.by_class.shape[1] // CONTESTANTS
        features = np.zeros(room, FEATURE)
        features[: len(kept)] = old.features[kept]
        weights = np.zeros((room, CONTESTANTS, classes))
        weights[: len(kept), :, :known] = old.weights[kept].reshape(len(kept), CONTESTANTS, known)
        by_class = np.zeros((3, CONTESTANTS, classes))
        by_class[:, :, :known] = old.by_class.reshape(3, CONTESTANTS, known)
        width = CONTESTANTS * classes
        self.state = old._replace(
            features=features, weights=weights.reshape(room, width), by_class=by_class.reshape(3, width)
        )
