"""Going on with a model: one more pass on a new batch, which may bring new classes and move the scales."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Integers, Labels, Matrix
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.labels import (
    find_classes,
    joined_classes,
    named_classes,
    numbers_among,
    numbers_among_named,
    require_two_classes,
)
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.runs.history import ENDLESS
from novikoff.linear.samples import Samples, overflow, row_weights
from novikoff.tables.encoding.cells import Batch
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training.learner import Learner, seed_of
from novikoff.training.model import Model
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import is_right_on
from novikoff.training.sources.memory import InMemory
from novikoff.training.starting import new_learner

# The state was built under these, so they cannot change once training has begun.
_FIXED = {
    "algorithm",
    "standardize",
    "fit_intercept",
    "penalty",
    "kernel",
    "gamma",
    "degree",
    "coef0",
    "average",
    "exact",
}
_SAFE_SIZE = 1e50  # no pass can make numbers below this overflow
_BEGUN = " once training has begun. Start a new fit."
_CLEAN_BATCH = Outcome(Ending.CLEAN_BATCH)
_BATCH = Outcome(Ending.BATCH)


def can_keep_state(model: Model, settings: Settings) -> bool:
    """Whether a warm start goes on with all of a model's state, and not just its weights."""
    if not model.learner.can_start_from_weights:
        return True
    asks_for_the_rule = settings.max_iter is None if model.inputs.groups else settings.has_stopping_rule
    if model.fell_back and asks_for_the_rule:
        return False
    return _FIXED.isdisjoint(settings.differences(model.asked))


def with_new_values(model: Model, batches: Iterable[Batch]) -> Model:
    """A model that has a feature for each category and word in these rows too. The given one stays as it is."""
    old = model.inputs.encoding
    if old is None or not model.learner.is_a_sum or model.learner.recorder is not None:
        return model
    encoding = old
    places: Integers = np.arange(old.width)
    for batch in batches:
        encoding, moved = encoding.grown(batch)
        places = moved[places]
    if encoding is old:
        return model
    learner = model.copy_of_the_learner()
    learner.widen(UsedColumns(places, encoding.width), encoding.groups)
    return replace(model, learner=learner, inputs=replace(model.inputs, encoding=encoding), used=None)


def go_on(learner: Learner, model: Model, settings: Settings) -> None:
    """Get the model's learner, or a copy of it, ready for more rows."""
    if settings is not model.asked:
        _adopt(learner, settings.differences(model.asked))
    if learner.clean_visits:
        learner.state.counters["visits"] += learner.clean_visits
        learner.clean_visits = 0


def _adopt(learner: Learner, changed: dict[str, Any]) -> None:
    """Let the settings that the caller has changed since the last run take effect."""
    if fixed := sorted(changed.keys() & _FIXED):
        raise InputError(Option(fixed[0]), " cannot change", _BEGUN)
    settings = replace(learner.settings, **changed)
    if settings.has_auto_margin and "margin" in changed and learner.fitted.moments is None:
        raise InputError(Option("margin"), " cannot change to 'auto'", _BEGUN)
    if settings.is_penalised != learner.settings.is_penalised:
        raise InputError(Option("alpha"), " cannot change to or from 0", _BEGUN)
    learner.settings = settings
    learner.check_size()
    if "random_state" in changed:
        learner.seed = seed_of(settings)
    if not settings.has_auto_margin:
        learner.fitted = replace(learner.fitted, margin=float(settings.margin or 0))
    if not settings.trace or "pick" in changed:
        learner.recorder = None
    learner.rule = learner.make_rule()


def check_settings(settings: Settings) -> None:
    if settings.stops_on_plateau:
        rules = Option("early_stopping"), " and ", Option("tol")
        raise InputError(*rules, " cannot work with partial_fit, which makes one pass per call.")
    if isinstance(settings.class_weight, str):
        balanced = Option("class_weight", "balanced")
        raise InputError(balanced, " cannot work with partial_fit, which sees part of the data. Pass a dict.")


