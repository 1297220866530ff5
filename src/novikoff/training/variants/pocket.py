"""Gallant's pocket: the weights with the fewest training errors so far.

The rule never looks at the pocket, so candidates are rebuilt from the update log and judged many at a time.
Matrix products count the errors that rounding cannot explain, and drop a candidate once it cannot win.
The few that are left get an exact count.
"""

from types import MappingProxyType

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, Records, blocks, cells
from novikoff.base.threads import own_limited_to
from novikoff.linear.matrices import squared_norms
from novikoff.linear.samples import Samples
from novikoff.model.scorers.linear import Linear
from novikoff.runs.run import Observer
from novikoff.training.keeping import Judge, Keeper
from novikoff.training.learner import Plan

_TIE = 1e-12  # weighted counts that differ only by rounding are a tie


class Pocket(Keeper):
    name = "pocket"
    defaults = MappingProxyType({"pick": "random"})
    kept_name = "pocket"

    def plan(self, rows: int, pass_work: float) -> Plan:
        return Plan(updates=int(np.clip(2e8 / pass_work, 1000, 20_000)))  # each costs a count of the errors

    def observers(self, samples: Samples) -> list[Observer]:
        return [_ErrorCounter(self, samples)]


class _ErrorCounter(Judge):
    def __init__(self, learner: Pocket, samples: Samples) -> None:
        super().__init__(learner, samples)
        self._labels = samples.labels
        self._radius = np.sqrt(squared_norms(self.X).max() + 1)
        self._row_weights = np.zeros(len(samples.labels), np.float32 if samples.weights is None else np.float64)
        self._row_weights[samples.active] = 1 if samples.weights is None else samples.weights[samples.active]
        self._first_pass = learner.passes
        start = learner.best.table[:, self.columns]
        self._errors = self._count_errors(start)
        self._records = [(0, self._errors)]  # the updates made, and the pocket's errors from then on
        self.note(0, start, self._errors)

    def _count_errors(self, table: Floats) -> float:
        with own_limited_to(1):  # the matrix library's threads still have the cores
            predicted = self.learner.plane_for_users(table[:, :-1].copy(), table[:, -1].copy()).classify(self.X)
        return float((self._row_weights * (predicted != self._labels)).sum(dtype=np.float64))

    def judge(self, candidates: Floats, log: Records) -> None:
        """Put any candidate with fewer errors in the pocket.

        Without a trace only each pass's best is ever seen, so within a pass the most promising are counted first.
        """
        updates_before = self.updates_seen
        contenders, least_errors = self._contenders(candidates)
        passes = np.searchsorted(self._pass_ends(), updates_before + contenders, "right")
        for place in range(len(contenders)) if self.learner.settings.trace else np.lexsort((least_errors, passes)):
            candidate = candidates[contenders[place]]
            updates = updates_before + contenders[place] + 1
            wins_ties = updates < self._records[-1][0]
            to_beat = self._errors * (1 + _TIE) + 1e-300 if wins_ties else self._errors * (1 - _TIE)
            if least_errors[place] < to_beat and (errors := self._count_errors(candidate)) < to_beat:
                self.keep(candidate, updates, errors)
                self._errors = errors
                self._records.append((updates, errors))

    def _passes(self) -> Records:
        history = self.learner.history
        return history.room[self._first_pass : history.passes]

    def _pass_ends(self) -> Integers:
        return np.cumsum(self._passes()["updates"])

    def _contenders(self, candidates: Floats) -> tuple[Integers, Floats]:
        """The candidates that may beat the pocket, and the least errors that each can have."""
        X = self.X
        count, vectors, _ = candidates.shape
        precision = np.float32 if X.shape[1] < 1000 and self._radius < 1e4 else np.float64
        rounding = 2 * (X.shape[1] + 4) * np.finfo(precision).eps  # for scores within ±1
        with np.errstate(all="ignore"):
            largest_scores = np.linalg.norm(candidates, axis=2).max(axis=1) * self._radius
            shrunk = np.nan_to_num(candidates / largest_scores[:, None, None], posinf=0, neginf=0)
        tables = shrunk.astype(precision).transpose(2, 1, 0)  # feature × vector × candidate

        contenders = np.arange(count)
        least_errors = np.zeros(count)
        for block in blocks(X.shape[0], count * vectors + cells(X) / X.shape[0], 2**19):
            is_error = _shortfalls(X[block], self._labels[block], tables) > rounding
            least_errors += self._row_weights[block] @ is_error.astype(self._row_weights.dtype)
            kept = least_errors < self._errors
            if not kept.all():
                contenders = contenders[kept]
                least_errors = least_errors[kept]
                tables = tables[:, :, kept]
            if not len(contenders):
                break
        return contenders, least_errors

    def pause(self) -> None:
        passes = self._passes()
        updates, errors = np.array(self._records).T
        latest = np.searchsorted(np.maximum.accumulate(updates), self._pass_ends(), "right") - 1
        passes["pocket_errors"] = errors[latest]
        super().pause()
        if len(passes) and not passes[-1]["updates"] and not self._count_errors(self.live):
            self.learner.best = Linear.of(self.last_table())
            self.note(self.updates_seen, self.live, 0.0)


def _shortfalls(X: Matrix, labels: Integers, tables: Floats) -> Floats:
    """How far each row is on the wrong side, for each candidate."""
    features, vectors, count = tables.shape
    if vectors == 1:
        return _extended(X, (1 - 2 * labels).astype(tables.dtype)) @ tables.reshape(features, count)
    scores = _extended(X, np.ones(len(labels), tables.dtype)) @ tables.reshape(features, -1)
    scores = scores.reshape(-1, vectors, count)
    return scores.max(axis=1) - scores[np.arange(len(scores)), labels]


def _extended(X: Matrix, signs: Floats) -> Matrix:
    """The rows sign × (x, 1), in the signs' precision."""
    if isinstance(X, np.ndarray):
        return np.column_stack([X.astype(signs.dtype) * signs[:, None], signs])
    from scipy import sparse

    return sparse.hstack([sparse.diags_array(signs) @ X.astype(signs.dtype), signs[:, None]], format="csr")
