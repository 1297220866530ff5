"""The dual form. The same loop runs on rows of the Gram matrix, with α·y for weights.

Each Gram row ends with the scores that it gets from rows outside the matrix, under constant weights of 1.
Small data is one matrix. Larger data goes a block of visits at a time, so no n × n matrix is needed.
"""

from dataclasses import replace

import numpy as np

from novikoff.data import Matrix, Samples, blocks, check_finite, fingerprint, stack
from novikoff.errors import InputError
from novikoff.loops.passes import draw_order
from novikoff.loops.runner import call
from novikoff.loops.state import IN_ORDER, NOTHING, RANDOM_MISTAKE, UPDATE
from novikoff.model import Model, Support
from novikoff.predictors import winners
from novikoff.training.run import ENDLESS, Progress, Run, make_room

_ONE_MATRIX_ROWS = 2048
_BLOCK_ROWS = 256
_MOST_PENDING = 512


class DualRun:
    def __init__(
        self, model: Model, X: Matrix, samples: Samples, order: np.ndarray | None, progress: Progress | None
    ) -> None:
        assert model.support is not None
        check_finite(X)
        self.model, self.X, self.samples, self.order, self.progress = model, X, samples, order, progress
        self.kernel, self.tally, count = model.kernel, model.state.tally[0], X.shape[0]
        support, live, lag = model.support, model.state.live, model.state.lag
        self.batch = fingerprint(samples)
        self.offset = support.seen - count * (self.batch == support.last_batch)
        if self.kernel.function == "precomputed" and (self.offset or X.shape[1] != count):
            raise InputError("A precomputed kernel must be one square matrix over all the training rows.")

        # Rows of earlier batches keep their α. A batch that is fed again takes its own up where it left off.
        earlier = support.index < self.offset
        self.earlier = Support(support.rows[earlier], support.index[earlier], support.labels[earlier], 0, "")
        self.earlier_sums = live.weights[:, earlier], lag.weights[:, earlier]
        self.signed, self.lagged = (np.zeros((len(plane.bias), count)) for plane in (live, lag))
        for target, plane in ((self.signed, live), (self.lagged, lag)):
            target[:, support.index[~earlier] - self.offset] = plane.weights[:, ~earlier]

        self.pass_work = float(count) ** 2 * len(live.bias)
        self._logs = [np.zeros(0, UPDATE)]
        self._whole: Run | None = None
        if count <= _ONE_MATRIX_ROWS and 2 * 8 * count**2 <= self.kernel.cache_size * 2**20:
            outside = self.kernel.weighted_sum(X, self.earlier.rows, self.earlier.index, self.earlier_sums[0])
            self._whole = self._run_on(np.arange(count), outside, samples, order, self.signed, self.lagged)
        else:
            self.scores = self.kernel.weighted_sum(X, support.rows, support.index, live.weights)
            # Changes to α·y that not all scores hold yet, and how many of them each row's score does hold.
            self._pending_rows, self._pending = np.zeros(0, np.int32), np.zeros((len(live.bias), 0))
            self._held = np.zeros(count, np.int64)

    def _run_on(
        self,
        rows: np.ndarray,
        outside: np.ndarray,
        samples: Samples,
        order: np.ndarray | None,
        signed: np.ndarray,
        lagged: np.ndarray,
    ) -> Run:
        state, ones = self.model.state, np.eye(len(signed))
        inner = state._replace(
            live=state.live._replace(weights=np.hstack([signed, ones]).copy()),
            lag=state.lag._replace(weights=np.hstack([lagged, 0 * ones[: len(lagged)]]).copy()),
        )
        gram = np.ascontiguousarray(np.hstack([self.kernel.gram(self.X[rows], rows), outside]))
        if not np.isfinite(gram).all():
            raise InputError("The kernel's values overflow the range of floating-point numbers. Rescale the data.")
        return Run(replace(self.model, state=inner), gram, samples, order, self.progress)

    def advance(self, stop_pass: int, stop_update: int = ENDLESS) -> bool:
        converged = False
        if self._whole is not None:
            converged, inner = self._whole.advance(stop_pass, stop_update), self._whole.model
            count = self.X.shape[0]
            self.signed, self.lagged = inner.state.live.weights[:, :count], inner.state.lag.weights[:, :count]
            self.model.passes = inner.passes
            self._logs.append(self._whole.take_log())
        else:
            while not converged and self.tally["passes"] < stop_pass and self.tally["updates"] < stop_update:
                converged = self._pass_in_blocks(stop_update)
        self._publish()
        return converged

    def _pass_in_blocks(self, stop_update: int) -> bool:
        model, tally, active = self.model, self.tally, self.samples.active
        visits, drawn = active if self.order is None else self.order, ENDLESS
        if self.order is None and model.rule.ordering != IN_ORDER:
            drawn = len(active)
            visits = np.zeros(drawn * (1 + (model.rule.ordering == RANDOM_MISTAKE)), np.int32)
            call(draw_order, len(visits), active, visits, model.seed, int(tally["draws"]))
            tally["draws"] += 1
        make_room(model)
        number, before, loss = int(tally["passes"]), int(tally["updates"]), 0.0
        size = max(1, min(_BLOCK_ROWS, int(self.kernel.tile_cells**0.5)))
        for part, limit in ((visits[:drawn], stop_update), (visits[drawn:], before + 1)):
            for start in range(0, len(part), size):
                if tally["updates"] < limit:
                    self._visit_block(part[start : start + size], limit)
                    tally["passes"] = number
                    loss += model.passes[model.latest]["loss"]
        self._settle()
        predicted = winners(self.scores[active] + model.state.live.bias, model.rule.forgiven)
        weights = self.samples.importance[active] if len(self.samples.importance) else 1.0
        errors = np.sum((predicted != self.samples.labels[active]) * weights)
        model.passes[model.latest] = tally["updates"] - before, loss, errors, np.nan
        tally["passes"] += 1
        return tally["updates"] == before

    def _visit_block(self, rows: np.ndarray, stop_update: int) -> None:
        samples, positions = self.samples, np.arange(len(rows), dtype=np.int32)
        importance = samples.importance[rows] if len(samples.importance) else NOTHING
        self._refresh(np.unique(rows))
        outside = self.scores[rows]
        zeros = (np.zeros((len(sums), len(rows))) for sums in (self.signed, self.lagged))
        run = self._run_on(rows, outside, Samples(None, samples.labels[rows], importance, positions), positions, *zeros)
        run.advance(self.tally["passes"] + 1, stop_update)
        live, lag = run.model.state[:2]
        for sums, plane in ((self.signed, live), (self.lagged, lag)):
            np.add.at(sums.T, rows, plane.weights[:, : len(rows)].T)
        self._logs.append(run.take_log())
        self._logs[-1]["row"] = rows[self._logs[-1]["row"]]
        changed = np.flatnonzero(live.weights[:, : len(rows)].any(axis=0))
        self._pending_rows = np.append(self._pending_rows, rows[changed])
        self._pending = np.hstack([self._pending, live.weights[:, changed]])
        if len(self._pending_rows) > _MOST_PENDING:
            self._settle()

    def _refresh(self, rows: np.ndarray) -> None:
        """Bring these rows' scores up to date. Each row meets each update's kernel value just once."""
        pending = self.X[self._pending_rows]
        rows = rows[np.argsort(self._held[rows], kind="stable")]
        counts, starts = np.unique(self._held[rows], return_index=True)
        for held, group in zip(counts, np.split(rows, starts[1:]), strict=True):
            news = pending[held:], self._pending_rows[held:], self._pending[:, held:]
            for block in blocks(len(group) * (held < len(self._pending_rows)), 1, 4 * _BLOCK_ROWS):
                self.scores[group[block]] += self.kernel.weighted_sum(self.X[group[block]], *news)
        self._held[rows] = len(self._pending_rows)

    def _settle(self) -> None:
        self._refresh(np.arange(len(self.scores)))
        self._pending_rows, self._pending, self._held[:] = self._pending_rows[:0], self._pending[:, :0], 0

    def _publish(self) -> None:
        model, earlier, rows = self.model, self.earlier, np.flatnonzero(self.signed.any(axis=0))
        kept = np.zeros((len(rows), 0)) if self.kernel.function == "precomputed" else self.X[rows]
        model.support = Support(
            stack([earlier.rows, kept] if len(earlier.index) else [kept]),
            np.concatenate([earlier.index, rows + self.offset]),
            np.concatenate([earlier.labels, self.samples.labels[rows]]),
            self.offset + self.X.shape[0],
            self.batch,
        )
        signed, lagged = (
            np.hstack([old, new[:, rows]])
            for old, new in zip(self.earlier_sums, (self.signed, self.lagged), strict=True)
        )
        state = model.state
        model.state = state._replace(live=state.live._replace(weights=signed), lag=state.lag._replace(weights=lagged))
        model.changed()

    def take_log(self) -> np.ndarray:
        log, self._logs = np.concatenate(self._logs), self._logs[:1]
        return log
