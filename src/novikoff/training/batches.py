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
from novikoff.linear.matrices import overflow
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples, row_weights
from novikoff.model.cells.batch import Batch
from novikoff.model.columns.table import TableColumns
from novikoff.runs.history import ENDLESS
from novikoff.training.learner import Learner, seed_of
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import is_right_on
from novikoff.training.sources.memory import InMemory
from novikoff.training.starting import new_learner
from novikoff.training.trained import Trained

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
    "monotone",
}
_SAFE_SIZE = 1e50  # no pass can make numbers below this overflow
_BEGUN = " once training has begun. Start a new fit."
_CLEAN_BATCH = Outcome(Ending.CLEAN_BATCH)
_BATCH = Outcome(Ending.BATCH)


def can_keep_state(trained: Trained, settings: Settings) -> bool:
    """Whether a warm start goes on with all of a model's state, and not just its weights."""
    if not trained.learner.can_start_from_weights:
        return True
    asks_for_the_rule = settings.max_iter is None if trained.columns.groups else settings.has_stopping_rule
    if trained.fell_back and asks_for_the_rule:
        return False
    return _FIXED.isdisjoint(settings.differences(trained.asked))


def with_new_values(trained: Trained, batches: Iterable[Batch]) -> Trained:
    """A run that has a feature for each category and word in these rows too. The given one stays as it is."""
    old = trained.columns.encoding
    learner = trained.learner
    if old is None or not old.text_columns or not learner.can_take_features or learner.recorder is not None:
        return trained
    encoding = old
    places: Integers = np.arange(old.width)
    for batch in batches:
        encoding, moved = encoding.grown(batch)
        places = moved[places]
    if encoding is old:
        return trained
    learner = trained.copy_of_the_learner()
    learner.widen(UsedColumns(places, encoding.width), encoding.groups)
    columns = replace(trained.columns, encoding=encoding, width=encoding.width, used=None)
    return replace(trained, learner=learner, columns=columns)


def go_on(learner: Learner, trained: Trained, settings: Settings) -> None:
    """Get the model's learner, or a copy of it, ready for more rows."""
    if settings is not trained.asked:
        _adopt(learner, settings.differences(trained.asked))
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


def first_batch(
    settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any, columns: TableColumns
) -> Trained:
    if classes is None:
        known, labels = find_classes(y)
    else:
        known = named_classes(classes)
        labels = numbers_among_named(known, y)
        columns = replace(columns, classes_are_fixed=True)
    if settings.zero != "mistake":  # otherwise the rule is symmetric, and the second class can wait
        require_two_classes(known)
    samples = Samples.of(X, labels, row_weights(known, labels, settings.class_weight, sample_weight, classes is None))
    if not len(samples.active):
        raise InputError("Every row's weight is zero, so there is nothing to start from.")
    learner = new_learner(settings, InMemory(samples, known), columns)
    outcome = _one_pass(learner, samples)
    _refuse_overflow(learner)
    return Trained(learner, settings, outcome, replace(columns, width=X.shape[1]))


class LaterBatch(NamedTuple):
    """A batch that has been checked, with the classes and inputs that the model will have after it."""

    samples: Samples
    classes: Labels
    columns: TableColumns

    @classmethod
    def of(cls, trained: Trained, settings: Settings, X: Matrix, y: Labels, classes: Any, sample_weight: Any) -> Self:
        columns = trained.columns if trained.columns.used is None else replace(trained.columns, used=None)
        known = trained.learner.classes
        if classes is not None:
            known = _with_named(known, named_classes(classes), columns.classes_are_fixed)
            if not columns.classes_are_fixed:
                columns = replace(columns, classes_are_fixed=True)
        known, labels = _class_numbers(known, y, columns.classes_are_fixed)
        weights = row_weights(known, labels, settings.class_weight, sample_weight, not columns.classes_are_fixed)
        return cls(Samples.of(X, labels, weights), known, columns)


def next_batch(trained: Trained, settings: Settings, batch: LaterBatch) -> Trained:
    """Train on one more batch. It works on a copy unless it is sure to succeed, so a refusal changes nothing."""
    samples, known, columns = batch
    only_trains = settings is trained.asked and known is trained.learner.classes and trained.columns.used is None
    in_place = only_trains and _is_large_and_safe(trained.learner, samples)
    learner = trained.learner if in_place else trained.copy_of_the_learner()
    go_on(learner, trained, settings)
    if known is not learner.classes:
        learner.add_classes(known)
    if not len(samples.active):
        return Trained(learner, settings, trained.outcome, columns)
    learner.take_in_weights(len(samples.active), samples.mean_weight)
    learner.follow(samples)
    outcome = _one_pass(learner, samples)
    if outcome is _BATCH and not in_place:
        _refuse_overflow(learner)
    return Trained(learner, settings, outcome, columns)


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
    if learner.predicts_as_it_trains or is_right_on(samples, learner.scorer()):
        return _CLEAN_BATCH
    return _BATCH


def _refuse_overflow(learner: Learner) -> None:
    """Refuse weights that have overflowed. The last update has no later score that would show it."""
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


def classes_after(trained: Trained, y: Labels) -> Labels:
    return _class_numbers(trained.learner.classes, y, trained.columns.classes_are_fixed)[0]


def _class_numbers(known: Labels, y: Labels, are_fixed: bool) -> tuple[Labels, Integers]:
    """The classes, with any new ones, and each row's number among them."""
    labels = numbers_among(known, y)
    if labels is not None:
        return known, labels
    if not are_fixed:
        known = joined_classes(known, find_classes(y)[0])
    return known, numbers_among_named(known, y)
