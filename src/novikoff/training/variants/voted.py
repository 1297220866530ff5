"""Each weight vector of a run votes once for each visit that it lasted (Freund and Schapire, 1999).

The vectors are not kept: their scores are running sums over the log of updates.
"""

from types import MappingProxyType
from typing import Annotated, Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Matrix, Records, stack
from novikoff.base.parts import Shape
from novikoff.linear.samples import Samples
from novikoff.loops.state import UPDATE
from novikoff.loops.weights import Plane
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import Linear
from novikoff.model.scorers.votes import Votes, is_a_log_of
from novikoff.runs.run import Observer, zero_plane
from novikoff.training.changes import Change
from novikoff.training.learner import Learner, Plan, copy_of
from novikoff.training.variants.averaged import passes_to_combine


class Ballot(NamedTuple):
    """Some of the user's rows, and the updates on them."""

    rows: Annotated[Any, Shape("rows", "features")]
    log: Annotated[Records, Shape("updates", dtype=UPDATE)]


class Voted(Learner):
    name = "voted"
    defaults = MappingProxyType({"shuffle": True, "standardize": True})
    is_linear = False
    combination = "vote"
    saved = MappingProxyType({"start": Plane, "ballots": list[Ballot]})

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.start = zero_plane(self.vectors, self.width)
        self.ballots: list[Ballot] = []

    def start_from(self, start: Linear) -> None:
        super().start_from(start)
        self.start = copy_of(self.state.live)

    def plan(self, rows: int, pass_work: float) -> Plan:
        return Plan(passes=passes_to_combine(rows))

    def observers(self, samples: Samples) -> list[Observer]:
        return [*super().observers(samples), _BallotBox(self, samples.X)]

    def scorer(self) -> Scorer:
        rows, log = self._all_ballots()
        start = self.in_user_units(self.start)
        rows = self.fitted.scaling.apply(rows)
        return Votes(self.kernel, rows, log, self.visits, start, self.rule.bias_rate)

    def _all_ballots(self) -> tuple[Matrix, Records]:
        if not self.ballots:
            return np.zeros((0, self.width)), np.zeros(0, UPDATE)
        if len(self.ballots) > 1:
            rows, logs = zip(*self.ballots, strict=True)
            first_rows = np.cumsum([0, *(part.shape[0] for part in rows[:-1])], dtype=np.int32)
            log = np.concatenate(logs)
            log["row"] += np.repeat(first_rows, [len(part) for part in logs])
            self.ballots = [Ballot(stack(rows), log)]
        return self.ballots[0]

    def adapt(self, change: Change) -> None:
        super().adapt(change)
        self.start = change.plane(self.start)
        if change.touches_rows_or_labels:
            self.ballots = [Ballot(change.rows(rows), change.log(log)) for rows, log in self.ballots]

    def after_loading(self) -> bool:
        logs_fit = all(is_a_log_of(log, rows.shape[0], max(2, len(self.classes))) for rows, log in self.ballots)
        return logs_fit and self.start.weights.shape[1] == self.width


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
            self._learner.ballots = [*self._learner.ballots, Ballot(self._X[rows], log)]
            self._logs = []
