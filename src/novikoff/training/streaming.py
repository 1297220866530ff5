"""A feed that reads its rows again for each pass, a batch at a time."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from novikoff.data import Samples, cells, lots, stack
from novikoff.model import Model
from novikoff.scaling import Moments
from novikoff.settings import Settings
from novikoff.training import feeds
from novikoff.training.recording import open_run

_MOST_TOP_UP = 50  # times the batch


class Stream:
    def __init__(
        self,
        settings: Settings,
        batches: Callable[[], Iterable[Samples]],
        classes: np.ndarray,
        class_sizes: np.ndarray,
        sample: Samples,
        sample_rows: np.ndarray,
    ) -> None:
        self.batches, self.classes, self.class_sizes = batches, classes, class_sizes
        self.width, self.sample_rows = sample.X.shape[1], sample_rows
        self.cells = cells(sample.X) / len(sample_rows) * class_sizes.sum()
        self._weights = feeds.class_weights(settings, self)
        self._sample = feeds.weighted(sample, self._weights)

    def moments(self) -> Moments:
        moments = Moments(self.width)
        for batch in self.batches():
            moments.add(batch.X, feeds.weighted(batch, self._weights).active)
        return moments

    def on_sample(self, function: Callable[[Model, Samples], Any], model: Model) -> Any:
        return function(model, self._sample)

    def make_pass(self, model: Model, stop_update: int) -> bool:
        tally = model.state.tally[0]
        number, before, loss, clean = int(tally["passes"]), int(tally["updates"]), 0.0, True
        for batch in self.batches():
            batch = feeds.weighted(batch, self._weights)
            sizes = np.bincount(batch.labels, minlength=len(self.classes))
            if model.settings.shuffle and feeds.is_lopsided(sizes, self.class_sizes):
                batch = _topped_up(batch, self._sample, self.class_sizes, int(tally["draws"]))
            if len(batch.active):
                clean &= open_run(model, batch).advance(number + 1, stop_update)
                tally["passes"] = number  # the loop took the batch for a whole pass
                loss += model.passes[model.latest]["loss"]
            if tally["updates"] >= stop_update:
                break
        return feeds.record_pass(model, tally["updates"] - before, loss, clean)


def _topped_up(batch: Samples, sample: Samples, class_sizes: np.ndarray, turn: int) -> Samples:
    """A lopsided batch, mixed with sample rows of the classes that it lacks.

    On rows sorted by class, the rule would otherwise only learn to shift its bias.
    """
    count, shares = len(batch.labels), class_sizes / class_sizes.sum()
    sizes = np.bincount(batch.labels, minlength=len(shares))
    wanted = min((sizes / shares).max(), _MOST_TOP_UP * count) * shares - sizes
    visits = [batch.active]
    for number in np.flatnonzero(wanted >= 1):
        if len(rows := sample.active[sample.labels[sample.active] == number]):
            visits.append(count + rows.take(np.arange(int(wanted[number])) + turn * count, mode="wrap"))
    active = np.concatenate(visits)
    return Samples(
        stack([batch.X, sample.X]),
        np.concatenate([batch.labels, sample.labels]),
        np.concatenate([batch.importance, sample.importance]),
        active[lots(np.arange(len(active))).argsort()].astype(np.int32),
    )
