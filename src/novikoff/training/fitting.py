"""A whole fit: where it starts, and what runs instead if the textbook's rule does not converge."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff import proofs
from novikoff.base import text, threads
from novikoff.base.arrays import Floats, Labels
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.labels import numbers_among, require_two_classes
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.model.columns.table import TableColumns
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import Separability
from novikoff.training import batches, fallback, verdict
from novikoff.training.by_hand import beside_the_hands_run, could_round_a_tie
from novikoff.training.changes import NewClasses
from novikoff.training.learner import Learner, seed_of
from novikoff.training.outcome import Ending, Outcome
from novikoff.training.sources import RowSource
from novikoff.training.sources.memory import InMemory
from novikoff.training.starting import new_learner
from novikoff.training.stopping import Stopping, Watch
from novikoff.training.trained import Trained
from novikoff.training.variants import VARIANTS

_VERY_WIDE = 2**20  # columns

OnEachPass = Callable[[Learner], None]


@dataclass(frozen=True)
class Start:
    """Where a fit begins, if not at zero."""

    coef: Any = None
    intercept: Any = None
    trained: Trained | None = None  # to go on from; it is left as it is

    @property
    def is_zero(self) -> bool:
        return self.coef is None and self.intercept is None and self.trained is None


def fit_in_memory(
    settings: Settings,
    samples: Samples,
    classes: Labels,
    columns: TableColumns = TableColumns(),
    start: Start = Start(),
    order: Any = None,
    progress: OnEachPass | None = None,
) -> Trained:
    require_two_classes(classes)
    used = _columns_worth_keeping(settings, samples) if start.is_zero and not columns.groups else None
    columns = replace(columns, width=samples.X.shape[1], used=used)
    if used is not None:
        samples = samples.with_rows(used.narrow(samples.X))
    source = InMemory(samples, classes)
    if order is not None:
        source.follow_script(order, settings)
    if settings.early_stopping:
        source.hold_out(settings.validation_fraction, seed_of(settings))
    with threads.limited_to(settings.n_jobs):
        job = _Job(settings, source, columns, progress)
        trained = job.run(_first_learner(job, source, start), not start.is_zero)
    if start.trained is None and could_round_a_tie(trained, samples, start.coef, start.intercept):
        as_typed = replace(settings, exact=True, trace=False, verbose=0, random_state=trained.learner.seed)
        with suppress(InputError):  # the numbers have too many digits for a calculation by hand
            trained = beside_the_hands_run(trained, fit_in_memory(as_typed, samples, classes, columns, start, order))
    if used is None or trained.proof is None:
        return trained
    return replace(trained, proof=proofs.widened(trained.proof, used))


def fit(
    settings: Settings,
    source: RowSource,
    columns: TableColumns = TableColumns(),
    progress: OnEachPass | None = None,
    save: Callable[[Trained], None] | None = None,
    resume: Trained | None = None,
) -> Trained:
    """Train from zero on any source. `save` gets a checkpoint between passes, and `resume` goes on from one."""
    job = _Job(settings, source, replace(columns, width=source.width), progress, save)
    with threads.limited_to(settings.n_jobs):
        if resume is None:
            return job.run(job.new_learner())
        learner = resume.learner
        learner.clean_visits = 0
        if resume.outcome.fell_back:
            return job.fall_back(learner, resume.outcome, None, is_resumed=True)
        if not resume.fell_back:
            learner.settings = settings
        return job.run(learner, is_resumed=True)


@dataclass
class _Job:
    asked: Settings
    source: RowSource
    columns: TableColumns
    progress: OnEachPass | None
    save: Callable[[Trained], None] | None = None

    @property
    def _settings_instead(self) -> Settings | None:
        """The fallback settings to run from the start, if the textbook's rule is not even tried."""
        return fallback.settings_from_the_start(self.asked, self.source, self.columns.groups)

    def new_learner(self) -> Learner:
        return new_learner(self._settings_instead or self.asked, self.source, self.columns)

    def run(self, learner: Learner, has_a_start: bool = False, is_resumed: bool = False) -> Trained:
        instead = fallback.settings_of(learner.settings, self.source)
        origin = learner.copy() if has_a_start and instead else None
        stopping = Stopping(learner, self.source, self._watch(None), is_resumed)
        outcome = stopping.run()
        if self._settings_instead and learner.combination:
            outcome = replace(outcome, skipped_textbook=True)
        if instead is None or not fallback.is_due_after(outcome):
            return self._model(learner, outcome, stopping.proof)
        stand_in = new_learner(instead, self.source, self.columns)
        if origin is not None:
            stand_in.take_over_from(origin)
        trained = self.fall_back(stand_in, replace(outcome, fell_back=True), stopping.proof)
        trace = learner.trace()
        return (
            trained
            if trace is None
            else replace(trained, textbook_trace=replace(trace.twice_round_its_cycle(), was_given_up=True))
        )

    def fall_back(
        self, stand_in: Learner, outcome: Outcome, proof: Separability | None, is_resumed: bool = False
    ) -> Trained:
        Stopping(stand_in, self.source, self._watch(outcome), is_resumed).run()
        return self._model(stand_in, outcome, proof)

    def _watch(self, outcome: Outcome | None) -> Watch:
        if (save := self.save) is None:
            return Watch(self.progress)

        def checkpoint(learner: Learner) -> None:
            so_far = outcome or Outcome(Ending.CHECKPOINT, learner.passes, learner.updates)
            save(Trained(learner, self.asked, so_far, self.columns))

        return Watch(self.progress, checkpoint)

    def _model(self, learner: Learner, outcome: Outcome, proof: Separability | None) -> Trained:
        if outcome.ending is Ending.UNDECIDED:
            found = verdict.proved_by(learner.scorer(), learner, self.source)
            if found is not None:
                proof = found
                outcome = replace(outcome, ending=Ending.SLOW, reason="")
        trained = Trained(learner, self.asked, outcome, self.columns, proof)
        _ = trained.model  # refuses weights that overflowed in the last update
        return trained


