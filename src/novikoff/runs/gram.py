"""The dual form's runs. The same loop goes over rows of the Gram matrix, with α·y for weights.

Each Gram row ends with the scores that it gets from rows outside the matrix, under constant weights of 1.
Small data is one matrix. Larger data goes a block of visits at a time, so no n × n matrix is needed.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Records, blocks
from novikoff.base.errors import InputError
from novikoff.linear.kernels import Kernel
from novikoff.linear.samples import Samples
from novikoff.loops.state import Rule, Shuffle, TrainingState
from novikoff.model.scorers.linear import Linear
from novikoff.runs.history import ENDLESS, History
from novikoff.runs.orders import shuffled
from novikoff.runs.run import Observer, Run, Tick

_ONE_MATRIX_ROWS = 2048
_BLOCK_ROWS = 256
_MOST_PENDING = 512


class GramJob(NamedTuple):
    samples: Samples  # through the kernel's `scaling.apply`
    kernel: Kernel
    rule: Rule
    shuffle: Shuffle | None
    order: Integers | None
    history: History


def with_weights(state: TrainingState, make: Callable[..., Floats], *others: TrainingState) -> TrainingState:
    """A state whose weights are `make` of its own and the other states' weights. Biases and counters are shared."""
    planes = {}
    for name in ("live", "timed_changes"):
        plane = getattr(state, name)
        if len(plane.bias):
            weights = make(plane.weights, *(getattr(other, name).weights for other in others))
            planes[name] = plane._replace(weights=np.ascontiguousarray(weights))
    return state._replace(**planes)


def open_run(
    job: GramJob, state: TrainingState, outside: Floats, observers: Sequence[Observer], counts_errors: bool | None
) -> "OneMatrix | InBlocks":
    """Start a dual run: on one Gram matrix if that fits the cache, and otherwise in blocks.

    The state has one weight for each row. `outside` holds what earlier batches add to the rows' scores.
    """
    count = len(outside)
    if count <= _ONE_MATRIX_ROWS and 2 * 8 * count**2 <= job.kernel.cache_size * 2**20:
        return OneMatrix(job, np.arange(count), state, outside, observers, counts_errors)
    return InBlocks(job, state, outside, observers)


class OneMatrix:
    def __init__(
        self,
        job: GramJob,
        row_numbers: Integers,
        state: TrainingState,
        outside: Floats,
        observers: Sequence[Observer],
        counts_errors: bool | None,
    ) -> None:
        matrix = np.ascontiguousarray(np.hstack([job.kernel.gram(job.samples.X, row_numbers), outside]))
        if not np.isfinite(matrix).all():
            raise InputError("The kernel's values overflow the range of floating-point numbers. Rescale the data.")
        self._count, vectors = outside.shape
        padded = with_weights(state, lambda weights: np.pad(weights, ((0, 0), (0, vectors))))
        padded.live.weights[:, self._count :] = np.eye(vectors)
        self._run = Run(
            job.samples.with_rows(matrix),
            job.rule,
            padded,
            job.history,
            shuffle=job.shuffle,
            order=job.order,
            observers=observers,
            counts_errors=counts_errors,
        )
        self.advance = self._run.advance

    @property
    def state(self) -> TrainingState:
        return with_weights(self._run.state, lambda weights: weights[:, : self._count])


