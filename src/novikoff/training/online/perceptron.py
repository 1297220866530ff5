"""The perceptron as an online learner, with river's interface."""

import copy
import sys
from collections.abc import Hashable, Mapping
from numbers import Integral, Real
from struct import Struct
from struct import error as PackingError
from typing import Any

from novikoff.base.errors import InputError, Option
from novikoff.loops.online import LARGEST, NO_LABEL, REFUSED, step
from novikoff.loops.running import Loop
from novikoff.tables.encoding.gaps import is_missing
from novikoff.training.online.memory import Memory
from novikoff.training.online.rows import RowFeatures, features_in

_STEP = Loop(step)
_STEP_WORK = 200  # features, for a row of the usual size
Row = Mapping[Any, Any]


class OnlinePerceptron:
    """Learns from one row at a time, scales as it goes, and follows drift.

    A row is a dict of numbers, categories or words. Features and classes may appear or go missing at any time.
    It predicts with the last weights or with their fading average, whichever has lately been right more often.

    Parameters
    ----------
    half_life : float, default=1000
        The rows after which weights count half as much in the average.
    max_features : int, default=1048576
        When there would be more, the half that has not come for longest is forgotten.

    Examples
    --------
    >>> model = OnlinePerceptron()
    >>> model.learn_one({"subject": "win a prize", "links": 4}, "spam")
    >>> model.learn_one({"subject": "lunch today", "links": 0}, "fine")
    >>> model.predict_one({"subject": "lunch?"})
    'fine'
    """

    _supervised = True  # river asks

    def __init__(self, half_life: float = 1000, max_features: int = 2**20) -> None:
        if not isinstance(half_life, Real) or not 1 <= half_life <= 1e9:
            raise InputError(Option("half_life"), f" must be a number of rows from 1 to 1e9, not {half_life!r}.")
        if not isinstance(max_features, Integral) or max_features < 1:
            raise InputError(Option("max_features"), f" must be a whole number from 1, not {max_features!r}.")
        self.__setstate__((float(half_life), Memory(float(half_life), int(max_features))))

    def __getstate__(self) -> tuple[float, Memory]:
        return self._half_life, self.memory

    def __setstate__(self, state: tuple[float, Memory]) -> None:
        self._half_life, self.memory = state
        self.memory.own_its_arrays()
        self._packers: dict[int, tuple[Any, Any]] = {}
        self._look_again()

    def __copy__(self) -> "OnlinePerceptron":
        return copy.deepcopy(self)

    def _look_again(self) -> None:
        """At the memory, whose arrays may have been replaced."""
        self._state = self.memory.state
        self._classes = list(self.memory.classes)
        self._values = self._state.values.data
        self._columns = self._state.columns.data
        self._keys: list[Any] | None = None  # of the row whose columns are in place

    def __repr__(self) -> str:
        return f"OnlinePerceptron(half_life={self.half_life:g}, max_features={self.max_features})"

    @property
    def half_life(self) -> float:
        return self._half_life

    @property
    def max_features(self) -> int:
        return self.memory.max_features

    @property
    def classes_(self) -> list[Hashable]:
        """The labels, in the order in which they came."""
        return list(self._classes)

    @property
    def n_features_(self) -> int:
        return self.memory.width

    @property
    def n_rows_(self) -> int:
        """The rows that it has learned from."""
        return int(self._state.progress[0]["rows"])

    @property
    def n_updates_(self) -> int:
        return int(self._state.progress[0]["updates"])

    def predict_one(self, x: Row) -> Any:
        """The row's class, or None before anything has been learned."""
        size = self._put_known_numbers(x)
        if size:
            predicted = _STEP(_STEP_WORK, self._state, size, size, NO_LABEL)
            if predicted != REFUSED:
                return self._classes[predicted]
        features = _checked(x, self.memory.word_rule)
        if not self._classes:
            return None
        sizes = self._put(features)
        return self._classes[_STEP(_STEP_WORK, self._state, *sizes, NO_LABEL)]

    def learn_one(self, x: Row, y: Hashable) -> None:
        """Learn from the row and its label. A row that is refused changes nothing."""
        try:
            label = self.memory.classes.get(y)
        except TypeError:
            raise InputError(f"A label must be a single value, not a {type(y).__name__}.") from None
        size = 0 if label is None else self._put_known_numbers(x)
        if size and _STEP(_STEP_WORK, self._state, size, size, label) != REFUSED:
            return
        if is_missing(y):
            raise InputError("The label is missing, so there is nothing to learn from this row.")
        features = _checked(x, self.memory.word_rule)
        self.memory.take_in(features, y)
        sizes = self._put(features)
        _STEP(_STEP_WORK, self._state, *sizes, self.memory.classes[y])

    def _put_known_numbers(self, row: Any) -> int:
        """The quick way, for a row of numbers whose names are all known. Gives its size, or 0 for any other row."""
        if self.memory.state is not self._state:
            return 0
        try:
            keys = [*row]
            if keys != self._keys:
                self._keys = None
                pack_columns, self._pack_values = self._packers[len(keys)]
                pack_columns(self._columns, 0, *map(self.memory.numbers.__getitem__, keys))
                self._keys = keys
            self._pack_values(self._values, 0, *row.values())
        except (AttributeError, KeyError, OverflowError, PackingError, TypeError):
            return 0
        return len(keys)

    def _put(self, features: RowFeatures) -> tuple[int, int]:
        """Leaves out unknown features. Gives the count of numbers, and that of all features."""
        memory = self.memory
        numbers = [*filter(memory.numbers.__contains__, features.numbers)]
        terms = [*filter(memory.terms.__contains__, features.terms)]
        size = len(numbers) + len(terms)
        memory.make_room_for_a_row(size)
        if memory.state is not self._state:
            self._look_again()
        if size not in self._packers:
            self._packers[size] = Struct(f"{size}I").pack_into, Struct(f"{size}d").pack_into
        self._keys = None
        pack_columns, pack_values = self._packers[size]
        pack_columns(self._columns, 0, *map(memory.numbers.get, numbers), *map(memory.terms.get, terms))
        pack_values(self._values, 0, *map(features.numbers.get, numbers), *map(features.terms.get, terms))
        return len(numbers), size

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """river's metrics accept only its own classifiers. `isinstance` looks here first, so we enrol in time."""
        river = sys.modules.get("river.base")
        if river is not None:
            river.Classifier.register(OnlinePerceptron)
        return type(self)


def _checked(row: Any, word_rule: str) -> RowFeatures:
    features = features_in(row, word_rule)
    if not max(map(abs, features.numbers.values()), default=0) <= LARGEST:  # or NaN, which hides the rest
        for column, value in features.numbers.items():
            if abs(value) > LARGEST:
                raise InputError(f"Column {column!r} holds a number beyond ±{LARGEST}.")
    return features
