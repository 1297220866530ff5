"""The updates of a run, and the weights, α and losses that follow from them."""

import csv
from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from novikoff import text
from novikoff.arrays import Floats, Integers, Matrix, Records, blocks, dense, read_only, stack
from novikoff.data import Samples
from novikoff.kernels import Kernel
from novikoff.trace.running import RunningSum, plane_changes

_PRINTED_UPDATES = 200


@dataclass(frozen=True, repr=False, eq=False)
class Trace:
    """One entry per update in each of `row`, `loss`, `coef`, `intercept` and, for the dual form, `alpha`."""

    kernel: Kernel
    dual: bool
    bias_rate: float
    start: Floats  # the caller's weights before the first update, with the bias in a last column
    batches: tuple[Samples, ...]
    logs: tuple[tuple[int, Records], ...]  # each with the number of its batch

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the cached sums

    def __len__(self) -> int:
        return len(self.log)

    @cached_property
    def log(self) -> Records:
        return read_only(np.concatenate([log for _, log in self.logs]))

    @property
    def row(self) -> Integers:
        """The mistaken row, from 0."""
        return self.log["row"].astype(np.intp)

    @cached_property
    def loss(self) -> Floats:
        """The sum of -y(w·x + b) over all mistaken rows, before the update."""
        return read_only(self.loss_at(np.arange(len(self))))

    @cached_property
    def coef(self) -> Any:
        """The weights after the update."""
        if not self.is_linear:
            raise AttributeError("coef exists only for the linear kernel; see alpha.")
        return self.planes(slice(-1)).handy()

    @cached_property
    def intercept(self) -> Any:
        return self.planes(-1).handy()

    @cached_property
    def alpha(self) -> Any:
        if not self.dual:
            raise AttributeError("alpha exists only for the dual form.")
        return self._alphas.handy()

    @property
    def is_linear(self) -> bool:
        return self.kernel.function == "linear"

    @cached_property
    def samples(self) -> Samples:
        """The rows of all batches, in the caller's units."""
        active = [batch.active + offset for batch, offset in zip(self.batches, self._offsets, strict=False)]
        labels = np.concatenate([batch.labels for batch in self.batches])
        return Samples(stack([batch.X for batch in self.batches]), labels, None, np.concatenate(active))

    @cached_property
    def sample_row(self) -> Integers:
        """Each update's row in `samples`."""
        return self.log["row"] + self._offsets[self._batch]

    @cached_property
    def _offsets(self) -> Integers:
        return np.cumsum([0, *(len(batch.labels) for batch in self.batches)])

    @cached_property
    def _batch(self) -> Integers:
        return np.repeat([number for number, _ in self.logs], [len(log) for _, log in self.logs])

    def planes(self, columns: Any = slice(None), flat: bool = True) -> RunningSum:
        """The weights, then the bias, after each update."""
        vectors = 0 if flat and len(self.start) == 1 else slice(None)

        def changes(part: slice) -> Floats:
            rows = self.sample_row[part]
            units = np.full((len(rows), 1), self.bias_rate)
            if self.is_linear and (columns != -1 or self.kernel.scaling.moves_bias):
                units = self.kernel.scaling.update_by(self.samples.X[rows], self.bias_rate)
            return plane_changes(self.log[part], units, len(self.start))[:, vectors, columns]

        return RunningSum(len(self), self.start[vectors, columns], changes, self.start.size)

    @cached_property
    def full_planes(self) -> RunningSum:
        return self.planes(flat=False)

    @cached_property
    def _alphas(self) -> RunningSum:
        def changes(part: slice) -> Floats:
            rows = self.sample_row[part]
            steps = np.zeros((len(rows), self._offsets[-1]))
            steps[np.arange(len(rows)), rows] = self.log["step"][part]
            return steps

        return RunningSum(len(self), np.zeros(self._offsets[-1]), changes)

    def scores_at(self, X: Matrix) -> RunningSum:
        """The scores of the rows X after each update, as weight vectors × rows."""
        applied = self.kernel.scaling.apply(X)

        def changes(part: slice) -> Floats:
            rows = self.sample_row[part]
            values = self.kernel.against(self.kernel.scaling.apply(self.samples.X[rows]), rows)(applied)
            return plane_changes(self.log[part], values.T + self.bias_rate, len(self.start))

        start = self.start[:, -1:] + (dense(X @ self.start[:, :-1].T).T if self.is_linear else np.zeros(X.shape[0]))
        return RunningSum(len(self), start, changes)

    @cached_property
    def _kernel_scores(self) -> RunningSum:
        return self.scores_at(self.samples.X)

    def scores_before(self, updates: Integers) -> Floats:
        """The training rows' scores before some updates, as updates × weight vectors × rows."""
        if not self.is_linear:
            return self._kernel_scores.before(updates)
        planes = self.full_planes.before(updates)
        flat = planes.reshape(-1, planes.shape[2])
        return (dense(flat[:, :-1] @ self.samples.X.T) + flat[:, -1:]).reshape(*planes.shape[:2], -1)

    def loss_at(self, updates: Integers) -> Floats:
        labels, active = self.samples.labels, self.samples.active
        losses = np.empty(len(updates))
        for block in blocks(len(updates), len(self.start) * len(labels) + self.start.size):
            scores = self.scores_before(updates[block])
            if len(self.start) == 1:
                shortfall = np.maximum((1 - 2.0 * labels) * scores[:, 0], 0)
            else:
                shortfall = scores.max(axis=1) - scores[:, labels, np.arange(len(labels))]
            counted = np.zeros(len(labels))
            counted[active] = 1
            if len(self.batches) > 1:  # the loss is over the batch at hand
                row_batch = np.repeat(np.arange(len(self.batches)), np.diff(self._offsets))
                shortfall *= row_batch == self._batch[updates[block], None]
            losses[block] = shortfall @ counted
        return losses

    def header(self) -> list[str]:
        several = len(self.start) > 1
        names = ["w", "b"] if self.is_linear else ["b"]
        return ["update", "row", *(["rival"] * several), "loss before", *names, *(["α"] * self.dual)]

    def cells(self, updates: Integers) -> list[list[Any]]:
        """Table rows for people: updates, rows and rival classes count from 1."""
        body = []
        alphas = self._alphas[updates] if self.dual else updates
        for update, loss, plane, alpha in zip(
            updates, self.loss_at(updates), self.full_planes[updates], alphas, strict=True
        ):
            entry = self.log[update]
            line = [update + 1, entry["row"] + 1, *([entry["rival"] + 1] * (len(plane) > 1)), text.number(loss)]
            if self.is_linear:
                line.append(" ".join(text.vector(weights[:-1]) for weights in plane))
            line.append(text.vector(plane[:, -1]) if len(plane) > 1 else text.number(plane[0, -1]))
            body.append([*line, text.vector(alpha)] if self.dual else line)
        return body

    def _abridged(self) -> list[list[Any]]:
        if len(self) <= _PRINTED_UPDATES:
            return self.cells(np.arange(len(self)))
        body = self.cells(np.r_[:20, len(self) - 20 : len(self)])
        return [*body[:20], ["..."] * len(body[0]), *body[20:]]

    def __repr__(self) -> str:
        return text.table(self.header(), self._abridged())

    def _repr_html_(self) -> str:
        return text.html_table(self.header(), self._abridged())

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write every update at full precision. Rows count from 1, as in the printed table."""
        names = [*(f"w{column}" for column in range(1, self.start.shape[1])), "b"]
        if len(self.start) > 1:
            names = [f"class{c + 1}_{name}" for c in range(len(self.start)) for name in names]
        names += [f"alpha{row + 1}" for row in range(self._offsets[-1] * self.dual)]
        with open(path, "w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["update", "row", "loss_before", *names])
            for block in blocks(len(self), len(names) + 3, 2**20):
                updates = np.arange(block.start, block.stop)
                columns = [self.loss_at(updates), self.full_planes[block].reshape(len(updates), -1)]
                values = np.column_stack([*columns, self._alphas[block]] if self.dual else columns) + 0.0
                numbered = zip(updates.tolist(), self.log["row"][block].tolist(), values.tolist(), strict=True)
                writer.writerows([update + 1, row + 1, *rest] for update, row, rest in numbered)
