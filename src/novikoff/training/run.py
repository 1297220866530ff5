"""One set of rows fed to the compiled loop, in slices short enough for Ctrl-C and a progress bar."""

from collections.abc import Callable

import numpy as np

from novikoff.data import Matrix, Samples, cells, checked_radius, refuse_not_finite, rows_of
from novikoff.loops.passes import run_passes
from novikoff.loops.rows import Rows
from novikoff.loops.runner import allowance, call
from novikoff.loops.state import (
    CONVERGED,
    CURSOR,
    IN_ORDER,
    MOST_RECORDS,
    NOT_FINITE,
    NOTHING,
    RANDOM_MISTAKE,
    UPDATE,
    Task,
)
from novikoff.model import Model
from novikoff.training.pocket import Pocket
from novikoff.training.screening import Screen

ENDLESS = 2**62
Progress = Callable[[Model], None]

_ROW_COST = 10  # a visit's fixed cost, in cells
_SLICE_WORK = 10**8
_FREE_COUNT_WORK = 250_000  # counting training errors takes a pass, so it is free on small data only
_LOG_ROOM = 2**12
_NO_LOG, _NO_CONE = np.zeros(0, UPDATE), np.zeros((0, 0))


class Run:
    """`X` has been through the model's `scaling.apply`. `order` scripts the visits of a single pass."""

    def __init__(
        self,
        model: Model,
        X: Matrix,
        samples: Samples,
        order: np.ndarray | None = None,
        progress: Progress | None = None,
        check_first: bool = True,
    ) -> None:
        self.model, self.X, self.progress = model, X, progress
        settings, scaling, self.rule = model.settings, model.scaling, model.rule
        self.tally, self.rows = model.state.tally[0], rows_of(X)
        self._cursors = np.zeros(1, CURSOR)
        self.cursor = cursor = self._cursors[0]
        self._row_work = (cells(X) / X.shape[0] + _ROW_COST) * len(model.state.live.bias)
        self.pass_work = self._row_work * len(samples.active)
        if check_first or (not isinstance(X, np.ndarray) and X.shape[0] == 1):
            cursor["radius"] = checked_radius(X, settings.n_jobs)
        else:  # the first pass visits every row, and finds their radius and any NaN as it goes
            cursor["measuring"] = True
        watched = settings.trace or settings.verbose
        cursor["count_until"] = ENDLESS if watched else _FREE_COUNT_WORK // max(self.pass_work, 1)

        gain, pull, centre = NOTHING, NOTHING, 0.0
        if settings.standardize and not self.rule.dual:
            gain, pull, centre = scaling.gain, scaling.pull(X, settings.n_jobs), scaling.centre
        self.task = Task(samples.labels, samples.importance, samples.active, gain, pull, centre)
        if order is not None:
            self.rule, self.visits = self.rule._replace(ordering=IN_ORDER), order
        elif self.rule.ordering == IN_ORDER:
            self.visits = samples.active
        else:
            self.visits = np.zeros(len(samples.active) * (1 + (self.rule.ordering == RANDOM_MISTAKE)), np.int32)

        self._logs: list[np.ndarray] = []
        self._keeps_log = settings.trace or model.ballot is not None
        self._pocket = None if model.pocket is None else Pocket(model, samples)
        self._log = np.empty(_LOG_ROOM, UPDATE) if self._keeps_log or self._pocket else _NO_LOG
        self._screen = Screen(self) if order is None and Screen.applies(self) else None

    def advance(self, stop_pass: int, stop_update: int = ENDLESS) -> bool:
        """Train until a clean pass, which returns True, or until the model's counts reach these."""
        tally, cursor, outcome = self.tally, self.cursor, None
        while outcome != CONVERGED and tally["passes"] < stop_pass and tally["updates"] < stop_update:
            cursor["stop_pass"] = min(stop_pass, make_room(self.model))
            cursor["stop_update"] = min(stop_update, tally["updates"] + _LOG_ROOM) if len(self._log) else stop_update
            outcome = self._screen.step() if self._screen else self.step(self.rows, self.task, self.visits)
            if self.progress:
                self.progress(self.model)
        if cursor["pass_updates"]:  # the limit on updates cut this pass short; it still counts
            if self._screen:
                self._screen.leave()
            cursor["end"], cursor["stop_pass"] = cursor["position"], tally["passes"] + 1
            make_room(self.model)
            self.step(self.rows, self.task, self.visits)
        if self._pocket:
            self._pocket.conclude(outcome == CONVERGED)
        self.model.changed()
        return outcome == CONVERGED

    def step(
        self, rows: Rows, task: Task, visits: np.ndarray, cone: np.ndarray = _NO_CONE, names: np.ndarray | None = None
    ) -> int:
        """One call of the loop. `names` gives the true row numbers when `rows` is a selection."""
        cursor = self.cursor
        work: float = _SLICE_WORK
        if allowance() > 2 * self.pass_work:  # a small job may yet end uncompiled
            work = self.pass_work
        cursor["quota"] = work // self._row_work + 1
        state, history = self.model.state, self.model.passes
        outcome = call(run_passes, work, rows, task, self.rule, state, visits, self._cursors, history, self._log, cone)
        if outcome == NOT_FINITE:
            refuse_not_finite(self.X)
        if len(self._log) and cursor["logged"]:
            log, cursor["logged"] = self._log[: cursor["logged"]].copy(), 0
            if names is not None:
                log["row"] = names[log["row"]]
            if self._pocket:
                self._pocket.consider(log)
            if self._keeps_log:
                self._logs.append(log)
        return outcome

    def take_log(self) -> np.ndarray:
        log, self._logs = np.concatenate([_NO_LOG, *self._logs]), []
        return log


def make_room(model: Model) -> int:
    """Let the history take at least one more pass, and return how many it can take."""
    size = len(model.passes)
    if model.state.tally[0]["passes"] >= size < MOST_RECORDS:
        model.passes = np.concatenate([model.passes, np.zeros(min(size + 16, MOST_RECORDS - size), model.passes.dtype)])
    return len(model.passes) if len(model.passes) < MOST_RECORDS else ENDLESS
