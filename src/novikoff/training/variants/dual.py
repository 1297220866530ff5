"""The dual form: the model is a sum over its support rows, so a kernel can take the place of inner products.

The state's weights are α·y, with one column for each support row.
"""

from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix, dense, stack
from novikoff.base.errors import InputError, Option
from novikoff.base.options import KernelOptions
from novikoff.base.settings import Settings
from novikoff.linear.matrices import check_finite
from novikoff.linear.products import times_columns
from novikoff.linear.samples import Samples
from novikoff.loops.state import NO_PLANE, NO_WEIGHTS, Rule, TrainingState
from novikoff.loops.weights import Plane
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.kernel import KernelSum
from novikoff.model.scorers.linear import Linear
from novikoff.runs import gram
from novikoff.runs.history import ENDLESS, History
from novikoff.runs.run import SIDE_WORK, Observer, Passes, Tick, zero_counters, zero_plane
from novikoff.training.changes import Change, NewClasses
from novikoff.training.learner import Kept, Learner, Plan, Support
from novikoff.training.trace import Trace
from novikoff.training.variants.averaged import mean_plane, passes_to_combine, replay_average


class Dual(Learner):
    name = "dual"
    extra_options = (KernelOptions,)
    can_start_from_weights = False
    saved = MappingProxyType({"support": Support, "last_batch": str})
    support: Support

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.is_linear = self.settings.kernel == "linear"
        self.combination = "average" if self.settings.average else None
        self.kept_name = self.combination or ""
        self.support = Support(np.zeros((0, self._stored_width)), np.zeros(0, np.int64), np.zeros(0, np.int16), 0)
        self.last_batch = ""  # its fingerprint

    @property
    def _stored_width(self) -> int:
        return 0 if self.settings.kernel == "precomputed" else self.width

    def make_rule(self) -> Rule:
        return super().make_rule()._replace(dual=True)

    def zero_state(self, sparse: bool) -> TrainingState:
        rows = 0 if self.support is None else len(self.support.index)
        timed_changes = zero_plane(self.vectors, rows) if self.settings.average else NO_PLANE
        return TrainingState(zero_plane(self.vectors, rows), timed_changes, NO_WEIGHTS, zero_counters())

    def start_from(self, start: Linear) -> None:
        if start.weights.any():
            raise InputError(Option("coef_init"), " cannot work with the dual form, whose weights are a sum of rows.")
        self.state.live.bias[:] = start.bias
        self.textbook_steps = not start.bias.any()

    def take_over_from(self, other: Self) -> None:
        """Go on from another learner's α. That means the same only under the same scaling, which is kept too."""
        self.settings = replace(self.settings, standardize=other.settings.standardize, margin=other.settings.margin)
        self.fitted = other.fitted
        self.rule = self.make_rule()
        self.support = other.support
        self.last_batch = other.last_batch
        self.textbook_steps = False
        timed_changes = zero_plane(self.vectors, len(other.support.index))
        self.state = self.state._replace(live=other.state.live, timed_changes=timed_changes)

    def plan(self, rows: int, pass_work: float) -> Plan:
        if not self.settings.average:
            return Plan()
        return Plan(passes=min(passes_to_combine(rows), max(int(SIDE_WORK / pass_work), 5)))

    @classmethod
    def fallback_settings(cls, settings: Settings) -> Settings:
        settings = replace(settings, average=True, shuffle=True, pick="next", exact=False)
        return replace(settings, standardize=True, margin="auto") if settings.kernel == "linear" else settings

    def pass_work(self, rows: int, cells_each: float) -> float:
        return float(rows) ** 2 * self.vectors

    def observers(self, samples: Samples) -> list[Observer]:
        if self.settings.trace and self.recorder is None and len(self.support.index):
            raise InputError(
                "A trace cannot start midway through a dual run. Set ", Option("trace", False), " to go on."
            )
        return super().observers(samples)

    def open(self, samples: Samples, order: Integers | None = None, history: History | None = None) -> Passes:
        self.prepare_for(samples)
        return _DualPasses(self, samples, order)

    @property
    def alpha(self) -> Floats:
        """The α of each row seen: η × its count of updates."""
        support = self.support
        own_vector = support.labels if self.vectors > 1 else 0
        alpha = np.zeros(support.seen)
        alpha[support.index] = np.abs(self.state.live.weights[own_vector, np.arange(len(support.index))])
        return alpha

    def in_user_units(self, plane: Plane, in_place: bool = False) -> Linear:
        """The primal weights w = Σ α·y·x and the bias, in the user's units."""
        scaling = self.fitted.scaling
        signed = plane.weights
        rows = scaling.apply(self.support.rows[: signed.shape[1]])
        bias = plane.bias
        if (centring := scaling.centring(rows)) is not None:
            bias = bias + signed @ (centring.mean_dot_mean - centring.row_dot_mean)
        weights = np.array([_sum_of_rows(rows, factors) for factors in signed])
        return super().in_user_units(Plane(times_columns(weights, scaling.gain), bias, signed.sum(axis=1)))

    def _scorer_of(self, plane: Plane) -> Scorer:
        if self.is_linear:
            return self.in_user_units(plane)
        rows = self.fitted.scaling.apply(self.support.rows)
        weights = plane.weights.copy()
        return KernelSum(self.kernel, rows, self.support.index, weights, plane.bias.copy(), self.rule.class_at_zero)

    def last_weights(self) -> Scorer:
        return self._scorer_of(self.state.live)

    def linear(self) -> Linear:
        return self.in_user_units(mean_plane(self))

    def scorer(self) -> Scorer:
        return self._scorer_of(mean_plane(self))

    def replay(self, trace: Trace) -> Iterator[Kept]:
        return replay_average(self, trace)

    def _trace_start(self) -> Floats:
        assert self.recorder is not None
        return super()._trace_start() if self.is_linear else self.recorder.start.bias[:, None]

    def add_classes(self, classes: Labels) -> None:
        """Add classes, and restart the average. A long one would outweigh them for ever."""
        if self.state.has_average and self.recorder is None:
            self.state = self.state._replace(timed_changes=zero_plane(self.vectors, len(self.support.index)))
            self.state.counters["visits"] = 0
        super().add_classes(classes)

    def adapt(self, change: Change) -> None:
        super().adapt(change)
        support = self.support
        self.support = replace(support, rows=change.rows(support.rows), labels=change.labels(support.labels))
        if isinstance(change, NewClasses):
            self.last_batch = ""

    def _adapted_plane(self, plane: Plane, change: Change) -> Plane:
        return Plane(*map(change.by_vector, plane))

    def after_loading(self) -> bool:
        support = self.support = replace(self.support, labels=self.support.labels.astype(np.int16))
        rows = support.seen if self._stored_width else min(support.seen, self.width)
        return support.rows.shape[1] == self._stored_width and bool((support.index < rows).all())


