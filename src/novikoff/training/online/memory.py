"""All that an online perceptron has learned, in arrays that grow with its features and classes."""

from collections.abc import Hashable
from itertools import count, filterfalse
from typing import Any

import numpy as np

from novikoff.base.arrays import Integers
from novikoff.base.errors import InputError
from novikoff.linear.labels import MAX_CLASSES
from novikoff.linear.samples import MAX_WEIGHTS
from novikoff.loops.online import FEATURE, PROGRESS, OnlineState
from novikoff.tables.encoding.word_rules import RULE
from novikoff.training.online.rows import RowFeatures

Places = dict[Any, int]


class Memory:
    def __init__(self, half_life: float, max_features: int) -> None:
        self.max_features = max_features
        self.classes: dict[Hashable, int] = {}
        self.numbers: Places = {}  # each feature's row in the arrays
        self.terms: Places = {}
        self.word_rule = RULE
        self.table: dict[str, Any] | None = None  # how the command line read the columns
        progress = np.zeros(1, PROGRESS)
        progress["clock"] = 1.0
        progress["clock_growth"] = 2 ** (1 / half_life)
        room = np.zeros(3, np.uint32), np.zeros((2, 1))
        self.state = OnlineState(*room, np.zeros(0, FEATURE), np.zeros((0, 0)), np.zeros((4, 0)), progress)

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.terms)

    def own_its_arrays(self) -> None:
        """joblib hands large arrays over as maps of a file, which the loop must not write to."""
        self.state = OnlineState(*map(np.array, self.state))

    def make_room_for_a_row(self, size: int) -> None:
        if size > self.state.values.shape[1]:
            self.state = self.state._replace(columns=np.zeros(2 * size + 2, np.uint32), values=np.zeros((2, 2 * size)))

    def take_in(self, features: RowFeatures, label: Hashable) -> None:
        """Give the label and the row's features their places. If that is refused, nothing has changed."""
        classes = len(self.classes) + (label not in self.classes)
        if classes > MAX_CLASSES:
            raise InputError(f"The stream has more than {MAX_CLASSES:,} classes. Is the label a measurement or an id?")
        most = min(self.max_features, MAX_WEIGHTS // 4 // classes)
        size = len(features.numbers) + len(features.terms)
        if size > most:
            raise InputError(f"The row has {size:,} features, and the model may keep {most:,}.")
        if self.width + size > most and self.width + sum(map(len, self._new_in(features))) > most:
            self._keep_the_latest(min(most // 2, most - size))
        new_numbers, new_terms = self._new_in(features)
        width = self.width + len(new_numbers) + len(new_terms)
        if width > len(self.state.features) or classes > self.state.by_class.shape[1]:
            self._rebuild(np.arange(self.width), min(2 * width, most), classes)
        # The loop checks no bounds, so a name gets its place only once that place exists.
        self.classes.setdefault(label, len(self.classes))
        self.numbers.update(zip(new_numbers, count(self.width)))
        self.terms.update(zip(new_terms, count(self.width)))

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
        self._rebuild(kept, len(kept), len(self.classes))

    def _rebuild(self, kept: Integers, room: int, classes: int) -> None:
        """With these features first, and zeros for the rest of the room and for any new class."""
        old = self.state
        known = old.by_class.shape[1]
        features = np.zeros(room, FEATURE)
        features[: len(kept)] = old.features[kept]
        weights = np.zeros((room, 2, classes))
        weights[: len(kept), :, :known] = old.weights[kept].reshape(len(kept), 2, known)
        by_class = np.pad(old.by_class, ((0, 0), (0, classes - known)))
        self.state = old._replace(features=features, weights=weights.reshape(room, 2 * classes), by_class=by_class)
