"""Rows that are all at hand."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.base.arrays import Integers, Labels, cells, is_sparse
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.labels import deal_by_class
from novikoff.linear.moments import Moments
from novikoff.linear.samples import Samples, weighted_samples
from novikoff.model.scorers.base import Scorer
from novikoff.runs.run import Passes
from novikoff.training.learner import Learner
from novikoff.training.sources import Answer, RowSource, is_right_on
from novikoff.training.variants import VARIANTS


class InMemory(RowSource):
    has_quick_passes = True

    def __init__(self, samples: Samples, classes: Labels) -> None:
        self.samples = samples
        self.classes = classes
        self.width = samples.X.shape[1]
        self.rows = len(samples.active)
        self.mean_weight = samples.mean_weight
        self.cells_each = cells(samples.X) / samples.X.shape[0]
        self.is_sparse = is_sparse(samples.X)

    @classmethod
    def weighted_by_class(cls, settings: Settings, samples: Samples, classes: Labels) -> "InMemory":
        return cls(weighted_samples(samples.X, samples.labels, classes, settings.class_weight, None), classes)

    def hold_out(self, share: float, seed: int) -> None:
        """For early stopping, set a stratified share of the rows aside."""
        samples = self.samples
        dealt = samples.active[deal_by_class(samples.labels[samples.active], seed)]
        is_held = np.diff(np.floor(np.arange(len(dealt) + 1) * share + 0.5)) > 0
        if is_held.all() or not is_held.any():
            raise InputError(
                Option("early_stopping"),
                f" needs more than {len(dealt)} rows to set ",
                Option("validation_fraction"),
                " aside.",
            )
        self.held_out = samples.take(np.sort(dealt[is_held]))
        self.samples = replace(samples, active=np.sort(dealt[~is_held]))
        self.rows = len(self.samples.active)

    def follow_script(self, order: Any, settings: Settings) -> None:
        self.order = _checked_order(order, settings, self.samples)

    def moments(self) -> Moments:
        return Moments.of(self.samples.X, self.samples.active)

    def open(self, learner: Learner) -> Passes:
        return learner.open(self.samples, self.order)

    def is_all_right(self, scorer: Scorer) -> bool:
        return is_right_on(self.samples, scorer)

    def on_sample(self, question: Callable[[Samples], Answer]) -> Answer:
        return question(self.samples)


def _checked_order(order: Any, settings: Settings, samples: Samples) -> Integers:
    if settings.max_iter != "auto" or settings.stops_on_plateau:
        others = Option("max_iter"), ", ", Option("tol"), " or ", Option("early_stopping")
        raise InputError(Option("order"), " cannot work with ", *others, ": it is a single scripted pass.")
    usual = VARIANTS[settings.algorithm].settings_with()
    chooses_rows = settings.shuffle or settings.pick != "next"
    if chooses_rows and not usual.shuffle and usual.pick == "next":  # a variant's own default gives way
        shuffling = Option("shuffle"), " or ", Option("pick")
        raise InputError(Option("order"), " cannot work with ", *shuffling, ": each chooses the rows.")
    rows = np.asarray(order)
    count = len(samples.labels)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < count)).all():
        raise InputError(Option("order"), f" must be a list of row numbers from 0 to {count - 1}.")
    return rows[np.isin(rows, samples.active)].astype(np.int32)