def first_batch(settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any, inputs: Inputs) -> Model:
    if classes is None:
        known, labels = find_classes(y)
    else:
        known = named_classes(classes)
        labels = numbers_among_named(known, y)
        inputs = replace(inputs, classes_are_fixed=True)
    if settings.zero != "mistake":  # otherwise the rule is symmetric, and the second class can wait
        require_two_classes(known)
    samples = Samples.of(X, labels, row_weights(known, labels, settings.class_weight, sample_weight, classes is None))
    if not len(samples.active):
        raise InputError("Every row's weight is zero, so there is nothing to start from.")
    learner = new_learner(settings, InMemory(samples, known), inputs)
    outcome = _one_pass(learner, samples)
    _refuse_overflow(learner)
    return Model(learner, settings, outcome, inputs)


class LaterBatch(NamedTuple):
    """A batch that has been checked, with the classes and inputs that the model will have after it."""

    samples: Samples
    classes: Labels
    inputs: Inputs

    @classmethod
    def of(cls, model: Model, settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any) -> Self:
        inputs = model.inputs
        known = model.learner.classes
        if classes is not None:
            known = _with_named(known, named_classes(classes), inputs.classes_are_fixed)
            if not inputs.classes_are_fixed:
                inputs = replace(inputs, classes_are_fixed=True)
        known, labels = _class_numbers(known, y, inputs.classes_are_fixed)
        weights = row_weights(known, labels, settings.class_weight, sample_weight, not inputs.classes_are_fixed)
        return cls(Samples.of(X, labels, weights), known, inputs)


def next_batch(model: Model, settings: Settings, batch: LaterBatch) -> Model:
    """A call that is refused leaves the model as it was: it works on a copy, unless it is sure to succeed."""
    samples, known, inputs = batch
    only_trains = settings is model.asked and known is model.learner.classes and model.used is None
    in_place = only_trains and _is_large_and_safe(model.learner, samples)
    learner = model.learner if in_place else model.copy_of_the_learner()
    go_on(learner, model, settings)
    if known is not learner.classes:
        learner.add_classes(known)
    if not len(samples.active):
        return Model(learner, settings, model.outcome, inputs)
    learner.follow(samples)
    outcome = _one_pass(learner, samples)
    if outcome is _BATCH and not in_place:
        _refuse_overflow(learner)
    return Model(learner, settings, outcome, inputs)


def _is_large_and_safe(learner: Learner, samples: Samples) -> bool:
    """Whether a copy of the weights would cost more than the batch, and nothing in the pass can be refused."""
    X = samples.X
    settings = learner.settings
    live = learner.state.live
    if isinstance(X, np.ndarray) or live.weights.shape[1] < 4 * X.nnz:
        return False
    if not learner.can_stream or learner.fitted.moments is not None or settings.exact or settings.trace:
        return False
    steps = settings.eta0 * (np.ones(1) if samples.weights is None else samples.weights)
    numbers = np.concatenate([X.data, steps, live.weights[:, X.indices].ravel(), live.bias])
    return bool(np.abs(numbers).max() < _SAFE_SIZE)


def _one_pass(learner: Learner, samples: Samples) -> Outcome:
    max_updates = learner.settings.max_updates
    stop_update = ENDLESS if max_updates is None else learner.updates + max_updates
    history = learner.history
    learner.open(samples).advance(history.passes + 1, stop_update)
    if history.last["updates"]:
        return _BATCH
    if learner.predicts_as_it_trains or is_right_on(samples, learner.predictor()):
        return _CLEAN_BATCH
    return _BATCH


def _refuse_overflow(learner: Learner) -> None:
    """The last update has no later score to show it."""
    for plane in (learner.state.live, learner.state.timed_changes):
        if len(plane.bias) and not (np.isfinite(plane.weights).all() and np.isfinite(plane.bias).all()):
            raise overflow("weights")


def _with_named(known: Labels, named: Labels, were_fixed: bool) -> Labels:
    if np.array_equal(named, known):
        return known
    if were_fixed:
        raise InputError(f"classes={text.listing(named)} differs from the first call's {text.listing(known)}.")
    numbers_among_named(named, known)
    return joined_classes(known, named)


def classes_after(model: Model, y: Labels) -> Labels:
    return _class_numbers(model.learner.classes, y, model.inputs.classes_are_fixed)[0]


def _class_numbers(known: Labels, y: Labels, are_fixed: bool) -> tuple[Labels, Integers]:
    """The classes, with any new ones, and each row's number among them."""
    labels = numbers_among(known, y)
    if labels is not None:
        return known, labels
    if not are_fixed:
        known = joined_classes(known, find_classes(y)[0])
    return known, numbers_among_named(known, y)
