"""What training goes on from. Each variant of the perceptron is a subclass; see `training.variants`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels
from novikoff.base.errors import InputError, Option
from novikoff.base.options import CommonOptions
from novikoff.base.parts import Shape
from novikoff.base.settings import Settings
from novikoff.linear.groups import Groups, groups_shown_by
from novikoff.linear.kernels import Kernel
from novikoff.linear.labels import positive_among, vectors_for
from novikoff.linear.matrices import MAX_ROWS, MAX_WEIGHTS, overflow
from novikoff.linear.moments import Moments, mean_row
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.samples import Samples
from novikoff.linear.scaling import UNSCALED
from novikoff.loops.state import NO_CLASS, NO_PLANE, NO_WEIGHTS, Rule, Shuffle, TrainingState
from novikoff.loops.weights import Plane
from novikoff.model.columns.table import TableColumns
from novikoff.model.model import Averages
from novikoff.model.scorers.base import Scorer
from novikoff.model.scorers.linear import DecimalLinear, Linear
from novikoff.runs.history import History
from novikoff.runs.run import Observer, Passes, Run, pass_work, zero_counters, zero_plane
from novikoff.training.changes import AllColumns, Change, NewClasses, NewScaling
from novikoff.training.decimals import grid_for
from novikoff.training.fitted import FittedSettings
from novikoff.training.trace import Trace
from novikoff.training.trace.recorder import Recorder, Recording


class Plan(NamedTuple):
    """How long a variant runs when the user sets no stopping rule. With neither, it has the textbook's budget."""

    passes: int | None = None
    updates: int | None = None


@dataclass(frozen=True)
class Support:
    """The training rows that a model is a sum of."""

    rows: Annotated[Any, Shape("support", "stored features")]
    index: Annotated[Integers, Shape("support", below=MAX_ROWS)]  # among all the rows seen
    labels: Annotated[Integers, Shape("support", below="classes")]
    seen: int


class RowWeights(NamedTuple):
    """The count and mean of the row weights. Steps go by weight ÷ mean, as the automatic margin assumes 1."""

    rows: int = 0
    mean: float = 1.0

    def is_valid(self) -> object:
        return self.mean > 0

    def including(self, rows: int, mean: float) -> "RowWeights":
        share = rows / (self.rows + rows)
        return RowWeights(self.rows + rows, mean if share == 1 else self.mean + share * (mean - self.mean))


class Kept(NamedTuple):
    """What a variant keeps beside the live weights, just after an update."""

    table: Floats  # in the user's units
    errors: float | None = None  # on the training rows, by their weights, if the variant counts them


