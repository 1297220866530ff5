"""The perceptron as an online learner, with river's interface."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import repeat
from numbers import Integral, Real
from operator import itemgetter
from struct import Struct
from struct import error as PackingError
from typing import Any, NamedTuple, Self
from weakref import WeakSet

import numpy as np

from novikoff.base.arrays import Floats
from novikoff.base.errors import InputError, Option
from novikoff.compiler.running import Loop
from novikoff.loops import online
from novikoff.loops.online import NO_LABEL, PROBABILITIES, REFUSED, UNKNOWN_FEATURE, WITH_PROBABILITIES
from novikoff.tables.encoding.gaps import is_missing
from novikoff.training.online.in_river import RiverClassifier
from novikoff.training.online.memory import Memory, Places, RowFeatures
from novikoff.training.online.rows import features_in

_STEP = Loop(online.step)
_STEP_WORK = 200  # features, for a row of the usual size
_UNKNOWN = repeat(UNKNOWN_FEATURE)
_HEAVIEST = 1e30
_ALL: "WeakSet[OnlinePerceptron]" = WeakSet()
Row = Mapping[Any, Any]


class ScoreParts(NamedTuple):
    """A row's score for each class is the bias plus the sum of the parts."""

    predicted: int
    features: list[Any]  # each number's name, and then each term's (column, text)
    numbers: int  # how many of those are numbers
    parts: Floats  # features × classes
    bias: Floats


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
        self.__setstate__((float(half_life), Memory(float(half_life), int(max_features))))

    def __getstate__(self) -> tuple[float, Memory]:
        with self._lock:
            return self._half_life, self.memory.copy()

    def __setstate__(self, state: tuple[float, Memory]) -> None:
        self._half_life = state[0]
        self.memory = state[1].copy()
        self._lock = threading.Lock()
        _ALL.add(self)
        self._look_again()

    def clone(self, new_params: dict[str, Any] | None = None, include_attributes: bool = False) -> Self:
        """A new model with the same parameters. With `include_attributes`, it has what this one has learned."""
        twin = type(self)(**self._get_params() | (new_params or {}))
        if include_attributes:
            if twin._get_params() != self._get_params():
                raise InputError("A model that keeps what it has learned cannot take other parameters.")
            twin.__setstate__(self.__getstate__())
        return twin

    def _look_again(self) -> None:
        """At the memory, whose arrays may have been replaced."""
        self._state = self.memory.state
        self._step = _STEP.quickest(_STEP_WORK)
        self._packers: dict[int, tuple[Any, Any]] = {}  # by the size of a row, for its columns and its values
        self._classes = list(self.memory.classes)
        self._keys: tuple[Any, ...] | None = None  # of the row whose columns are in place
        self._values: tuple[Any, ...] | None = None  # and of the one whose values are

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
        self._lock.acquire()  # a `with` would take a tenth of the time
        try:
            size = self._put_numbers(x)
            predicted = self._step(self._state, size, size, NO_LABEL, 0.0) if size else REFUSED
            if predicted == REFUSED:
                predicted = self._predict(x, NO_LABEL)
            return self._classes[predicted] if self._classes else None
        finally:
            self._lock.release()

    def predict_proba_one(self, x: Row) -> dict[Any, float]:
        """Each class's probability. That of `predict_one` is always the largest."""
        with self._lock:
            size = self._put_numbers(x)
            if not size or self._step(self._state, size, size, WITH_PROBABILITIES, 0.0) == REFUSED:
                self._predict(x, WITH_PROBABILITIES)
            return dict(zip(self._classes, self._state.by_class[PROBABILITIES].tolist(), strict=False))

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
            size = 0 if label is None else self._put_numbers(x)
            if not size or self._step(self._state, size, size, label, w) == REFUSED:
                self._learn(x, y, w)
        finally:
            self._lock.release()

    def score_parts(self, x: Row) -> ScoreParts:
        """For `novikoff.explain`."""
        with self._lock:
            if not self._classes:
                raise InputError("The model has not learned anything yet.")
            memory = self.memory
            features = features_in(x, memory)
            sizes = self._put(features)
            state = self._state
            predicted = self._step(state, *sizes, online.ONLY_LOOKING, 0.0)
            numbers = [name for name, value in features.numbers.items() if name in memory.numbers and value == value]
            names = [*numbers, *filter(memory.terms.__contains__, features.terms)]
            weights = _leaders(state, state.weights[state.columns[1, : len(names)]])
            bias = _leaders(state, state.by_class[:1])[0]
            return ScoreParts(predicted, names, len(numbers), weights * state.values[1, : len(names), None], bias)

    def _predict(self, row: Row, request: int) -> int:
        features = features_in(row, self.memory)
        if not self._classes:
            return NO_LABEL
        sizes = self._put(features)
        return self._step(self._state, *sizes, request, 0.0)

    def _learn(self, row: Row, label: Hashable, weight: float) -> None:
        if is_missing(label):
            raise InputError("The label is missing, so there is nothing to learn from this row.")
        features = features_in(row, self.memory)
        self._keys = None  # the features may get other places
        self.memory.take_in(features, label)
        sizes = self._put(features)
        self._step(self._state, *sizes, self.memory.classes[label], weight)

    def _put_numbers(self, row: Any) -> int:
        """The quick way, for a row of plain numbers. Gives its size, or 0 for any other row."""
        try:
            keys = tuple(row)
            values = tuple(row.values())
            if keys != self._keys:
                memory = self.memory
                self._keys = None
                self._values = None
                if memory.state is not self._state or (memory.kinds and not memory.kinds.keys().isdisjoint(keys)):
                    return 0
                pack_columns, self._pack_values = self._packers[len(keys)]
                pack_columns(*_places_of(keys, memory.numbers))
                self._keys = keys
            if values != self._values:  # a row is often learned just after it was predicted
                self._values = None
                self._pack_values(*values)
                self._values = values
        except (AttributeError, KeyError, OverflowError, PackingError, TypeError, ValueError):
            return 0
        return len(keys)

    def _put(self, features: RowFeatures) -> tuple[int, int]:
        """Gives the count of numbers, and that of all features."""
        memory = self.memory
        numbers = features.numbers
        terms = features.terms
        size = len(numbers) + len(terms)
        memory.make_room_for_a_row(size)
        if memory.state is not self._state or isinstance(self._step, partial):  # its code may be ready by now
            self._look_again()
        if size not in self._packers:
            self._packers[size] = _packer(f"{size}I", self._state.columns), _packer(f"{size}d", self._state.values)
        self._keys = None
        pack_columns, pack_values = self._packers[size]
        pack_columns(*map(memory.numbers.get, numbers, _UNKNOWN), *map(memory.terms.get, terms, _UNKNOWN))
        pack_values(*numbers.values(), *terms.values())
        return len(numbers), size


