"""Each weight vector of a run votes once for each visit that it lasted (Freund and Schapire, 1999).

The vectors are not kept: their scores are running sums over the log of updates.
"""

from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Matrix, Records, blocks, stack
from novikoff.compiler.running import Loop
from novikoff.linear.kernels import Kernel
from novikoff.linear.predictors import Linear, Predictor
from novikoff.linear.runs.run import Observer, zero_plane
from novikoff.linear.samples import Samples
from novikoff.loops.state import UPDATE
from novikoff.loops.votes import count_votes
from novikoff.training.changes import Change
from novikoff.training.learner import Learner, Plan, SavedParts, copy_of, plane_parts, saved_plane
from novikoff.training.variants.averaged import passes_to_combine

_COUNT_VOTES = Loop(count_votes)


class Voted(Learner):
    name = "voted"
    defaults = MappingProxyType({"shuffle": True, "standardize": True})
    is_linear = False
    combination = "vote"

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.start = zero_plane(self.vectors, self.width)
        self.ballots: list[tuple[Matrix, Records]] = []  # some of the user's rows, and the updates on them

    def start_from(self, start: Linear) -> None:
        super().start_from(start)
        self.start = copy_of(self.state.live)

    def plan(self, rows: int, pass_work: float) -> Plan:
        return Plan(passes=passes_to_combine(rows))

    def observers(self, samples: Samples) -> list[Observer]:
        return [*super().observers(samples), _BallotBox(self, samples.X)]

    def predictor(self) -> Predictor:
        rows, log = self._all_ballots()
        start = self.in_user_units(self.start)
        rows = self.fitted.scaling.apply(rows)
        return Votes(self.kernel, rows, log, self.visits, start, self.rule.bias_rate, start.class_at_zero)

    def _all_ballots(self) -> tuple[Matrix, Records]:
        if not self.ballots:
            return np.zeros((0, self.width)), np.zeros(0, UPDATE)
        if len(self.ballots) > 1:
            rows, logs = zip(*self.ballots, strict=True)
            first_rows = np.cumsum([0, *(part.shape[0] for part in rows[:-1])], dtype=np.int32)
            log = np.concatenate(logs)
            log["row"] += np.repeat(first_rows, [len(part) for part in logs])
            self.ballots = [(stack(rows), log)]
        return self.ballots[0]

    def adapt(self, change: Change) -> None:
        super().adapt(change)
        self.start = change.plane(self.start)
        if change.touches_rows_or_labels:
            self.ballots = [(change.rows(rows), change.log(log)) for rows, log in self.ballots]

    def saved_parts(self) -> dict[str, Any]:
        rows, log = self._all_ballots()
        return super().saved_parts() | plane_parts("start", self.start) | {"rows": rows, "log": log}

    def restore(self, saved: SavedParts) -> None:
        super().restore(saved)
        self.start = saved_plane(saved, "start", self.vectors, self.width)
        rows = saved.rows("rows", None, self.width)
        log = saved.records("log", UPDATE)
        classes = max(2, len(self.classes))
        for field, limit in (("row", rows.shape[0]), ("own", classes), ("rival", classes), ("visit", 2**63)):
            if not ((log[field] >= 0) & (log[field] < limit)).all() or not np.isfinite(log["step"]).all():
                raise ValueError("its log of updates is not valid")
        self.ballots = [(rows, log)] if len(log) else []


class _BallotBox:
    def __init__(self, learner: Voted, X: Matrix) -> None:
        self._learner = learner
        self._X = X
        self._logs: list[Records] = []

    def see(self, log: Records) -> None:
        self._logs.append(log)

    def pause(self) -> None:
        if self._logs:
            log = np.concatenate(self._logs)
            rows, log["row"] = np.unique(log["row"], return_inverse=True)
            self._learner.ballots = [*self._learner.ballots, (self._X[rows], log)]
            self._logs = []


@dataclass
class Votes(Predictor):
    kernel: Kernel
    rows: Matrix
    log: Records
    visits: int
    start: Linear
    bias_rate: float
    class_at_zero: int

    def scores(self, X: Matrix) -> Floats:
        """Each class's share of the votes; for two classes, the second's share less the first's."""
        running = self.start.scores(X)
        votes = np.zeros((len(running), max(2, running.shape[1])))
        if len(self.log):
            self._count(self.kernel.scaling.apply(X), running, votes)
        else:
            votes[np.arange(len(votes)), self.winners(running)] = 1
        if running.shape[1] == 1:
            return votes[:, 1:] - votes[:, :1]
        return votes

    def _count(self, X: Matrix, running: Floats, votes: Floats) -> None:
        end_of_run = np.array([(self.visits, 0.0, 0, 0, 0)], UPDATE)
        log = np.append(self.log, end_of_run)
        lives = np.diff(log["visit"], prepend=0).astype(np.float64)
        inner_products = self.kernel.against(self.rows, log["row"])
        for block in blocks(len(votes), len(log)):
            products = inner_products(X[block]) + self.bias_rate
            work = (len(votes) - block.start) * len(log) * running.shape[1]
            _COUNT_VOTES(work, products, log, lives, self.class_at_zero == 1, running[block], votes[block])
        votes /= self.visits

    @property
    def terms(self) -> int:
        return len(self.log)
