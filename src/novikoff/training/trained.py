"""What a batch run leaves: the learner that could go on, how the run ended, and the model."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from novikoff.base.arrays import Labels, Records, read_only
from novikoff.base.settings import Settings
from novikoff.linear.groups import Group
from novikoff.linear.labels import positive_among, sign_for
from novikoff.model.columns.table import TableColumns
from novikoff.model.decision import Decision
from novikoff.model.model import Averages, Model
from novikoff.model.scorers.linear import Linear
from novikoff.proofs import Separability
from novikoff.training.changes import AllColumns
from novikoff.training.held_out import HeldOut
from novikoff.training.learner import Learner
from novikoff.training.outcome import Outcome
from novikoff.training.trace import Trace


@dataclass(frozen=True, repr=False, eq=False)
class Trained:
    """It is spent once `batches.next_batch` has gone on from it."""

    learner: Learner
    asked: Settings  # the learner's own differ if the run fell back on averaging
    outcome: Outcome
    columns: TableColumns
    proof: Separability | None = None  # if training looked for one
    decision: Decision = field(default_factory=Decision)
    textbook_trace: Trace | None = None  # of the run that did not converge, if this is its fallback
    digest: str = ""  # of the rows that a checkpoint belongs to
    held_out: HeldOut | None = None  # the latest of what the calibration was learned from

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what is cached

    @cached_property
    def model(self) -> Model:
        learner = self.learner
        decision = replace(self.decision, positive=self.positive, has_class_weights=self.asked.class_weight is not None)
        averages = learner.averages()
        if averages is None and learner.is_linear and self.columns.means is not None and self.columns.used is None:
            averages = Averages(self.columns.means)
        return Model(self.settings.algorithm, self.classes, self.columns, learner.scorer(), decision, averages)

    @property
    def positive(self) -> int | None:
        if self.asked.positive is None and self.decision.threshold is not None:  # it was set for that class
            return self.decision.positive
        return positive_among(self.classes, self.asked.positive)

    @property
    def sign(self) -> int:
        """The factor for weights and scores that people see, so that the positive class is y = +1."""
        return sign_for(self.positive)

    @property
    def settings(self) -> Settings:
        return self.learner.settings

    @property
    def fell_back(self) -> bool:
        return (self.settings.algorithm, self.settings.average) != (self.asked.algorithm, self.asked.average)

    @property
    def fell_short(self) -> bool:
        """Whether the run was meant to converge and did not."""
        return self.outcome.fell_short and self.learner.is_meant_to_converge

    @property
    def has_weights(self) -> bool:
        """Whether each feature has one weight."""
        return self.settings.kernel == "linear" and self.learner.may_have_weights

    @cached_property
    def classes(self) -> Labels:
        return read_only(self.learner.classes)

    @property
    def width(self) -> int:
        return self.columns.width

    @cached_property
    def history(self) -> Records:
        return read_only(self.learner.history.records())

    @cached_property
    def trace(self) -> Trace | None:
        trace = self.textbook_trace or self.learner.trace()
        return None if trace is None else replace(trace, sign=self.sign, by_hand=self.outcome.by_hand)

    @cached_property
    def scored_linear(self) -> Linear:
        """The learner's weights, for the features that it has."""
        return self.model.scorer if self.learner.is_linear else self.learner.linear()

    @cached_property
    def linear(self) -> Linear:
        """The weights that users see as `coef_` and `intercept_`."""
        used = self.columns.used
        return self.scored_linear if used is None else AllColumns(used).linear(self.scored_linear)

    def copy_of_the_learner(self) -> Learner:
        """A learner that has all the features, and can go on while this one stays as it is."""
        learner = self.learner.copy()
        if self.columns.used is not None:
            # Of rows with a group, only a vectoriser's are narrowed.
            learner.widen(self.columns.used, (Group(0, self.width),) if learner.fitted.groups else ())
        return learner