class Learner:
    """The plain rule, which predicts with its last weights. A variant overrides what it does differently."""

    name: ClassVar[str]  # its value of --algorithm
    defaults: ClassVar[Mapping[str, Any]] = {}  # where they differ from those of `Settings`
    extra_options: ClassVar[tuple[Any, ...]] = ()  # the groups of options that it takes besides the common ones
    saved: ClassVar[Mapping[str, Any]] = {}  # the type of each attribute that its file holds; see `base.parts`
    can_stream: ClassVar[bool] = False  # whether the `TrainingState` is all that it keeps
    can_start_from_weights: ClassVar[bool] = True
    is_linear = True  # whether `scorer()` is `linear()`
    may_have_weights: ClassVar[bool] = True  # one for each feature
    takes_gaps: ClassVar[bool] = False  # as NaN, to give them a weight of their own
    is_meant_to_converge: ClassVar[bool] = True
    combination: str | None = None  # such as "average", if every visit counts towards the model, clean ones too
    kept_name = ""  # what it keeps beside the live weights and predicts with, if that is a plane: see `replay`
    support: Support | None = None  # in the dual form
    mean_row: Floats | None = None  # of the first training rows, if there are no moments to tell it

    def __init__(
        self,
        settings: Settings,
        classes: Labels,
        width: int,
        moments: Moments | None,
        sparse: bool = False,
        groups: Groups = (),
    ) -> None:
        self.settings = settings
        self.classes = classes
        self.width = width
        self.check_size()
        self.fitted = FittedSettings.of(settings, width, moments, groups)
        self.seed = seed_of(settings)
        self.state = self.zero_state(sparse)
        self.history = History()
        self.clean_visits = 0  # counted towards an average or a vote without being made, as they would change nothing
        self.textbook_steps = True  # it began at zero, and no row had a weight of its own
        self.row_weights = RowWeights()
        self.recorder: Recorder | None = None
        self.rule = self.make_rule()

    # The options.

    @classmethod
    def options(cls) -> list[str]:
        return [option.name for group in (CommonOptions, *cls.extra_options) for option in fields(group)]

    @classmethod
    def settings_with(cls, **chosen: Any) -> Settings:
        """This variant's defaults, with the caller's choices on top."""
        if unknown := sorted(chosen.keys() - cls.options()):
            raise InputError(Option(unknown[0]), f" is not an option of the {cls.name} algorithm.")
        return Settings(cls.name, **{**cls.defaults, **chosen})

    @classmethod
    def needs_moments(cls, settings: Settings) -> bool:
        return settings.standardize or settings.has_auto_margin or settings.kernel in ("rbf", "poly")

    def look_at(self, on_sample: Callable[[Callable[[Samples], Any]], Any], columns: TableColumns) -> None:
        """Before training, decide what else the rows must tell."""
        if self.fitted.moments is None and self.is_linear:
            self.mean_row = on_sample(mean_row)

    def check_size(self) -> None:
        classes = len(self.classes)
        if classes > 2 and self.settings.zero != "mistake":
            zero = Option("zero", self.settings.zero)
            raise InputError(zero, " needs two classes; with more, a tie is always a mistake.")
        if classes > 2 and classes * self.weights_each > MAX_WEIGHTS:
            raise InputError(
                f"{classes:,} classes × {self.weights_each:,} features is past the limit of {MAX_WEIGHTS:,} weights."
            )

    def make_rule(self) -> Rule:
        settings = self.settings
        decay, shrink = _penalty(settings)
        return Rule(
            eta=float(settings.eta0) / (self.row_weights.mean if settings.has_auto_margin else 1.0),
            margin=self.fitted.margin,
            class_at_zero=self._class_at_zero(),
            bias_rate=float(settings.fit_intercept),
            two_classes=self.vectors == 1,
            is_penalised=settings.is_penalised,
            decay=decay,
            shrink=shrink,
        )

    def _class_at_zero(self) -> int:
        if self.settings.zero == "mistake":
            return NO_CLASS
        positive = positive_among(self.classes, self.settings.positive) if len(self.classes) == 2 else 1
        return int((positive == 1) == (self.settings.zero == "positive"))

    @property
    def shuffle(self) -> Shuffle | None:
        picks_at_random = self.settings.pick == "random"
        if picks_at_random or self.settings.shuffle:
            return Shuffle(self.seed, picks_at_random)
        return None

    @property
    def kernel(self) -> Kernel:
        settings = self.settings
        fitted = self.fitted
        return Kernel(
            settings.kernel,
            fitted.scaling,
            fitted.gamma,
            int(settings.degree),
            float(settings.coef0),
            float(settings.cache_size),
        )

    # The state.

    @property
    def vectors(self) -> int:
        return vectors_for(len(self.classes))

    @property
    def weights_each(self) -> int:
        return self.width

    @property
    def passes(self) -> int:
        return self.history.passes

    @property
    def updates(self) -> int:
        return int(self.state.counters[0]["updates"])

    @property
    def visits(self) -> int:
        return int(self.state.counters[0]["visits"]) + self.clean_visits

    def zero_state(self, sparse: bool) -> TrainingState:
        l1_taken = NO_WEIGHTS
        if self.settings.penalty in ("l1", "elasticnet"):
            l1_taken = zero_plane(self.vectors, self.weights_each, sparse).weights
        return TrainingState(zero_plane(self.vectors, self.weights_each, sparse), NO_PLANE, l1_taken, zero_counters())

    def start_from(self, start: Linear) -> None:
        """Begin with these weights, in the user's units, and not with zeros."""
        self.state = self.state._replace(live=self.fitted.scaling.from_user(start.weights, start.bias))
        self.textbook_steps = not (start.weights.any() or start.bias.any())

    def take_over_from(self, other: Self) -> None:
        """Begin where another learner stood, as its fallback."""
        self.start_from(other.linear())

    # Training.

    def plan(self, rows: int, pass_work: float) -> Plan:
        return Plan()

    @classmethod
    def fallback_settings(cls, settings: Settings) -> Settings | None:
        """The settings to run instead, if the textbook's budget ends without convergence."""
        return None

    def pass_work(self, rows: int, cells_each: float) -> float:
        return pass_work(rows, cells_each, self.vectors)

    def observers(self, samples: Samples) -> list[Observer]:
        """The observers that follow a run's updates on these rows, if the variant needs any."""
        return []

    def recordings(self, samples: Samples, order: Integers | None) -> list[Observer]:
        if not self.settings.trace:
            return []
        if self.recorder is None:
            self.recorder = Recorder(copy_of(self.state.live), copy_of(self.state.timed_changes))
        return [Recording(self.recorder, samples, order, self.shuffle, self.state.counters)]

    def prepare_for(self, samples: Samples) -> None:
        if samples.weights is not None:
            self.textbook_steps = False
        if self.settings.exact:
            start = self.in_user_units(self.state.live)
            self.rule = self.rule._replace(grid=grid_for(samples, self.rule, start.weights, start.bias))

    def open(self, samples: Samples, order: Integers | None = None, history: History | None = None) -> Passes:
        """Get ready to train on these rows. A batch that is only part of a pass brings its own `history`."""
        self.prepare_for(samples)
        scaling = self.fitted.scaling
        run = Run(
            samples if scaling is UNSCALED else samples.with_rows(scaling.apply(samples.X)),
            self.rule,
            self.state,
            history or self.history,
            scaling,
            self.shuffle,
            order,
            [*self.observers(samples), *self.recordings(samples, order)],
            counts_errors=self.counts_errors if history is None else False,
            steps_on_all=self.settings.pick == "all",
        )
        self.state = run.state
        return run

    @property
    def counts_errors(self) -> bool | None:
        return True if self.settings.trace or self.settings.verbose else None

    # The model.

    @property
    def predicts_as_it_trains(self) -> bool:
        """Whether a clean pass shows, to the last bit, that the model is right. If not, it is checked."""
        return False

    def last_plane(self) -> Plane:
        live = self.state.live
        if not self.rule.is_penalised:
            return live
        return live._replace(weights=live.weights * self.state.counters[0]["scale"])

    def in_user_units(self, plane: Plane, in_place: bool = False) -> Linear:
        weights, bias = self.fitted.scaling.to_user(plane, in_place)
        if not np.isfinite([weights.min(), weights.max(), *bias]).all():
            raise overflow("weights")
        return self.plane_for_users(weights, bias)

    def plane_for_users(self, weights: Floats, bias: Floats) -> Linear:
        kind: Any = DecimalLinear if self.settings.exact else Linear
        return kind(weights, bias, self.rule.class_at_zero)

    def last_weights(self) -> Scorer:
        return self.in_user_units(self.last_plane())

    def linear(self) -> Linear:
        """The weights that users see as `coef_` and `intercept_`."""
        return self.in_user_units(self.last_plane())

    def scorer(self) -> Scorer:
        return self.linear()

    def averages(self) -> Averages | None:
        """What the training rows were like, for explanations."""
        if (moments := self.fitted.moments) is not None and self.is_linear:
            return Averages(moments.mean, moments.variance)
        return None if self.mean_row is None else Averages(self.mean_row)

    @property
    def alpha(self) -> Floats:
        """The dual coefficients: for each row seen, η × its updates."""
        raise NotImplementedError

    @property
    def returns_last_weights(self) -> bool:
        return not (self.combination or self.kept_name)

    def replay(self, trace: Trace) -> Iterator[Kept]:
        """What is kept after each update of the learner's own trace, if it has a `kept_name`."""
        return iter(())

    def trace(self) -> Trace | None:
        if self.recorder is None or not self.recorder.logs:
            return None
        return Trace(
            self.kernel,
            self.rule,
            self._trace_start(),
            tuple(self.recorder.batches),
            tuple(self.recorder.logs),
            tuple(self.recorder.routes),
            steps_on_all=self.settings.pick == "all",
        )

    def _trace_start(self) -> Floats:
        assert self.recorder is not None
        return self.in_user_units(self.recorder.start).table

    # Going on with new rows.

    def go_back_to(self, earlier: Self) -> None:
        """Restore the state of an earlier copy, but remember the passes that were made since."""
        self.__dict__.update(earlier.__dict__, history=self.history)

    def copy(self) -> Self:
        """A copy that can train while this learner stays as it is, provided a variant only replaces what it keeps."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        live, timed_changes, l1_taken, counters = self.state
        timed_changes = copy_of(timed_changes) if self.state.has_average else timed_changes
        twin.state = TrainingState(copy_of(live), timed_changes, l1_taken.copy("K"), counters.copy())
        twin.history = History(self.history.passes, self.history.room)  # it only adds to the records
        if (recorder := self.recorder) is not None:
            twin.recorder = replace(
                recorder, batches=[*recorder.batches], logs=[*recorder.logs], routes=[*recorder.routes]
            )
        return twin

    def adapt(self, change: Change) -> None:
        """Pass all that the learner keeps through the change."""
        state = self.state
        self.state = TrainingState(
            self._adapted_plane(state.live, change),
            self._adapted_average(state.timed_changes, change),
            change.weights(state.l1_taken) if len(state.l1_taken) else NO_WEIGHTS,
            state.counters,
        )
        if (recorder := self.recorder) is not None:
            self.recorder = replace(recorder, start=self._adapted_plane(recorder.start, change))
            self.recorder.start_of_average = self._adapted_average(recorder.start_of_average, change)
            if change.touches_rows_or_labels:
                self.recorder.batches = [
                    replace(batch, labels=change.labels(batch.labels)) for batch in recorder.batches
                ]
                self.recorder.logs = [(batch, change.log(log)) for batch, log in recorder.logs]

    def _adapted_plane(self, plane: Plane, change: Change) -> Plane:
        return change.plane(plane)

    def _adapted_average(self, timed_changes: Plane, change: Change) -> Plane:
        return self._adapted_plane(timed_changes, change) if self.state.has_average else NO_PLANE

    def add_classes(self, classes: Labels) -> None:
        change = NewClasses(self.classes, classes)
        self.classes = classes
        self.check_size()
        self.adapt(change)
        self.rule = self.make_rule()

    def take_in_weights(self, rows: int, mean: float) -> None:
        before = self.row_weights.mean
        self.row_weights = self.row_weights.including(rows, float(f"{mean:.12g}"))  # however it was summed
        if self.row_weights.mean != before:
            self.rule = self.make_rule()

    def follow(self, samples: Samples) -> None:
        """Let the scales take in more rows, and treat all earlier updates as if they had had those scales."""
        if self.fitted.moments is None:
            return
        old = self.fitted.scaling
        groups = self.fitted.groups
        if not groups and self.fitted.moments.entries_per_row <= 1:  # such rows could not show any
            groups = groups_shown_by(samples.X)
        moments = self.fitted.moments.including(samples.X, samples.active)
        self.fitted = FittedSettings.of(self.settings, self.width, moments, groups)
        self.adapt(NewScaling(old, self.fitted.scaling))
        self.rule = self.make_rule()

    @property
    def can_take_features(self) -> bool:
        """Whether new features can join, as in a score that is a sum over them."""
        return self.is_linear or not self.may_have_weights

    def widen(self, used: UsedColumns, groups: Groups) -> None:
        """Take more features, among which the present ones are those that are `used`."""
        self.width = used.width
        self.check_size()
        self.adapt(AllColumns(used))
        if self.mean_row is not None:
            self.mean_row = used.widen(self.mean_row)
        if (moments := self.fitted.moments) is not None:
            moments = Moments(moments.rows, used.widen(moments.origin), used.widen(moments.sums))
        self.fitted = FittedSettings.of(self.settings, self.width, moments, groups)
        self.rule = self.make_rule()

    # The model file. It has the `TrainingState`, and each attribute that is named in `saved`.

    def after_loading(self) -> bool:
        """Work out what follows from the saved attributes, and tell whether they fit together."""
        return True


def copy_of(plane: Plane) -> Plane:
    return Plane(plane.weights.copy("K"), plane.bias.copy(), plane.step_sum.copy())


def seed_of(settings: Settings) -> int:
    source = settings.random_state
    if source is None:
        return int(np.random.randint(2**31 - 1))
    if isinstance(source, int | np.integer):
        return int(source)
    return int(source.randint(2**31 - 1))


def _penalty(settings: Settings) -> tuple[float, float]:
    """The rule's decay and shrink."""
    if not settings.is_penalised:
        return 1.0, 0.0
    strength = float(settings.eta0 * settings.alpha)
    l1_share = {"l1": 1.0, "l2": 0.0}.get(str(settings.penalty), float(settings.l1_ratio))
    return 1 - (1 - l1_share) * strength, l1_share * strength
