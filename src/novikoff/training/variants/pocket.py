"""Gallant's pocket: the weights with the fewest training errors so far.

The rule never looks at the pocket, so candidates are rebuilt from the update log and judged many at a time.
Matrix products count the errors that rounding cannot explain, and drop a candidate once it cannot win.
The few that are left get an exact count.
"""

from types import MappingProxyType
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, Records, blocks, cells
from novikoff.base.threads import only_one
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.predictors import Linear
from novikoff.linear.runs.run import Observer
from novikoff.linear.samples import Samples, check_finite, squared_norms
from novikoff.training.changes import Change
from novikoff.training.learner import Learner, Plan, SavedParts
from novikoff.training.trace.running import plane_changes

_MOST_CANDIDATES = 256
_TIE = 1e-12  # weighted counts that differ only by rounding are a tie


class Pocket(Learner):
    name = "pocket"
    defaults = MappingProxyType({"pick": "random"})

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.best = Linear(np.zeros((self.vectors, self.width)), np.zeros(self.vectors))

    def start_from(self, start: Linear) -> None:
        super().start_from(start)
        self.best = start

    def plan(self, rows: int, pass_work: float) -> Plan:
        return Plan(updates=int(np.clip(2e8 / pass_work, 1000, 20_000)))  # each costs a count of the errors

    def observers(self, samples: Samples) -> list[Observer]:
        return [*super().observers(samples), _Judge(self, samples)]

    def linear(self) -> Linear:
        return self.plane_for_users(self.best.weights, self.best.bias)

    def adapt(self, change: Change) -> None:
        super().adapt(change)
        self.best = change.linear(self.best)

    def saved_parts(self) -> dict[str, Any]:
        return super().saved_parts() | {"best": self.best.table}

    def restore(self, saved: SavedParts) -> None:
        super().restore(saved)
        self.best = Linear.of(saved.floats("best", self.vectors, self.width + 1))


class _Judge:
    """Weights are tables here, with the bias in a last column, of just the columns that some row uses."""

    def __init__(self, learner: Pocket, samples: Samples) -> None:
        check_finite(samples.X)
        used = UsedColumns.of(samples.X)
        self._learner = learner
        self._X = used.narrow(samples.X)
        self._labels = samples.labels
        self._columns = np.append(used.columns, used.width)
        self._scaling = learner.scales.scaling.with_each_part(lambda part: part[used.columns])
        self._radius = np.sqrt(squared_norms(self._X).max() + 1)
        self._row_weights = np.zeros(len(samples.labels), np.float32 if samples.weights is None else np.float64)
        self._row_weights[samples.active] = 1 if samples.weights is None else samples.weights[samples.active]

        self._first_pass = learner.passes
        self._live = self._last_table()[:, self._columns]
        self._updates_seen = 0
        self._best: Floats | None = None  # if it beats the learner's
        self._errors = self._count_errors(learner.best.table[:, self._columns])
        self._records = [(0, self._errors)]  # the updates made, and the pocket's errors from then on

    def _last_table(self) -> Floats:
        return self._learner.in_user_units(self._learner.state.live).table

    def _count_errors(self, table: Floats) -> float:
        with only_one():  # the matrix library's threads still have the cores
            predicted = self._learner.plane_for_users(table[:, :-1].copy(), table[:, -1].copy()).classify(self._X)
        return float((self._row_weights * (predicted != self._labels)).sum(dtype=np.float64))

    def see(self, log: Records) -> None:
        size = self._live.size
        for part in blocks(len(log), size, min(2**21, _MOST_CANDIDATES * size)):
            unit_changes = self._scaling.update_by(self._X[log["row"][part]], self._learner.rule.bias_rate)
            candidates = plane_changes(log[part], unit_changes, len(self._live))
            candidates[0] += self._live
            np.cumsum(candidates, axis=0, out=candidates)
            self._live = candidates[-1]
            self._judge(candidates, self._updates_seen + part.start)
        self._updates_seen += len(log)

    def _judge(self, candidates: Floats, updates_before: int) -> None:
        """Only each pass's best is ever seen, so within a pass the most promising are counted first."""
        contenders, least_errors = self._contenders(candidates)
        passes = np.searchsorted(self._pass_ends(), updates_before + contenders, "right")
        for place in np.lexsort((least_errors, passes)):
            candidate = candidates[contenders[place]]
            updates = updates_before + contenders[place] + 1
            wins_ties = updates < self._records[-1][0]
            to_beat = self._errors * (1 + _TIE) + 1e-300 if wins_ties else self._errors * (1 - _TIE)
            if least_errors[place] < to_beat and (errors := self._count_errors(candidate)) < to_beat:
                self._best = candidate.copy()
                self._errors = errors
                self._records.append((updates, errors))

    def _passes(self) -> Records:
        history = self._learner.history
        return history.room[self._first_pass : history.passes]

    def _pass_ends(self) -> Integers:
        return np.cumsum(self._passes()["updates"])

    def _contenders(self, candidates: Floats) -> tuple[Integers, Floats]:
        """The candidates that may beat the pocket, and the least errors that each can have."""
        X = self._X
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
        learner = self._learner
        passes = self._passes()
        updates, errors = np.array(self._records).T
        latest = np.searchsorted(np.maximum.accumulate(updates), self._pass_ends(), "right") - 1
        passes["pocket_errors"] = errors[latest]
        if len(passes) and not passes[-1]["updates"] and not self._count_errors(self._live):
            learner.best = Linear.of(self._last_table())
        elif self._best is not None:
            table = self._last_table()
            table[:, self._columns] = self._best
            learner.best = Linear.of(table)
        self._best = None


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
