"""The perceptron as an online learner, with river's interface."""

import os
import struct
import threading
from collections.abc import Callable, Hashable, Mapping
from itertools import chain, repeat
from numbers import Integral, Real
from typing import Any, Self
from weakref import WeakSet

from novikoff.base.errors import InputError, Option
from novikoff.compiler.running import Loop
from novikoff.loops import online
from novikoff.loops.online import NEW_KEYS, NO_LABEL, PROBABILITIES, REFUSED, UNKNOWN_FEATURE, WITH_PROBABILITIES
from novikoff.model.cells.gaps import is_missing
from novikoff.model.columns.stream_cells import RowFeatures, features_in
from novikoff.model.model import Model
from novikoff.training.online.in_river import RiverClassifier
from novikoff.training.online.memory import Memory

_STEP = Loop(online.step)
_STEP_ON_DICT = Loop(online.step_on_dict)
_STEP_WORK = 200  # features, for a row of the usual size
_UNKNOWN = repeat(UNKNOWN_FEATURE)
_HEAVIEST = 1e30
_ALL: "WeakSet[OnlinePerceptron]" = WeakSet()
Row = Mapping[Any, Any]


class OnlinePerceptron(RiverClassifier):
    """Learns from one row at a time, scales as it goes, and follows drift.

    A row is a dict of numbers, dates, categories or text. Features and classes may appear or go missing at any time.
    It predicts with the last weights or with one of three fading averages, whichever has lately been right most
    often. Threads may share it.

    Parameters
    ----------
    half_life : float, default=1000
        The rows after which weights count half as much in the middle average. The others have a tenth of that,
        and ten times as much.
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

    def __init__(self, half_life: float = 1000, max_features: int = 2**20) -> None:
        if not isinstance(half_life, Real) or not 1 <= half_life <= 1e9:
            raise InputError(Option("half_life"), f" must be a number of rows from 1 to 1e9, not {half_life!r}.")
        if not isinstance(max_features, Integral) or max_features < 1:
            raise InputError(Option("max_features"), f" must be a whole number from 1, not {max_features!r}.")
        self.__setstate__(Memory(float(half_life), int(max_features)))

    def __getstate__(self) -> Memory:
        with self._lock:
            return self.memory.copy()

    def __setstate__(self, memory: Memory) -> None:
        self.memory = memory.copy()
        self._lock = threading.Lock()
        self._classes: list[Any] = []
        self._look_again()
        _ALL.add(self)

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """A new model with the same parameters. With `include_attributes`, it has what this one has learned."""
        twin = type(self)(**self._get_params() | (new_params or {}))
        if include_attributes:
            if twin._get_params() != self._get_params():
                raise InputError("A model that keeps what it has learned cannot take other parameters.")
            twin.__setstate__(self.__getstate__())
        return twin

    def __repr__(self) -> str:
        return f"OnlinePerceptron(half_life={self.half_life:g}, max_features={self.max_features})"

    @property
    def half_life(self) -> float:
        return self.memory.half_life

    @property
    def max_features(self) -> int:
        return self.memory.max_features

    @property
    def classes_(self) -> list[Hashable]:
        """The labels, in the order in which they came."""
        return list(self._classes)

    @property
    def n_features_(self) -> int:
        return self.memory.columns.width

    @property
    def n_rows_(self) -> int:
        """The number of rows that the model has learned from."""
        return int(self.memory.state.progress[0]["rows"])

    @property
    def n_updates_(self) -> int:
        return int(self.memory.state.progress[0]["updates"])

    @property
    def model_(self) -> Model:
        """The model as it predicts now. It does not change when more rows are learned."""
        with self._lock:
            return self.memory.model()

    def predict_one(self, x: Row) -> Any:
        """The row's class, or None before anything has been learned."""
        self._lock.acquire()  # a `with` would take a tenth of the time
        try:
            predicted = self._step_on_dict(self._state, x, self._numbers, self._kinds, NO_LABEL, 0.0)
            if predicted is None or predicted < 0:
                predicted = self._predict(x, NO_LABEL)
            return self._classes[predicted] if self._classes else None
        finally:
            self._lock.release()

    def predict_proba_one(self, x: Row) -> dict[Any, float]:
        """Each class's probability. The class that `predict_one` gives always has the largest."""
        with self._lock:
            predicted = self._step_on_dict(self._state, x, self._numbers, self._kinds, WITH_PROBABILITIES, 0.0)
            if predicted is None or predicted < 0:
                self._predict(x, WITH_PROBABILITIES)
            return dict(zip(self._classes, self.memory.state.by_class[PROBABILITIES].tolist(), strict=False))

    def _look_again(self) -> None:
        """Keep at hand the parts of the memory that the quick way needs, which may have been replaced."""
        memory = self.memory
        self._state = memory.state
        self._numbers = memory.columns.numbers
        self._kinds = memory.columns.kinds
        if len(memory.classes) != len(self._classes):
            self._classes = list(memory.classes)
        code = _STEP_ON_DICT.only_machine_code if self._classes else None
        self._step_on_dict: Callable[..., int | None] = code or self._step_on_dict_without_code

    def _step_on_dict_without_code(self, state: online.OnlineState, row: Any, *arguments: Any) -> int:
        if type(row) is not dict or not self._classes:
            return REFUSED
        predicted = _STEP_ON_DICT(_STEP_WORK, state, row, *arguments)
        self._look_again()  # its machine code may be there by now
        return predicted

    def _predict(self, row: Row, request: int) -> int:
        features = features_in(row, self.memory.columns)
        return self._step(features, request, 0.0) if self._classes else NO_LABEL

    def learn_one(self, x: Row, y: Hashable, w: float = 1.0) -> None:
        """Learn from the row and its label, with steps of size `w`. A row that is refused changes nothing."""
        if type(w) is not float or not 0 < w <= _HEAVIEST:
            w = _checked_weight(w)
            if not w:
                return
        self._lock.acquire()
        try:
            try:
                label = self.memory.classes.get(y)
            except TypeError:
                raise InputError(f"A label must be a single value, not a {type(y).__name__}.") from None
            predicted = None
            if label is not None:
                predicted = self._step_on_dict(self._state, x, self._numbers, self._kinds, label, w)
                if predicted == NEW_KEYS and self.memory.take_in_numbers(x):
                    predicted = self._step_on_dict(self._state, x, self._numbers, self._kinds, label, w)
            if predicted is None or predicted < 0:
                self._learn(x, y, w)
        finally:
            self._lock.release()

    def _learn(self, row: Row, label: Hashable, weight: float) -> None:
        if is_missing(label):
            raise InputError("The label is missing, so there is nothing to learn from this row.")
        memory = self.memory
        features = features_in(row, memory.columns)
        try:
            memory.take_in(features, label)
        finally:
            self._look_again()
        self._step(features, memory.classes[label], weight)

    def _step(self, features: RowFeatures, label: int, weight: float) -> int:
        """Learn from any row by the general path, and make room for the next row of this size to take the fast one."""
        memory = self.memory
        numbers, terms = features[:2]
        size = len(numbers) + len(terms)
        memory.make_room_for_a_row(size)
        self._look_again()
        known = memory.columns
        places = chain(map(known.numbers.get, numbers, _UNKNOWN), map(known.terms.get, terms, _UNKNOWN))
        struct.pack_into(f"{size}I", memory.state.columns.data, 0, *places)  # quicker than NumPy for a few values
        struct.pack_into(f"{size}d", memory.state.values.data, 0, *numbers.values(), *terms.values())
        return _STEP(_STEP_WORK, memory.state, len(numbers), size, label, weight)


def _checked_weight(weight: Any) -> float:
    if not isinstance(weight, Real) or not 0 <= float(weight) <= _HEAVIEST:
        raise InputError(f"A row's weight must be a number from 0 to {_HEAVIEST}, not {weight!r}.")
    return float(weight)


def _unlock_all() -> None:
    """Reset the locks after a fork, as the child has none of the threads that may hold one."""
    for model in _ALL:
        model._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_all)