def _places_of(keys: tuple[Any, ...], places: Places) -> Iterable[int]:
    """In a large dict, looking all of them up in one call halves the wait for memory."""
    try:
        return itemgetter(*keys)(places) if len(keys) > 1 else [places[key] for key in keys]
    except KeyError:
        return map(places.get, keys, _UNKNOWN)


def _packer(layout: str, array: np.ndarray) -> Callable[..., None]:
    return partial(Struct(layout).pack_into, array.data, 0)


def _checked_weight(weight: Any) -> float:
    if not isinstance(weight, Real) or not 0 <= float(weight) <= _HEAVIEST:
        raise InputError(f"A row's weight must be a number from 0 to {_HEAVIEST}, not {weight!r}.")
    return float(weight)


def _leaders(state: online.OnlineState, stored: Floats) -> Floats:
    """The weights that predict, from rows of `OnlineState.weights`."""
    by_contestant = np.split(stored, online.CONTESTANTS, axis=1)
    leader = online.leader_among(state.contestants)
    if not leader:
        return by_contestant[0]
    return by_contestant[0] - by_contestant[leader] / state.contestants["clock"][leader]


def _unlock_all() -> None:
    """A forked process has none of the threads that may hold a lock."""
    for model in _ALL:
        model._lock = threading.Lock()
        model._keys = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_all)
