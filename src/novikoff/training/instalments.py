"""Going on with a model: one more pass on a new batch, which may bring new classes and move the scales."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Labels, Matrix, is_sparse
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
from novikoff.linear.moments import Moments
from novikoff.linear.runs.history import ENDLESS
from novikoff.linear.samples import Samples, overflow, row_weights
from novikoff.linear.scaling import needs_moments
from novikoff.training.learner import Learner, seed_of
from novikoff.training.model import Inputs, Model
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import is_right_on
from novikoff.training.variants import VARIANTS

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
_BEGUN = " once training has begun. Start a new fit."
_CLEAN_BATCH = Outcome(Ending.CLEAN_BATCH)
_BATCH = Outcome(Ending.BATCH)


def can_keep_state(model: Model, settings: Settings) -> bool:
    """Whether a warm start goes on with all of a model's state, and not just its weights."""
    if not model.learner.can_start_from_weights:
        return True
    if model.fell_back and settings.has_stopping_rule:  # the caller now asks for the rule's own last weights
        return False
    return _FIXED.isdisjoint(settings.differences(model.asked))


def go_on(learner: Learner, model: Model, settings: Settings) -> None:
    """Get the model's learner, or a copy of it, ready for more rows."""
    if settings is not model.asked:
        _adopt(learner, settings.differences(model.asked))
    if model.inputs.used is not None:
        learner.widen(model.inputs.used)
    if learner.clean_visits:
        learner.state.counters["visits"] += learner.clean_visits
        learner.clean_visits = 0


def _adopt(learner: Learner, changed: dict[str, Any]) -> None:
    """Let the settings that the caller has changed since the last run take effect."""
    for name in sorted(changed.keys() & _FIXED):
        raise InputError(Option(name), " cannot change", _BEGUN)
    settings = replace(learner.settings, **changed)
    if settings.has_auto_margin and "margin" in changed and learner.scales.moments is None:
        raise InputError(Option("margin"), " cannot change to 'auto'", _BEGUN)
    if settings.is_penalised != learner.settings.is_penalised:
        raise InputError(Option("alpha"), " cannot change to or from 0", _BEGUN)
    learner.settings = settings
    learner.check_size()
    if "random_state" in changed:
        learner.seed = seed_of(settings)
    if not settings.has_auto_margin:
        learner.scales = replace(learner.scales, margin=float(settings.margin or 0))
    if not settings.trace or "pick" in changed:
        learner.recorder = None
    learner.rule = learner.make_rule()


def check_settings(settings: Settings) -> None:
    if settings.stops_on_plateau:
        rules = Option("early_stopping"), " and ", Option("tol")
        raise InputError(*rules, " cannot work with partial_fit, which makes one pass per call.")
    if settings.probability:
        raise InputError(Option("probability", True), " cannot work with partial_fit, which sees part of the data.")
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
    moments = Moments.of(X, samples.active) if needs_moments(settings) else None
    learner = VARIANTS[settings.algorithm](settings, known, X.shape[1], moments, is_sparse(X), inputs.word_features)
    return Model(learner, settings, _one_pass(learner, samples), inputs)


def next_batch(model: Model, settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any) -> Model:
    """The model's learner goes on in place. A call that is refused leaves it as it was."""
    learner = model.learner
    inputs = model.inputs
    backup = _Backup(learner, X, model.inputs.used is None)
    try:
        go_on(learner, model, settings)
        if classes is not None:
            _name_classes(learner, named_classes(classes), inputs.classes_are_fixed)
        if (classes is not None and not inputs.classes_are_fixed) or inputs.used is not None:
            inputs = replace(inputs, classes_are_fixed=inputs.classes_are_fixed or classes is not None, used=None)
        labels = _class_numbers(learner, y, inputs.classes_are_fixed)
        weights = row_weights(
            learner.classes, labels, settings.class_weight, sample_weight, not inputs.classes_are_fixed
        )
        samples = Samples.of(X, labels, weights)
        outcome = model.outcome
        if len(samples.active):
            learner.follow(samples)
            outcome = _one_pass(learner, samples)
    except BaseException:
        backup.restore()
        raise
    return Model(learner, settings, outcome, inputs)


def _one_pass(learner: Learner, samples: Samples) -> Outcome:
    max_updates = learner.settings.max_updates
    stop_update = ENDLESS if max_updates is None else learner.updates + max_updates
    history = learner.history
    learner.open(samples).advance(history.passes + 1, stop_update)
    if history.last["updates"]:
        _refuse_overflow(learner, samples.X)
        return _BATCH
    if learner.predicts_as_it_trains or is_right_on(samples, learner.predictor()):
        return _CLEAN_BATCH
    return _BATCH


def _refuse_overflow(learner: Learner, X: Matrix) -> None:
    """The last update has no later score to show it."""
    columns = slice(None) if isinstance(X, np.ndarray) or learner.rule.dual else X.indices
    for plane in (learner.state.live, learner.state.timed_changes):
        if len(plane.bias) and not (np.isfinite(plane.weights[:, columns]).all() and np.isfinite(plane.bias).all()):
            raise overflow("weights")


def _name_classes(learner: Learner, named: Labels, were_fixed: bool) -> None:
    if np.array_equal(named, learner.classes):
        return
    if were_fixed:
        raise InputError(
            f"classes={text.listing(named)} differs from the first call's {text.listing(learner.classes)}."
        )
    numbers_among_named(named, learner.classes)
    learner.add_classes(joined_classes(learner.classes, named))


def _class_numbers(learner: Learner, y: Labels, are_fixed: bool) -> Integers:
    labels = numbers_among(learner.classes, y)
    if labels is not None:
        return labels
    if not are_fixed:
        learner.add_classes(joined_classes(learner.classes, find_classes(y)[0]))
    return numbers_among_named(learner.classes, y)


class _Backup:
    """All that a batch can change. Of wide weights it copies only the batch's own columns."""

    __slots__ = ("_attributes", "_columns", "_copies", "_counts", "_learner", "_parts", "_passes")

    def __init__(self, learner: Learner, X: Matrix, has_all_columns: bool) -> None:
        self._learner = learner
        self._attributes = learner.__dict__.copy()
        self._passes = learner.history.passes
        live, timed_changes, l1_taken, counters = learner.state
        self._counts = counters.item()
        self._parts: tuple[Floats, ...] = (*live, *timed_changes) if learner.state.has_average else live
        if len(l1_taken):
            self._parts = (*self._parts, l1_taken)
        if isinstance(X, np.ndarray) or not has_all_columns or learner.rule.is_penalised or learner.rule.dual:
            self._columns = None
            self._copies = list(map(np.ndarray.copy, self._parts))
        else:
            self._columns = X.indices
            self._copies = [part[:, X.indices] if part.ndim == 2 else part.copy() for part in self._parts]

    def restore(self) -> None:
        vars(self._learner).update(self._attributes)
        self._learner.history.passes = self._passes
        self._learner.state.counters[0] = self._counts
        for part, saved in zip(self._parts, self._copies, strict=True):
            if self._columns is None or part.ndim == 1:
                part[...] = saved
            else:
                part[:, self._columns] = saved
