"""What the variants share that predict with the best weights that the run has met, as the pocket does."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Records, blocks
from novikoff.linear.matrices import check_finite
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.model.scorers.linear import Linear
from novikoff.training.changes import Change
from novikoff.training.learner import Kept, Learner
from novikoff.training.trace import Trace
from novikoff.training.trace.running import plane_changes

_MOST_CANDIDATES = 256


class Keeper(Learner):
    """A learner that predicts with the best weights that it has met. Its `observers` include a `Judge`."""

    kept_name = "best weights"
    saved = MappingProxyType({"best": Linear})

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.best = Linear(np.zeros((self.vectors, self.width)), np.zeros(self.vectors))
        # In a traced run, all that were ever the best: after how many updates, and with what errors.
        self.bests: list[tuple[int, Linear, float | None]] = []

    def start_from(self, start: Linear) -> None:
        super().start_from(start)
        self.best = start

    def linear(self) -> Linear:
        return self.plane_for_users(self.best.weights, self.best.bias)

    def replay(self, trace: Trace) -> Iterator[Kept]:
        since = [updates for updates, _, _ in self.bests]
        for updates in range(self.updates - len(trace) + 1, self.updates + 1):
            _, best, errors = self.bests[np.searchsorted(since, updates, "right") - 1]
            yield Kept(best.table, errors)

    def after_loading(self) -> bool:
        return self.best.fits(self.width, self.vectors)

    def adapt(self, change: Change) -> None:
        super().adapt(change)
        self.best = change.linear(self.best)
        self.bests = [(updates, change.linear(best), errors) for updates, best, errors in self.bests]


class Judge:
    """An observer that sees the weights after each update, as tables of the used columns with the bias last."""

    def __init__(self, learner: Keeper, samples: Samples) -> None:
        check_finite(samples.X)
        used = UsedColumns.of(samples.X)
        self.learner = learner
        self.X = used.narrow(samples.X)
        self.columns = np.append(used.columns, used.width)
        self.updates_seen = 0  # before the candidates at hand
        self._updates_before = learner.updates
        self._scaling = learner.fitted.scaling.with_each_part(lambda part: part[used.columns])
        self.live = self.last_table()[:, self.columns]
        self._best: Floats | None = None  # if it is new
        self.note(0, learner.best.table[:, self.columns], None)

    def judge(self, candidates: Floats, log: Records) -> None:
        """Judge a block of weights, where candidates[k] came after the update log[k]. Call `keep` with any new best."""
        raise NotImplementedError

    def keep(self, table: Floats, updates: int, errors: float | None = None) -> None:
        """Keep these weights as the best so far. They came after `updates` of this run's updates."""
        self._best = table.copy()
        self.note(updates, table, errors)

    def note(self, updates: int, table: Floats, errors: float | None) -> None:
        """If the run is traced, add these weights to the list of past bests that `replay` reads."""
        if self.learner.settings.trace:
            self.learner.bests = [*self.learner.bests, (self._updates_before + updates, self._widened(table), errors)]

    def see(self, log: Records) -> None:
        size = self.live.size
        for part in blocks(len(log), size, min(2**21, _MOST_CANDIDATES * size)):
            unit_changes = self._scaling.update_by(self.X[log["row"][part]], self.learner.rule.bias_rate)
            candidates = plane_changes(log[part], unit_changes, len(self.live))
            candidates[0] += self.live
            np.cumsum(candidates, axis=0, out=candidates)
            self.live = candidates[-1]
            self.judge(candidates, log[part])
            self.updates_seen += len(candidates)

    def pause(self) -> None:
        if self._best is not None:
            self.learner.best = self._widened(self._best)
        self._best = None

    def last_table(self) -> Floats:
        return self.learner.in_user_units(self.learner.state.live).table

    def _widened(self, table: Floats) -> Linear:
        whole = self.last_table()
        whole[:, self.columns] = table
        return Linear.of(whole)
