"""Screening: late in a run, most rows cannot be mistakes and need no visit.

Take the direction u of the weights (bias included). While they stay within an angle θ of u, a row with
y·(u·x) > sin θ·‖x‖ is on its right side. So only the other rows are visited, in order, and a new u is taken
when the weights leave that cone. The updates are the same to the last bit.

Cones nest: a narrow one is cut from the rows of a wider one, so few cuts need to read all the rows.
"""

import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from novikoff.data import rows_of
from novikoff.loops.cone import doubtful_rows
from novikoff.loops.rows import Dense
from novikoff.loops.runner import split_call
from novikoff.loops.state import CONVERGED, IN_ORDER, LEFT_CONE, NOTHING, PAUSED

if TYPE_CHECKING:
    from novikoff.training.run import Run

_LEAST_ROWS = 2000
_CALM = 0.01  # screening waits for a pass that updates on under this share of the rows
_NARROWEST, _ROUNDING = 1e-5, 2e-6  # angles: the cosine test is good to about √(d·ε)
_NESTING = 3.0  # how much wider each cone is than the one inside it
_CUT_COST = 30_000  # Python's share of a cut, in cells


@dataclass
class Cone:
    axis: np.ndarray
    angle: float
    rows: np.ndarray  # those that may be mistakes within it


class Screen:
    def __init__(self, run: "Run") -> None:
        self.run: Run = weakref.proxy(run)  # a cycle would keep the rows alive
        self.cones: list[Cone] = []  # the widest first
        self.angle = 0.0  # wanted for the narrowest
        self.retry_pass = 1 + int(run.tally["passes"])
        self.visited = 0

    @staticmethod
    def applies(run: "Run") -> bool:
        settings, rule = run.model.settings, run.rule
        return (
            len(run.visits) >= _LEAST_ROWS
            and isinstance(run.rows, Dense)
            and settings.algorithm == "classic"
            and len(run.model.classes) == 2
            and rule.ordering == IN_ORDER
            and not (settings.standardize or settings.penalty or rule.margin)
        )

    def step(self) -> int:
        run, cursor = self.run, self.run.cursor
        if not self.cones and not cursor["end"] and run.tally["passes"] >= self.retry_pass:
            self.retry_pass = int(run.tally["passes"] * 1.25) + 1
            if run.model.history["updates"][-1] < _CALM * len(run.visits):
                self._cut()
        if not self.cones:
            cursor["stop_pass"] = min(cursor["stop_pass"], max(self.retry_pass, run.tally["passes"] + 1))
            return run.step(run.rows, run.task, run.visits)

        before = run.tally["visits"]
        outcome = run.step(*self._selection)
        self.visited += run.tally["visits"] - before
        # Balance the two costs: a cone should last for a few times the work of cutting it.
        lasted = self.visited / self._cut_cost
        if outcome == LEFT_CONE or (outcome != CONVERGED and lasted > 30):
            self.angle *= 1.25 if lasted < 4 else 0.85 if lasted > 12 else 1.0
            self._cut()
            return PAUSED
        return outcome

    def leave(self) -> None:
        self._move_cursor(self.run.visits)
        self.cones = []

    def _move_cursor(self, new_rows: np.ndarray) -> None:
        """Carry a pass that is under way over to another selection of rows."""
        cursor, old_rows = self.run.cursor, self.cones[-1].rows if self.cones else self.run.visits
        if cursor["position"]:
            cursor["position"] = np.searchsorted(new_rows, old_rows[cursor["position"] - 1], "right")
        cursor["end"] = len(new_rows) if cursor["end"] else 0

    def _cut(self) -> None:
        run, live = self.run, self.run.model.state.live
        axis = np.append(live.weights[0], live.bias)
        length, radius = np.sqrt(axis @ axis), np.sqrt(run.cursor["radius"] + 1)
        if not (1e-100 < length < 1e100 and radius < 1e100):
            return self.leave()
        axis /= length
        self.angle = max(self.angle if self.cones else 2 * run.rule.eta * radius / length, _NARROWEST)

        cones = list(self.cones[:-1])
        while cones and 2 * np.arcsin(np.linalg.norm(axis - cones[-1].axis) / 2) + self.angle > cones[-1].angle:
            cones.pop()
        widest = 0.5 / np.sqrt(len(axis))  # about where a cone would keep a third of evenly spread rows
        if not cones and self._share_kept(axis, self.angle) > 0.6:
            return self.leave()
        room = cones[-1].angle - 2 * np.arcsin(np.linalg.norm(axis - cones[-1].axis) / 2) if cones else widest
        levels = int(np.log(max(room / self.angle, 1)) / np.log(_NESTING) - (0.5 if cones else 0))
        for level in range(levels, -1, -1):
            among = cones[-1].rows if cones else run.visits
            angle = self.angle * _NESTING**level
            cones.append(Cone(axis, angle, self._doubtful(among, axis, angle)))
        self._cut_cost = len(among) + _CUT_COST * 10 / (len(axis) + 10)
        self._move_cursor(cones[-1].rows)
        self.cones, self.visited = cones, 0
        self._select(cones[-1])

    def _share_kept(self, axis: np.ndarray, angle: float) -> float:
        sample = self.run.visits[:: len(self.run.visits) // 256].copy()
        return len(self._doubtful(sample, axis, angle)) / len(sample) if angle < 1 else 1.0

    def _doubtful(self, among: np.ndarray, axis: np.ndarray, angle: float) -> np.ndarray:
        run, out = self.run, np.empty_like(among)
        sine = float(np.sin(angle + _ROUNDING * max(1, len(axis) / 1000) ** 0.5))
        arguments = run.rows, run.task.labels, among, np.append(axis, 0)[None], sine, out
        found = split_call(doubtful_rows, len(among), len(among) * len(axis), run.model.settings.n_jobs, *arguments)
        return np.concatenate([out[start : start + count] for start, count in found.items()])

    def _select(self, cone: Cone) -> None:
        run, chosen = self.run, cone.rows
        bounds = np.append(cone.axis, np.cos(cone.angle))[None]
        self._selection: tuple = run.rows, run.task._replace(active=chosen), chosen, bounds
        if 0 < len(chosen) < len(run.visits) // 10:  # few enough to copy side by side, where the cache holds them
            importance = run.task.importance[chosen] if len(run.task.importance) else NOTHING
            visits = np.arange(len(chosen), dtype=np.int32)
            task = run.task._replace(labels=run.task.labels[chosen], importance=importance, active=visits)
            self._selection = rows_of(run.X.take(chosen, axis=0)), task, visits, bounds, chosen
