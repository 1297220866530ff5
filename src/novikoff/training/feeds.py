"""Training on rows that are never in one place: a feed makes each pass, and this decides when to stop.

Each decision depends on the model alone, so a run that is resumed from a checkpoint ends as it would have.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from novikoff.data import Samples, importance_of
from novikoff.errors import InputError
from novikoff.model import Model
from novikoff.proofs import Separability
from novikoff.scaling import Moments
from novikoff.settings import Settings
from novikoff.training import fitting, verdict
from novikoff.training.run import ENDLESS, Progress, make_room
from novikoff.training.start import needs_moments, start

_MOST_PASSES = 1000
_SKEW = 0.1  # a batch is lopsided if this share of it is in the wrong classes


class Feed(Protocol):
    classes: np.ndarray
    class_sizes: np.ndarray
    width: int
    cells: float
    sample_rows: np.ndarray  # the numbers of an even sample of the rows

    def moments(self) -> Moments: ...

    def on_sample(self, function: Callable[[Model, Samples], Any], model: Model) -> Any: ...

    def make_pass(self, model: Model, stop_update: int) -> bool:
        """Train on every row once, and say whether the pass was clean."""


def check_settings(settings: Settings, how: str, *also_refused: str) -> None:
    if settings.algorithm not in ("classic", "averaged"):
        raise InputError(f"The {settings.algorithm} algorithm cannot work {how}; classic and averaged can.")
    for name in ("trace", "pick", "tol", "early_stopping", "warm_start", *also_refused):
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(f"{name}={getattr(settings, name)!r} cannot work {how}.")


def class_weights(settings: Settings, feed: Feed) -> np.ndarray:
    """One weight for each class, or none."""
    if settings.class_weight == "balanced":
        return feed.class_sizes.sum() / (len(feed.classes) * feed.class_sizes)
    return importance_of(feed.classes, np.arange(len(feed.classes)), settings.class_weight, None)


def weighted(samples: Samples, weights: np.ndarray) -> Samples:
    return Samples.of(samples.X, samples.labels, weights[samples.labels]) if len(weights) else samples


def is_lopsided(sizes: np.ndarray, class_sizes: np.ndarray) -> bool:
    expected = class_sizes / class_sizes.sum() * sizes.sum()
    return bool(np.abs(sizes - expected).sum() / 2 > _SKEW * sizes.sum() or (expected[sizes == 0] > 20).any())


def record_pass(model: Model, updates: int, loss: float, clean: bool) -> bool:
    make_room(model)
    model.passes[model.latest] = updates, loss, 0.0 if clean else np.nan, np.nan
    model.state.tally["passes"] += 1
    model.changed()
    return clean


def fit(settings: Settings, feed: Feed, resume: Model | None = None, after_pass: Progress | None = None) -> Model:
    model, stop_update = resume or _start(settings, feed), settings.max_updates or ENDLESS
    budget = int(np.clip(fitting.TEXTBOOK_WORK / feed.cells, 2, _MOST_PASSES))

    def run(stop_pass: int) -> bool:
        """Limits count from the run's start, not from its resumption."""
        clean = bool(model.count("passes")) and model.history["errors"][-1] == 0
        while not clean and model.count("passes") < stop_pass and model.count("updates") < stop_update:
            clean = feed.make_pass(model, stop_update)
            if not model.fell_back:  # a fallback keeps its reason
                fitting.conclude(model, clean, "at a checkpoint")
            if after_pass:
                after_pass(model)
        return clean

    if settings.max_iter is None:
        model.proof = _decide(model, feed)
        patience = {True: ENDLESS, None: fitting.UNDECIDED_PATIENCE * max(budget, 10), False: 1}
        if run(patience[model.proof.separable]):
            return _credited(model, feed) if settings.averages else model
        if model.count("updates") < stop_update:
            verdict.explain(model, None)
            return model
    if settings.has_stopping_rule:
        stop_pass = ENDLESS if settings.max_iter in ("auto", None) else settings.max_iter
        fitting.conclude(model, run(stop_pass), fitting.limit_met(model, stop_update, stop_pass))
        return model

    if not model.settings.averages:
        model.proof = _decide(model, feed)
        if model.proof.separable is not False:
            while not run(budget) and fitting.updates_dwindle(model):
                budget = model.count("passes") + 1
            if model.status == "converged":
                return model
        verdict.explain(model, None)
        model = fitting.stand_in(_start(fitting.fallback_settings(settings), feed), model)
    if run(fitting.averaging_passes(int(feed.class_sizes.sum()))):
        return _credited(model, feed)
    if not model.fell_back:
        model.message = fitting.average_message(model)
    return model


def _credited(model: Model, feed: Feed) -> Model:
    model.state.tally["visits"] = feed.on_sample(fitting.credit_clean_passes, model)
    model.changed()
    return model


def _start(settings: Settings, feed: Feed) -> Model:
    return start(settings, feed.classes, feed.width, feed.moments() if needs_moments(settings) else None)


def _decide(model: Model, feed: Feed) -> Separability:
    """A conflict in the sample is one in the whole; a separator of the sample proves nothing."""
    proof = feed.on_sample(lambda model, sample: verdict.decide(model, sample, fitting.TEXTBOOK_WORK), model)
    if proof.separable is False:
        return replace(proof, conflict_rows=feed.sample_rows[proof.conflict_rows])
    if proof.separable and len(feed.sample_rows) < feed.class_sizes.sum():
        return Separability(None, f"a sample of {len(feed.sample_rows):,} rows is, but the rest were not checked")
    return proof
