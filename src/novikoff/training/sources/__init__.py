"""Where the training rows live: in `memory`, in a `stream` that is read again for each pass, or on a `cluster`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from novikoff.base import text
from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.labels import class_weights
from novikoff.linear.moments import Moments
from novikoff.linear.samples import Samples
from novikoff.model.model import Model
from novikoff.model.scorers.base import Scorer
from novikoff.runs.history import ENDLESS
from novikoff.runs.run import Passes, Tick
from novikoff.training.learner import Learner
from novikoff.training.variants import VARIANTS

Answer = TypeVar("Answer")
_SKEW = 0.1  # a batch is lopsided if this share of it is in the wrong classes


class RowSource:
    """A source of rows, which makes passes and answers questions about them. It never decides when to stop."""

    classes: Labels
    width: int
    rows: int  # that take part in training
    mean_weight: float  # of those rows
    cells_each: float
    is_sparse: bool
    sample_rows: Integers | None = None  # the numbers of the rows that `on_sample` shows, unless it shows all
    held_out: Samples | None = None  # for early stopping
    order: Integers | None = None  # the user's script of visits
    has_quick_passes = False

    def moments(self) -> Moments:
        raise NotImplementedError

    def open(self, learner: Learner) -> Passes:
        return _PassByPass(self, learner)

    def make_pass(self, learner: Learner, stop_update: int) -> float:
        """Train on every row once, and return the loss that was met."""
        raise NotImplementedError

    def is_all_right(self, scorer: Scorer) -> bool:
        raise NotImplementedError

    def on_sample(self, question: Callable[[Samples], Answer]) -> Answer:
        raise NotImplementedError


class _PassByPass:
    def __init__(self, source: RowSource, learner: Learner) -> None:
        self._source = source
        self._learner = learner

    def advance(self, stop_pass: int, stop_update: int = ENDLESS, progress: Tick | None = None) -> None:
        learner = self._learner
        while learner.passes < stop_pass and learner.updates < stop_update:
            updates_before = learner.updates
            loss = self._source.make_pass(learner, stop_update)
            learner.history.add(learner.updates - updates_before, loss)
            if progress is not None:
                progress()
            if learner.updates == updates_before:
                return


def is_right_on(samples: Samples, scorer: Scorer | Model) -> bool:
    return bool((scorer.classify(samples.X) == samples.labels)[samples.active].all())


def check_settings(settings: Settings, where: str, *also_refused: str) -> None:
    """Refuse what needs all the rows in memory."""
    if not VARIANTS[settings.algorithm].can_stream:
        able = text.listing(name for name, variant in VARIANTS.items() if variant.can_stream)
        raise InputError(f"The {settings.algorithm} algorithm cannot work {where}; {able} can.")
    for name in ("trace", "pick", "probability", "threshold", "early_stopping", "warm_start", *also_refused):
        if getattr(settings, name) != getattr(Settings, name):
            raise InputError(Option(name, getattr(settings, name)), f" cannot work {where}.")


def weights_by_class(settings: Settings, classes: Labels, sizes: Integers) -> Floats | None:
    if settings.class_weight is None:
        return None
    return class_weights(settings.class_weight, classes, sizes)


def weighted_rows(sizes: Integers, weights: Floats | None) -> int:
    rows = int(sizes.sum() if weights is None else sizes[weights > 0].sum())
    if not rows:
        raise InputError("Every row's weight is zero, so there is nothing to learn from.")
    return rows


def mean_class_weight(class_sizes: Integers, weights: Floats | None) -> float:
    """The mean weight of the rows that take part."""
    return 1.0 if weights is None else float((class_sizes * weights).sum() / class_sizes[weights > 0].sum())


def weighted(samples: Samples, weights: Floats | None) -> Samples:
    if weights is None:
        return samples
    row_weights = weights[samples.labels]
    return replace(samples, weights=row_weights, active=np.flatnonzero(row_weights).astype(np.int32))


def is_lopsided(sizes: Integers, class_sizes: Integers) -> bool:
    expected = class_sizes / class_sizes.sum() * sizes.sum()
    lacks_a_class = (expected[sizes == 0] > 20).any()
    return bool(lacks_a_class or np.abs(sizes - expected).sum() / 2 > _SKEW * sizes.sum())
