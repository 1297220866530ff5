"""Screening: late in a run, most rows cannot be mistakes and need no visit.

Take the direction u of the weights (bias included). While they stay within an angle θ of u, a row with
y·(u·x) > sin θ·‖x‖ is on its right side. So only the other rows are visited, in order, and a new u is taken
when the weights leave that cone. The updates are the same to the last bit.

Cones nest: a narrow one is cut from the rows of a wider one, so few cuts need to read all the rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix, Records
from novikoff.compiler.running import Loop
from novikoff.loops.cone import doubtful_rows
from novikoff.loops.rows import Dense, Rows, rows_of
from novikoff.loops.state import Halt, Rule, Task, TrainingState, Walk
from novikoff.runs.history import History

_DOUBTFUL_ROWS = Loop(doubtful_rows)
LEAST_ROWS = 2000
_CALM = 0.01  # screening waits for a pass that updates on under this share of the rows
_NARROWEST_ANGLE = 1e-5
_ANGLE_ROUNDING = 2e-6  # the cosine test is good to about √(d·ε)
_NESTING = 3.0  # how much wider each cone is than the one inside it
_CUT_COST = 30_000  # Python's share of a cut, in cells


class Cone(NamedTuple):
    axis: Floats
    angle: float
    rows: Integers  # those that may be mistakes within it

    def room_around(self, axis: Floats) -> float:
        """The half-angle of the widest cone about another axis that lies inside this cone."""
        return self.angle - 2 * np.arcsin(np.linalg.norm(axis - self.axis) / 2)


class Selection(NamedTuple):
    rows: Rows
    task: Task
    row_numbers: Integers | None  # if the rows are a copy


class Screen:
    def __init__(self, X: Matrix, task: Task, rule: Rule, state: TrainingState, walk: Walk) -> None:
        self._X = X
        self._rows = rows_of(X)
        self._task = task
        self._eta = rule.eta
        self._live = state.live
        self._counters = state.counters[0]
        self._cursor = walk.cursor[0]
        self._bounds = walk.cone
        self._cones: list[Cone] = []  # the widest first
        self._angle = 0.0  # wanted for the narrowest
        self._next_try: int | None = None  # a pass
        self._visited = 0  # since the last cut
        self._cut_cost = 1.0

    @staticmethod
    def applies(rows: Rows, task: Task, rule: Rule, state: TrainingState) -> bool:
        if len(task.active) < LEAST_ROWS or not isinstance(rows, Dense) or not rule.two_classes or rule.margin:
            return False
        return not (rule.dual or rule.is_penalised or rule.grid or len(task.gain) or state.has_average)

    def run_slice(self, history: History, walk: Walk, call_loop: Callable[[Rows, Task, Walk], Records]) -> Records:
        """Call the loop on the rows that may be mistakes. The log and the clock are as if none had been left out."""
        cursor = self._cursor
        if self._next_try is None:
            self._next_try = history.passes + 1
        if not self._cones and not cursor["end"] and history.passes >= self._next_try:
            self._next_try = int(history.passes * 1.25) + 1
            if history.last["updates"] < _CALM * len(self._task.active):
                self._cut()
        if not self._cones:
            cursor["stop_pass"] = min(cursor["stop_pass"], max(self._next_try, history.passes + 1))
            return call_loop(self._rows, self._task, walk)

        all_rows = self._task.active
        clock = self._counters["visits"]
        pass_start = clock - self._position_in(all_rows)
        first_position = cursor["position"]
        first_pass = history.passes
        rows, task, row_numbers = self._selection
        log = call_loop(rows, task, walk._replace(order=task.active))
        if len(log):
            if row_numbers is not None:
                log["row"] = row_numbers[log["row"]]
            passes = (log["visit"] - clock + first_position) // len(task.active)
            log["visit"] = pass_start + passes * len(all_rows) + all_rows.searchsorted(log["row"])
        self._visited += self._counters["visits"] - clock
        self._counters["visits"] = (
            pass_start + (history.passes - first_pass) * len(all_rows) + self._position_in(all_rows)
        )
        self._renew_cone()
        return log

    def _renew_cone(self) -> None:
        """Cut a new cone if one is due, with an angle at which it should last a few times the work of cutting it."""
        lasted = self._visited / self._cut_cost
        halt = self._cursor["halt"]
        if halt == Halt.LEFT_CONE or (halt != Halt.CLEAN_PASS and lasted > 30):
            if lasted < 4:
                self._angle *= 1.25
            elif lasted > 12:
                self._angle *= 0.85
            self._cut()

    def _position_in(self, rows: Integers) -> int:
        """Where the pass under way stands in another selection of rows."""
        position = self._cursor["position"]
        if not position:
            return 0
        current = self._cones[-1].rows if self._cones else self._task.active
        return int(np.searchsorted(rows, current[position - 1], "right"))

    def _move_to(self, cones: list[Cone]) -> None:
        cursor = self._cursor
        rows = cones[-1].rows if cones else self._task.active
        cursor["position"] = self._position_in(rows)
        cursor["end"] = len(rows) if cursor["end"] else 0
        cursor["in_cone"] = bool(cones)
        self._cones = cones

    def leave(self) -> None:
        if self._cones:
            self._move_to([])
        self._next_try = None

    def _cut(self) -> None:
        axis = np.append(self._live.weights[0], self._live.bias)
        length = np.sqrt(axis @ axis)
        radius = np.sqrt(self._cursor["longest_row"] + 1)
        if not (1e-100 < length < 1e100 and radius < 1e100):
            self._move_to([])
            return
        axis /= length
        if not self._cones:
            self._angle = 2 * self._eta * radius / length
        self._angle = max(self._angle, _NARROWEST_ANGLE)

        cones = self._cones[:-1]
        while cones and cones[-1].room_around(axis) < self._angle:
            cones.pop()
        if not cones and self._share_kept(axis) > 0.6:
            self._move_to([])
            return
        for level in range(self._levels(axis, cones), -1, -1):
            among = cones[-1].rows if cones else self._task.active
            angle = self._angle * _NESTING**level
            cones.append(Cone(axis, angle, self._doubtful(among, axis, angle)))
        self._cut_cost = len(among) + _CUT_COST * 10 / (len(axis) + 10)
        self._visited = 0
        self._move_to(cones)
        self._select(cones[-1])

    def _levels(self, axis: Floats, cones: list[Cone]) -> int:
        """How many cones fit between those that are kept and the narrowest."""
        if not cones:
            widest = 0.5 / np.sqrt(len(axis))  # about where a cone would keep a third of evenly spread rows
            return int(np.log(max(widest / self._angle, 1)) / np.log(_NESTING))
        return int(np.log(cones[-1].room_around(axis) / self._angle) / np.log(_NESTING) - 0.5)

    def _share_kept(self, axis: Floats) -> float:
        if self._angle >= 1:
            return 1.0
        sample = self._task.active[:: len(self._task.active) // 256].copy()
        return len(self._doubtful(sample, axis, self._angle)) / len(sample)

    def _doubtful(self, among: Integers, axis: Floats, angle: float) -> Integers:
        if not len(among):
            return among
        out = np.empty_like(among)
        sine = float(np.sin(angle + _ANGLE_ROUNDING * max(1, len(axis) / 1000) ** 0.5))
        arguments = self._rows, self._task.labels, among, np.append(axis, 0)[None], sine, out
        found = _DOUBTFUL_ROWS.over_rows(len(among), len(among) * len(axis), lambda: arguments)
        return np.concatenate([out[start : start + count] for start, count in found.items()])

    def _select(self, cone: Cone) -> None:
        self._bounds[0] = np.append(cone.axis, np.cos(cone.angle))
        task = self._task
        chosen = cone.rows
        if not 0 < len(chosen) < len(task.active) // 10:
            self._selection = Selection(self._rows, task._replace(active=chosen), None)
            return
        # Few enough to copy side by side, where the cache holds them.
        row_weights = task.row_weights[chosen] if len(task.row_weights) else task.row_weights
        task = Task(task.labels[chosen], np.arange(len(chosen), dtype=np.int32), row_weights)
        self._selection = Selection(rows_of(np.take(self._X, chosen, axis=0)), task, chosen)
