"""The updates of a run, and the weights, α and losses that follow from them.

State k is the model after k updates, so state 0 is the start.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Records, blocks, dense, read_only, stack
from novikoff.linear.kernels import Kernel
from novikoff.linear.products import scores_of, tidied
from novikoff.linear.samples import Samples
from novikoff.loops.state import Rule
from novikoff.model.scorers.base import Scorer, leads_of
from novikoff.model.scorers.kernel import KernelSum
from novikoff.model.scorers.linear import Linear
from novikoff.training.trace.routes import Route
from novikoff.training.trace.running import RunningSum, plane_changes, signed_steps


class Cycle(NamedTuple):
    first: int  # the state that comes back,
    length: int  # after this many updates


@dataclass(frozen=True, repr=False, eq=False)
class Updates:
    kernel: Kernel
    rule: Rule
    start: Floats  # the caller's weights before the first update, with the bias in a last column
    batches: tuple[Samples, ...]
    logs: tuple[tuple[int, Records], ...]  # each with the number of its batch
    routes: tuple[Route, ...]
    steps_on_all: bool = False  # then an update has an entry in the log for each of its rows
    cycle: Cycle | None = None
    was_given_up: bool = False  # for the averaged model
    sign: int = 1  # by which tables multiply the weights, so that the positive class is y = +1
    by_hand: str = ""  # a sentence on the run of a calculation by hand, if rounding made this one differ

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the cached sums

    def __len__(self) -> int:
        return len(self.first_entries) - 1

    @cached_property
    def row(self) -> Integers:
        """Each update's mistaken row, from 0. With `pick="all"` it is the first of them; `rows_of` has all."""
        return read_only(self.log["row"][self.first_entries[:-1]].astype(np.intp))

    def rows_of(self, update: int) -> Integers:
        return self.log["row"][self.entries_of(update)].astype(np.intp)

    @cached_property
    def loss(self) -> Floats:
        """The sum of -y(w·x + b) over all mistaken rows, before each update."""
        return read_only(self.loss_at(np.arange(len(self))))

    @cached_property
    def errors(self) -> Integers:
        """How many training rows the weights get wrong after each update."""
        return read_only(self.errors_at(np.arange(1, len(self) + 1)))

    @cached_property
    def coef(self) -> Any:
        """The weights after each update."""
        if not self.is_linear:
            raise AttributeError("coef exists only for the linear kernel; see alpha.")
        return self._for_users(self._planes(slice(-1)))

    @cached_property
    def intercept(self) -> Any:
        return self._for_users(self._planes(-1))

    @cached_property
    def alpha(self) -> Any:
        if not self.dual:
            raise AttributeError("alpha exists only for the dual form.")
        return self._for_users(self._alphas)

    @property
    def dual(self) -> bool:
        return self.rule.dual

    @property
    def is_linear(self) -> bool:
        return self.kernel.function == "linear"

    @property
    def vectors(self) -> int:
        return len(self.start)

    # The log.

    @cached_property
    def log(self) -> Records:
        return read_only(np.concatenate([log for _, log in self.logs]))

    @cached_property
    def first_entries(self) -> Integers:
        """Where each update begins in the log, and then its end."""
        if not self.steps_on_all:
            return np.arange(len(self.log) + 1)
        place_in_pass = self.samples.active.searchsorted(self.sample_row)
        place_in_pass -= self.samples.active.searchsorted(self._offsets[self._batch])
        pass_began = self.log["visit"] - place_in_pass
        return np.append(np.flatnonzero(np.diff(pass_began, prepend=-1)), len(self.log))

    def entries_of(self, update: int) -> slice:
        return slice(*self.first_entries[update : update + 2])

    @cached_property
    def samples(self) -> Samples:
        """The rows of all batches, in the caller's units."""
        active = [batch.active + offset for batch, offset in zip(self.batches, self._offsets, strict=False)]
        labels = np.concatenate([batch.labels for batch in self.batches])
        return Samples(stack([batch.X for batch in self.batches]), labels, None, np.concatenate(active))

    @cached_property
    def sample_row(self) -> Integers:
        """For each entry of the log, its row in `samples`."""
        return self.log["row"] + self._offsets[self._batch]

    @cached_property
    def _offsets(self) -> Integers:
        return np.cumsum([0, *(len(batch.labels) for batch in self.batches)])

    @cached_property
    def _batch(self) -> Integers:
        return np.repeat([number for number, _ in self.logs], [len(log) for _, log in self.logs])

    # What follows from it.

    def _running_sum(self, start: Floats, changes_of: Callable[[slice], Floats], cells_each: int = 1) -> RunningSum:
        """A running sum over the updates. `changes_of` gives what each entry in a slice of the log adds."""

        def changes(updates: slice) -> Floats:
            bounds = self.first_entries[updates.start : updates.stop + 1]
            if not self.steps_on_all:
                return changes_of(slice(bounds[0], bounds[-1]))
            return np.array([changes_of(slice(*ends)).sum(axis=0) for ends in pairwise(bounds)])

        return RunningSum(len(self), start, changes, cells_each)

    def _as_typed(self, values: Floats) -> Floats:
        return tidied(values) if self.rule.grid else values

    def _for_users(self, sums: RunningSum) -> Any:
        values = sums.as_array_if_small()
        return read_only(self._as_typed(values)) if isinstance(values, np.ndarray) else values

    def _planes(self, columns: Any = slice(None), flat: bool = True) -> RunningSum:
        wants_the_bias_alone = columns == -1
        vectors = 0 if flat and self.vectors == 1 else slice(None)

        def changes(entries: slice) -> Floats:
            rows = self.sample_row[entries]
            units = np.full((len(rows), 1), self.rule.bias_rate)
            if self.is_linear and (not wants_the_bias_alone or self.kernel.scaling.moves_bias):
                units = self.kernel.scaling.update_by(self.samples.X[rows], self.rule.bias_rate)
            return plane_changes(self.log[entries], units, self.vectors)[:, vectors, columns]

        return self._running_sum(self.start[vectors, columns], changes, self.start.size)

    @cached_property
    def _full_planes(self) -> RunningSum:
        return self._planes(flat=False)

    def planes_at(self, states: Integers) -> Floats:
        """The weights in these states, as states × vectors × (weights, then bias). A kernel has only the bias."""
        return self._as_typed(self._full_planes.before(states))

    def planes(self) -> Iterator[Floats]:
        """The weights after each update in turn, with the bias in a last column."""
        return map(self._as_typed, self._full_planes)

    @cached_property
    def _alphas(self) -> RunningSum:
        def changes(entries: slice) -> Floats:
            rows = self.sample_row[entries]
            steps = np.zeros((len(rows), self._offsets[-1]))
            steps[np.arange(len(rows)), rows] = self.log["step"][entries]
            return steps

        return self._running_sum(np.zeros(self._offsets[-1]), changes)

    def alphas_at(self, states: Integers) -> Floats:
        return self._as_typed(self._alphas.before(states))

    def scorer(self, X: Any) -> Callable[[Integers], Floats]:
        """A function from states to the scores of the rows X, as states × weight vectors × rows."""
        if self.is_linear:
            return lambda states: self._linear_scores(X, self.planes_at(states))
        applied = self.kernel.scaling.apply(X)

        def changes(entries: slice) -> Floats:
            rows = self.sample_row[entries]
            values = self.kernel.against(self.kernel.scaling.apply(self.samples.X[rows]), rows)(applied)
            return plane_changes(self.log[entries], values.T + self.rule.bias_rate, self.vectors)

        return self._running_sum(self.start + np.zeros(X.shape[0]), changes).before

    def _linear_scores(self, X: Any, planes: Floats) -> Floats:
        """The scores of X under each plane. Few rows are summed as the rule sums them, since ties matter there."""
        flat = planes.reshape(-1, planes.shape[2])
        if X.shape[0] * X.shape[1] <= 1000:
            scores = scores_of(X, np.asfortranarray(flat[:, :-1]), flat[:, -1].copy()).T
        else:
            scores = dense(flat[:, :-1] @ X.T) + flat[:, -1:]
        return self._as_typed(scores.reshape(*planes.shape[:2], -1))

    @cached_property
    def scores_at(self) -> Callable[[Integers], Floats]:
        """A function from states to the training rows' scores."""
        return self.scorer(self.samples.X)

    def blocks_of(self, count: int) -> Iterator[slice]:
        """Slices of `count` states, each few enough that their scores fit in memory."""
        return blocks(count, self.vectors * len(self.samples.labels) + self.start.size)

    def loss_at(self, updates: Integers) -> Floats:
        """The loss before each of these updates, over its own batch. One past the last update gives the final loss."""
        labels = self.samples.labels
        is_active = np.isin(np.arange(len(labels)), self.samples.active)
        batch_of_row = np.repeat(np.arange(len(self.batches)), np.diff(self._offsets))
        losses = np.empty(len(updates))
        for block in self.blocks_of(len(updates)):
            shortfalls = np.maximum(-leads_in(self.scores_at(updates[block]), labels), 0)
            batch = self._batch.take(self.first_entries[updates[block]], mode="clip")
            losses[block] = (shortfalls * (batch_of_row == batch[:, None])) @ is_active
        return self._as_typed(losses)

    def errors_at(self, states: Integers) -> Integers:
        active = self.samples.active
        errors = np.empty(len(states), np.int64)
        for block in self.blocks_of(len(states)):
            errors[block] = self.errors_in(self.scores_at(states[block])[:, :, active], self.samples.labels[active])
        return errors

    def errors_in(self, scores: Floats, labels: Integers) -> Integers:
        """For each state, the count of rows whose class `predict` would not give."""
        states, vectors, rows = scores.shape
        judge = Scorer()
        judge.class_at_zero = self.rule.class_at_zero
        winners = judge.winners(scores.transpose(0, 2, 1).reshape(-1, vectors)).reshape(states, rows)
        return (winners != labels).sum(axis=1)

    def mistakes_in(self, scores: Floats, labels: Integers) -> Integers:
        """For each state, the count of rows that the rule takes for mistakes, which a row on the boundary is too."""
        if self.rule.class_at_zero in (0, 1):
            return self.errors_in(scores, labels)
        return (leads_in(scores, labels) <= 0).sum(axis=1)

    def scorer_at(self, state: int) -> Linear | KernelSum:
        table = self.planes_at(np.array([state]))[0]
        if self.is_linear:
            return Linear.of(table, self.rule.class_at_zero)
        entries = slice(self.first_entries[state])
        rows, places = np.unique(self.sample_row[entries], return_inverse=True)
        factors = np.zeros((len(rows), self.vectors))
        np.add.at(factors, places, signed_steps(self.log[entries], self.vectors))
        support = self.kernel.scaling.apply(self.samples.X[rows])
        return KernelSum(self.kernel, support, rows, factors.T, table[:, -1], self.rule.class_at_zero)


def leads_in(scores: Floats, labels: Integers) -> Floats:
    """Each row's lead over its best rival class, as states × rows."""
    states, vectors, rows = scores.shape
    leads, _ = leads_of(scores.transpose(0, 2, 1).reshape(-1, vectors), np.tile(labels, states))
    return leads.reshape(states, rows)
