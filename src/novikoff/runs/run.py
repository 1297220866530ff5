"""One set of rows fed to the rule, in slices short enough for Ctrl-C and a progress bar."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from novikoff.base.arrays import Integers, Records, cells
from novikoff.compiler.running import Loop
from novikoff.linear.matrices import check_finite, refuse_not_finite, squared_norms
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import UNSCALED, Scaling
from novikoff.loops.passes import run_passes
from novikoff.loops.rows import Curved, Rows, laid_out_for, rows_of
from novikoff.loops.state import (
    COUNTERS,
    CURSOR,
    NO_SHUFFLE,
    NO_WEIGHTS,
    NOT_CENTRED,
    UPDATE,
    Halt,
    Rule,
    Shuffle,
    Task,
    TrainingState,
    Walk,
)
from novikoff.loops.weights import NOTHING, Plane
from novikoff.runs.history import ENDLESS, History
from novikoff.runs.orders import room_for_order
from novikoff.runs.screening import LEAST_ROWS, Screen

Tick = Callable[[], None]

TEXTBOOK_WORK = 5 * 10**9  # that the default run gives the rule on separable rows: about a second
SIDE_WORK = TEXTBOOK_WORK // 5  # that it gives a proof, or a rule that may never converge

_RUN_PASSES = Loop(run_passes)
_ROW_COST = 10  # a visit's fixed cost, in cells
_SLICE_WORK = 10**8
_FIRST_SLICE_VISITS = 2**12  # slices then grow, so that a run that ends soon never looks worth compiling
_FREE_COUNT_WORK = 250_000  # counting training errors takes a pass, so it is free on small data only
_LOG_ROOM = 2**12
_CLEAN_PASS = Halt.CLEAN_PASS.value
_NOT_FINITE = Halt.NOT_FINITE.value
_NO_LOG = np.zeros(0, UPDATE)


class Passes(Protocol):
    """Makes passes over some rows, wherever they are."""

    def advance(self, stop_pass: int, stop_update: int = ENDLESS, progress: Tick | None = None) -> None:
        """Train until a clean pass, or until the counts reach these. A pass that is cut short still counts."""


class Observer(Protocol):
    """Follows a run's updates."""

    def see(self, log: Records) -> None:
        """Take the next `loops.state.UPDATE` records. The run may yet fail, so leave the model as it is."""

    def pause(self) -> None:
        """The run has stopped for now: bring the model up to date."""


def pass_work(rows: int, cells_each: float, vectors: int) -> float:
    """The work of a pass, in cells visited and never in seconds, so that no result depends on the machine."""
    return rows * (cells_each + _ROW_COST) * vectors


def zero_plane(vectors: int, width: int, by_feature: bool = False) -> Plane:
    room = np.zeros(vectors * width + 8)
    skip = -room.ctypes.data % 64 // 8  # vector loads are faster from a cache line's edge
    weights = room[skip : skip + vectors * width].reshape((vectors, width), order="F" if by_feature else "C")
    return Plane(weights, np.zeros(vectors), np.zeros(vectors))


def zero_counters() -> Records:
    counters = np.zeros(1, COUNTERS)
    counters["scale"] = 1.0
    return counters