class _DualPasses:
    """Dual passes over one batch. Rows of earlier batches keep their α, and a batch fed again resumes its own."""

    def __init__(self, learner: Dual, samples: Samples, order: Integers | None) -> None:
        check_finite(samples.X)
        support = learner.support
        count = samples.X.shape[0]
        self._learner = learner
        self._samples = samples
        self._fingerprint = samples.fingerprint()
        self._first_index = support.seen - count if self._fingerprint == learner.last_batch else support.seen
        if learner.settings.kernel == "precomputed" and (self._first_index or samples.X.shape[1] != count):
            raise InputError("A precomputed kernel must be one square matrix over all the training rows.")

        is_earlier = support.index < self._first_index
        self._earlier = Support(support.rows[is_earlier], support.index[is_earlier], support.labels[is_earlier], 0)
        self._earlier_state = gram.with_weights(learner.state, lambda weights: weights[:, is_earlier])

        def for_each_row(weights: Floats) -> Floats:
            spread = np.zeros((len(weights), count))
            spread[:, support.index[~is_earlier] - self._first_index] = weights[:, ~is_earlier]
            return spread

        scaling = learner.fitted.scaling
        X = scaling.apply(samples.X)
        earlier = scaling.apply(self._earlier.rows), self._earlier.index, self._earlier_state.live.weights
        self._run = gram.open_run(
            gram.GramJob(samples.with_rows(X), learner.kernel, learner.rule, learner.shuffle, order, learner.history),
            gram.with_weights(learner.state, for_each_row),
            learner.kernel.weighted_sum(X, *earlier),
            [*learner.observers(samples), *learner.recordings(samples, order)],
            learner.counts_errors,
        )

    def advance(self, stop_pass: int, stop_update: int = ENDLESS, progress: Tick | None = None) -> None:
        self._run.advance(stop_pass, stop_update, progress)
        learner = self._learner
        earlier = self._earlier
        state = self._run.state
        rows = np.flatnonzero(state.live.weights.any(axis=0))
        kept = np.zeros((len(rows), 0)) if learner.settings.kernel == "precomputed" else self._samples.X[rows]
        learner.support = Support(
            stack([earlier.rows, kept]) if len(earlier.index) else kept,
            np.concatenate([earlier.index, rows + self._first_index]),
            np.concatenate([earlier.labels, self._samples.labels[rows]]),
            self._first_index + self._samples.X.shape[0],
        )
        learner.last_batch = self._fingerprint
        learner.state = gram.with_weights(self._earlier_state, lambda old, new: np.hstack([old, new[:, rows]]), state)


def _sum_of_rows(rows: Matrix, factors: Floats) -> Floats:
    """factors·rows, summed row after row, which a matrix product would not do."""
    if isinstance(rows, np.ndarray) and len(rows):
        return np.cumsum(dense(rows) * factors[:, None], axis=0)[-1] + 0.0
    return dense(factors @ rows)