class InBlocks:
    def __init__(self, job: GramJob, state: TrainingState, outside: Floats, observers: Sequence[Observer]) -> None:
        self.state = state
        self._job = job
        self._observers = observers
        self._counters = state.counters[0]
        X = job.samples.X
        support = np.flatnonzero(state.live.weights.any(axis=0))
        self._scores = outside + job.kernel.weighted_sum(X, X[support], support, state.live.weights[:, support])
        # Changes to α·y that not all scores hold yet, and how many of them each row's score does hold.
        self._pending_rows = np.zeros(0, np.int32)
        self._pending = np.zeros((outside.shape[1], 0))
        self._held = np.zeros(len(outside), np.int64)

    def advance(self, stop_pass: int, stop_update: int = ENDLESS, progress: Tick | None = None) -> None:
        history = self._job.history
        while history.passes < stop_pass and self._counters["updates"] < stop_update:
            self._make_pass(stop_update, progress)
            if not history.last["updates"]:
                break
        for observer in self._observers:
            observer.pause()

    def _make_pass(self, stop_update: int, progress: Tick | None) -> None:
        updates_before = int(self._counters["updates"])
        order, past_the_picks = self._order()
        size = max(1, min(_BLOCK_ROWS, int(self._job.kernel.tile_cells**0.5)))
        loss = 0.0
        for rows, limit in ((order, stop_update), (past_the_picks, updates_before + 1)):
            for block in blocks(len(rows), 1, size):
                if self._counters["updates"] < limit:
                    loss += self._visit_block(rows[block], limit)
                    if progress is not None:
                        progress()
        self._settle()
        self._job.history.add(self._counters["updates"] - updates_before, loss, self._errors())

    def _order(self) -> tuple[Integers, Integers]:
        """The rows to visit; then, for random picks, those that only prove the pass clean."""
        job = self._job
        active = job.samples.active
        if job.order is not None or job.shuffle is None:
            return active if job.order is None else job.order, active[:0]
        order = shuffled(active, job.shuffle, int(self._counters["shuffles"]))
        self._counters["shuffles"] += 1
        return order[: len(active)], order[len(active) :]

    def _errors(self) -> float:
        samples = self._job.samples
        live = self.state.live
        predicted = Linear(live.weights, live.bias, self._job.rule.class_at_zero).winners(self._scores + live.bias)
        wrong = samples.active[(predicted != samples.labels)[samples.active]]
        return len(wrong) if samples.weights is None else samples.weights[wrong].sum()

    def _visit_block(self, rows: Integers, stop_update: int) -> float:
        """Train on these rows as on a small data set whose α starts at zero, and return their loss."""
        self._refresh(np.unique(rows))
        job = self._job._replace(samples=self._job.samples.take(rows), shuffle=None, order=None, history=History())
        start = with_weights(self.state, lambda weights: np.zeros((len(weights), len(rows))))
        observers = [_Renumbered(observer, rows) for observer in self._observers]
        block = OneMatrix(job, rows, start, self._scores[rows], observers, counts_errors=False)
        block.advance(1, stop_update)

        changes = block.state
        np.add.at(self.state.live.weights.T, rows, changes.live.weights.T)
        if self.state.has_average:
            np.add.at(self.state.timed_changes.weights.T, rows, changes.timed_changes.weights.T)
        changed = np.flatnonzero(changes.live.weights.any(axis=0))
        self._pending_rows = np.append(self._pending_rows, rows[changed])
        self._pending = np.hstack([self._pending, changes.live.weights[:, changed]])
        if len(self._pending_rows) > _MOST_PENDING:
            self._settle()
        return float(job.history.last["loss"])

    def _refresh(self, rows: Integers) -> None:
        """Bring these rows' scores up to date. Each row meets each update's kernel value just once."""
        X = self._job.samples.X
        pending = X[self._pending_rows]
        rows = rows[self._held[rows] < len(self._pending_rows)]
        for held in np.unique(self._held[rows]):
            group = rows[self._held[rows] == held]
            news = pending[held:], self._pending_rows[held:], self._pending[:, held:]
            for block in blocks(len(group), 1, 4 * _BLOCK_ROWS):
                self._scores[group[block]] += self._job.kernel.weighted_sum(X[group[block]], *news)
        self._held[rows] = len(self._pending_rows)

    def _settle(self) -> None:
        self._refresh(np.arange(len(self._scores)))
        self._pending_rows = self._pending_rows[:0]
        self._pending = self._pending[:, :0]
        self._held[:] = 0


class _Renumbered(NamedTuple):
    """Passes a block's updates on under their rows' own numbers."""

    observer: Observer
    rows: Integers

    def see(self, log: Records) -> None:
        log = log.copy()
        log["row"] = self.rows[log["row"]]
        self.observer.see(log)

    def pause(self) -> None:
        """Do nothing, as the end of a block is not the end of the run."""