class Run:
    """A run of the rule on rows that have been through `scaling.apply`. `order` may script its visits.

    It trains `self.state`, which is the given one unless the weights had to be laid out anew.
    """

    def __init__(
        self,
        samples: Samples,
        rule: Rule,
        state: TrainingState,
        history: History,
        scaling: Scaling = UNSCALED,
        shuffle: Shuffle | None = None,
        order: Integers | None = None,
        observers: Sequence[Observer] = (),
        counts_errors: bool | None = False,
        steps_on_all: bool = False,
        curved: Curved | None = None,
    ) -> None:
        """With `counts_errors=None`, training errors are counted for as long as that costs next to nothing.

        `curved` stands in for the samples' rows, and has been checked.
        """
        X = self.X = samples.X
        self.rule = rule
        self.rows = curved or rows_of(X)
        self.state = state if rule.two_classes else _laid_out(state, self.rows)
        self.history = history
        self.task = Task(
            _own(samples.labels),
            _own(samples.active),
            NOTHING if samples.weights is None else _own(samples.weights),
            NOTHING if scaling.gain is None else _own(scaling.gain),
            scaling.centring(X) or NOT_CENTRED,
        )
        self._observers = observers
        self._counters = state.counters[0]
        vectors = len(state.live.bias)
        count = X.shape[0]
        self._row_work = pass_work(1, cells(X) / count, vectors)

        cursors = np.zeros(1, CURSOR)
        self.cursor = cursors[0]
        if counts_errors is None:
            counted_passes = int(_FREE_COUNT_WORK // (self._row_work * max(len(samples.active), 1)))
        else:
            counted_passes = ENDLESS * counts_errors
        self.cursor["count_errors_until"] = counted_passes

        goes_in_order = order is None and shuffle is None and not steps_on_all
        is_screened = goes_in_order and count >= LEAST_ROWS and Screen.applies(self.rows, self.task, rule, state)
        if order is not None:
            shuffle = None
        elif shuffle is None:
            order = self.task.active
        else:
            order = room_for_order(samples.active, shuffle)
        self.walk = Walk(
            order,
            cursors,
            history.room,
            NO_SHUFFLE if shuffle is None else shuffle.seed,
            np.empty(min(_LOG_ROOM, 64 * len(order) + 1), UPDATE) if observers else _NO_LOG,
            np.zeros((1, X.shape[1] + 2)) if is_screened else NO_WEIGHTS,
            np.empty(vectors),
            steps_on_all,
            Plane(*map(np.copy, self.state.live)) if steps_on_all else self.state.live,
        )
        self._screen = Screen(X, self.task, rule, self.state, self.walk) if is_screened else None

        # If the first pass is sure to visit every row, it finds the longest and any NaN as it goes.
        is_scripted = shuffle is None and order is not self.task.active
        self._has_checked = is_scripted or not count == len(order) == len(samples.active)
        if curved is not None:
            self._has_checked = True
        elif self._has_checked:
            self._check_rows()
        else:
            self.cursor["measuring_rows"] = True

        self._slice_visits = _FIRST_SLICE_VISITS

    def _check_rows(self) -> None:
        self._has_checked = True
        if not isinstance(self.X, np.ndarray):
            check_finite(self.X)
            return
        longest = squared_norms(self.X).max()
        if not longest < np.inf:
            refuse_not_finite(self.X)
        self.cursor["longest_row"] = longest
        self.cursor["measuring_rows"] = False

    def advance(self, stop_pass: int, stop_update: int = ENDLESS, progress: Tick | None = None) -> None:
        cursor = self.cursor
        history = self.history
        if stop_update != ENDLESS and not self._has_checked:
            self._check_rows()
        while history.passes < stop_pass and (stop_update == ENDLESS or self._counters["updates"] < stop_update):
            self._run_slice(stop_pass, stop_update)
            if progress is not None:
                progress()
            if cursor["halt"] == _CLEAN_PASS:
                break
        if self._screen is not None:
            self._screen.leave()
        if stop_update != ENDLESS and cursor["pass_updates"]:  # the limit on updates has cut this pass short
            cursor["end"] = cursor["position"]
            self._run_slice(history.passes + 1, stop_update)
        for observer in self._observers:
            observer.pause()

    def _run_slice(self, stop_pass: int, stop_update: int) -> None:
        cursor = self.cursor
        history = self.history
        walk = self.walk
        cursor["passes"] = history.passes
        cursor["stop_pass"] = min(stop_pass, history.make_room())
        if walk.history is not history.room:
            walk = self.walk = walk._replace(history=history.room)
        if len(walk.log):
            stop_update = min(stop_update, self._counters["updates"] + len(walk.log))
        cursor["stop_update"] = stop_update

        if self._screen is None:
            log = self._call_loop(self.rows, self.task, walk)
        else:
            log = self._screen.run_slice(history, walk, self._call_loop)
        if len(log):
            for observer in self._observers:
                observer.see(log)

    def _call_loop(self, rows: Rows, task: Task, walk: Walk) -> Records:
        """Run the loop for one slice of visits. Returns the log of its updates, if one is kept."""
        cursor = self.cursor
        visits = min(self._slice_visits, int(_SLICE_WORK / self._row_work) + 1)
        if walk.steps_on_all and len(walk.log):  # one update may log every visit
            visits = min(visits, len(walk.log))
        cursor["visits_left"] = visits
        passes_left = int(cursor["stop_pass"]) - self.history.passes
        work = min(visits, len(walk.order) * passes_left) * self._row_work
        _RUN_PASSES(work, rows, task, self.rule, self.state, walk)
        if cursor["visits_left"] <= 0:
            self._slice_visits = 8 * visits
        if cursor["halt"] == _NOT_FINITE:
            refuse_not_finite(self.X)
        self.history.passes = int(cursor["passes"])
        if not len(walk.log):
            return _NO_LOG
        log = walk.log[: cursor["logged"]].copy()
        cursor["logged"] = 0
        return log


def _own(array: np.ndarray) -> np.ndarray:
    """The array, or a copy if it is read-only or unaligned, as on a cluster. That spares compiling the loop anew."""
    return array if array.flags.behaved else array.copy()


def _laid_out(state: TrainingState, rows: Rows) -> TrainingState:
    def plane(given: Plane) -> Plane:
        return Plane(laid_out_for(rows, given.weights), given.bias, given.step_sum)

    return TrainingState(
        plane(state.live), plane(state.timed_changes), laid_out_for(rows, state.l1_taken), state.counters
    )