def _columns_worth_keeping(settings: Settings, samples: Samples) -> UsedColumns | None:
    X = samples.X
    if isinstance(X, np.ndarray) or settings.trace or settings.kernel != "linear":
        return None
    if not VARIANTS[settings.algorithm].may_have_weights:
        return None
    return UsedColumns.of(X) if X.shape[1] > max(_VERY_WIDE, 16 * X.nnz) else None


def _first_learner(job: _Job, source: InMemory, start: Start) -> Learner:
    settings = job.asked
    if start.trained is not None:
        old_classes = start.trained.learner.classes
        if numbers_among(source.classes, old_classes) is None:
            raise InputError(Option("warm_start"), " can add classes, but cannot drop any.")
        has_new_classes = len(source.classes) > len(old_classes)
        if has_new_classes:
            _require_the_old_classes(source, old_classes)
        if batches.can_keep_state(start.trained, settings):
            learner = start.trained.copy_of_the_learner()
            learner.history = copy.deepcopy(learner.history)  # the first model may go on too
            batches.go_on(learner, start.trained, settings)
            if has_new_classes:
                learner.add_classes(source.classes)
            learner.take_in_weights(source.rows, source.mean_weight)
            learner.follow(source.samples)
            return learner
        linear = start.trained.linear
        if has_new_classes:
            linear = NewClasses(old_classes, source.classes).linear(linear)
        start = Start(linear.weights, linear.bias * settings.fit_intercept)
    learner = job.new_learner()
    if not start.is_zero:
        weights = _shaped(start.coef, (learner.vectors, learner.width), "coef_init")
        bias = _shaped(start.intercept, (learner.vectors,), "intercept_init")
        if bias.any() and not settings.fit_intercept:
            raise InputError(Option("intercept_init"), " cannot work with ", Option("fit_intercept", False), ".")
        learner.start_from(Linear(weights, bias))
    return learner


def _require_the_old_classes(source: InMemory, old_classes: Labels) -> None:
    """Refuse rows that lack most old classes: a new class would win every row of those it is never shown against."""
    shown = source.classes[np.unique(source.samples.labels[source.samples.active])]
    absent = [name for name in old_classes.tolist() if name not in shown.tolist()]
    if 2 * len(absent) > len(old_classes):
        problem = (
            f" would forget {text.listing(absent, 3)}, as these rows bring a new class and lack most of the old ones."
        )
        raise InputError(Option("warm_start"), f"{problem} Add some rows of each old class, or train afresh on all.")


def _shaped(values: Any, shape: tuple[int, ...], name: str) -> Floats:
    array = np.zeros(shape) if values is None else np.array(values, dtype=np.float64, order="C")
    fits = np.squeeze(array).shape == tuple(size for size in shape if size != 1)
    if not fits or not np.isfinite(array).all():
        raise InputError(Option(name), f" must be finite numbers of the shape {shape}, not {array.shape}.")
    return array.reshape(shape)
