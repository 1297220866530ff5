"""Rows that are read again for each pass, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from novikoff.base.arrays import Integers, Labels, cells, even_fractions, is_sparse, stack
from novikoff.base.errors import InputError
from novikoff.base.settings import Settings
from novikoff.linear.moments import Moments
from novikoff.linear.samples import Samples
from novikoff.model.scorers.base import Scorer
from novikoff.runs.history import History
from novikoff.training.learner import Learner
from novikoff.training.sources import (
    Answer,
    RowSource,
    is_lopsided,
    is_right_on,
    mean_class_weight,
    weighted,
    weighted_rows,
    weights_by_class,
)

_MOST_TOP_UP = 50  # times the batch
_CHANGED = "A file changed during training: it no longer has the rows that it had."


class Stream(RowSource):
    def __init__(
        self,
        settings: Settings,
        read_batches: Callable[[], Iterable[Samples]],
        classes: Labels,
        class_sizes: Integers,
        sample: Samples,
        sample_rows: Integers,
    ) -> None:
        # `sample` is an even sample of the rows, and `sample_rows` holds their numbers.
        self._read_batches = read_batches
        self._class_sizes = class_sizes
        self._class_weights = weights_by_class(settings, classes, class_sizes)
        self._sample = weighted(sample, self._class_weights)
        self.classes = classes
        self.width = sample.X.shape[1]
        self.rows = weighted_rows(class_sizes, self._class_weights)
        self.mean_weight = mean_class_weight(class_sizes, self._class_weights)
        self.cells_each = cells(sample.X) / len(sample_rows)
        self.is_sparse = is_sparse(sample.X)
        self.sample_rows = sample_rows if len(sample_rows) < class_sizes.sum() else None

    def _batches(self) -> Iterator[Samples]:
        sizes = np.zeros(len(self.classes), np.int64)
        for batch in self._read_batches():
            if batch.labels.max() >= len(sizes):
                raise InputError(_CHANGED)
            sizes += np.bincount(batch.labels, minlength=len(sizes))
            batch = weighted(batch, self._class_weights)
            if len(batch.active):
                yield batch
        if not np.array_equal(sizes, self._class_sizes):
            raise InputError(_CHANGED)

    def moments(self) -> Moments:
        batches = self._batches()
        first = next(batches)
        moments = Moments.of(first.X, first.active)
        for batch in batches:
            moments = moments.including(batch.X, batch.active)
        return moments

    def make_pass(self, learner: Learner, stop_update: int) -> float:
        loss = 0.0
        for batch in self._batches():
            sizes = np.bincount(batch.labels, minlength=len(self.classes))
            if learner.settings.shuffle and is_lopsided(sizes, self._class_sizes):
                batch = self._topped_up(batch, sizes, int(learner.state.counters[0]["shuffles"]))
            part = History()
            learner.open(batch, history=part).advance(1, stop_update)
            loss += part.last["loss"]
            if learner.updates >= stop_update:
                break
        return loss

    def is_all_right(self, scorer: Scorer) -> bool:
        return is_right_on(self._sample, scorer) and all(is_right_on(batch, scorer) for batch in self._batches())

    def on_sample(self, question: Callable[[Samples], Answer]) -> Answer:
        return question(self._sample)

    def _topped_up(self, batch: Samples, sizes: Integers, turn: int) -> Samples:
        """A lopsided batch, mixed with sample rows of the classes that it lacks.

        On rows sorted by class, the rule would otherwise only learn to shift its bias.
        """
        sample = self._sample
        count = len(batch.labels)
        shares = self._class_sizes / self._class_sizes.sum()
        even_size = min((sizes[shares > 0] / shares[shares > 0]).max(), _MOST_TOP_UP * count)
        lacking = (even_size * shares - sizes).astype(np.int64)
        visits = [batch.active]
        for number in np.flatnonzero(lacking > 0):
            rows = sample.active[sample.labels[sample.active] == number]
            if len(rows):
                visits.append(count + rows.take(np.arange(lacking[number]) + turn * count, mode="wrap"))
        active = np.concatenate(visits)
        both = Samples.of(stack([batch.X, sample.X]), np.concatenate([batch.labels, sample.labels]))
        mixed = weighted(both, self._class_weights)
        mixed.active = active[even_fractions(np.arange(len(active))).argsort()].astype(np.int32)
        return mixed
