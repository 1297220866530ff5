"""What training produces. A model is spent once `batches.next_batch` has gone on from it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.base.arrays import Floats, Integers, Labels, Matrix, Records, read_only
from novikoff.base.errors import InputError, Option
from novikoff.base.settings import Settings
from novikoff.linear.curves import Curves
from novikoff.linear.groups import Group
from novikoff.linear.labels import positive_among, require_just_two
from novikoff.linear.narrowing import UsedColumns
from novikoff.linear.predictors import Linear, OnUsedColumns, Predictor, Shifted
from novikoff.linear.probabilities import ByProbability, Calibration, HeldOut
from novikoff.proofs import Separability
from novikoff.tables.encoding.inputs import Inputs
from novikoff.training.changes import AllColumns
from novikoff.training.learner import Learner
from novikoff.training.outcome import Outcome
from novikoff.training.trace import Trace


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    learner: Learner
    asked: Settings  # the learner's own differ if the run fell back on averaging
    outcome: Outcome
    inputs: Inputs
    proof: Separability | None = None  # if training looked for one
    calibration: Calibration | None = None
    textbook_trace: Trace | None = None  # of the run that did not converge, if this model is its fallback
    digest: str = ""  # of the rows that a checkpoint belongs to
    held_out: HeldOut | None = None  # the latest of what the calibration was learned from
    goes_by_probability: bool = False  # or its labels go by the scores
    threshold: float | None = None  # for the positive class's probability, if it goes by that
    used: UsedColumns | None = None  # the only features that the learner has, if no training row used the others

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without what is cached

    @property
    def settings(self) -> Settings:
        return self.learner.settings

    @property
    def fell_back(self) -> bool:
        return (self.settings.algorithm, self.settings.average) != (self.asked.algorithm, self.asked.average)

    @property
    def fell_short(self) -> bool:
        """Whether the run was meant to converge and did not."""
        return self.outcome.fell_short and not self.learner.has_curves

    @property
    def has_weights(self) -> bool:
        """Whether each feature has one weight."""
        return self.settings.kernel == "linear" and not self.learner.has_curves

    @cached_property
    def classes(self) -> Labels:
        return read_only(self.learner.classes)

    @cached_property
    def width(self) -> int:
        return self.learner.width if self.used is None else self.used.width

    @cached_property
    def history(self) -> Records:
        return read_only(self.learner.history.records())

    @cached_property
    def trace(self) -> Trace | None:
        return self.textbook_trace or self.learner.trace()

    @cached_property
    def linear(self) -> Linear:
        if self.used is not None:
            return AllColumns(self.used).linear(self.learner.linear())
        return self.learner.linear()

    @cached_property
    def predictor(self) -> Predictor:
        if self.used is not None:
            return OnUsedColumns(self.learner.predictor(), self.used)
        return self.linear if self.learner.is_linear else self.learner.predictor()

    @cached_property
    def average_row(self) -> Floats:
        """What each weight counts for in the mean score of the training rows. Zeros if that was not kept."""
        if isinstance(self.predictor, Curves):
            return self.predictor.basis.average_row
        moments = self.learner.fitted.moments
        mean = self.learner.mean_row if moments is None else moments.mean
        if mean is None:
            return np.zeros(self.width) if self.inputs.means is None else self.inputs.means
        return mean if self.used is None else self.used.widen(mean)

    def for_the_learner(self, X: Matrix) -> Matrix:
        """Rows or weights, with just the features that the learner has."""
        return X if self.used is None else self.used.narrow(X)

    @property
    def features_of_the_learner(self) -> Integers:
        return np.arange(self.width) if self.used is None else self.used.columns

    def copy_of_the_learner(self) -> Learner:
        """One that has all the features, and can go on while this model stays as it is."""
        learner = self.learner.copy()
        if self.used is not None:
            # Of rows with a group, only a vectoriser's are narrowed.
            learner.widen(self.used, (Group(0, self.width),) if learner.fitted.groups else ())
        return learner

    def names_of(self, features: Integers, short: bool = False) -> list[str]:
        """`short` leaves out the column's name if there is only one."""
        names = self.inputs.names_of(features)
        encoding = self.inputs.encoding
        if short and encoding is not None and len(encoding.columns) == 1:
            return [name.removeprefix(f"{encoding.columns[0].name}: ") for name in names]
        return names

    def require_probabilities(self) -> Calibration:
        if self.calibration is None:
            raise InputError("The model has no probabilities. Train it with ", Option("probability", True), ".")
        return self.calibration

    def probabilities(self, scores: Floats) -> Floats:
        probabilities = self.require_probabilities().probabilities(scores)
        return probabilities if len(self.classes) > 1 else np.ones((len(scores), 1))

    def predict(self, X: Matrix) -> Labels:
        # A stream can start with a single class, hence the clipping.
        return self.classes.take(self.decider.classify(X), mode="clip")

    # The decision.

    @cached_property
    def positive(self) -> int | None:
        """Of two classes, the number of the one that F1 and thresholds speak of."""
        return positive_among(self.classes, self.asked.positive)

    @cached_property
    def decider(self) -> Predictor:
        """The one rule by which scores become labels."""
        if self.calibration is None or not self.goes_by_probability:
            return self.predictor
        return ByProbability(self.predictor, self.calibration, self.positive or 0, self.threshold)

    @property
    def as_it_decides(self) -> Predictor:
        """For pictures: its scores cross 0 where the label changes, which a threshold moves."""
        if not isinstance(self.decider, ByProbability):
            return self.linear if self.learner.is_linear else self.predictor
        if self.learner.is_linear:
            return Linear(self.linear.weights, self.linear.bias + self.decider.shift)
        return Shifted(self.predictor, self.decider.shift)

    @property
    def stated_threshold(self) -> float | None:
        """If its labels go by the scores, the probability at a score of 0."""
        if self.calibration is None or self.positive is None or self.goes_by_probability:
            return self.threshold
        return self.calibration.at_zero(self.positive)

    def deciding(self, positive: Any = None, threshold: float | None = None) -> "Model":
        """The same model with another positive class, or another threshold."""
        model = self
        if positive is not None:
            model = replace(model, asked=replace(model.asked, positive=positive))
            if model.positive != self.positive and self.threshold is not None:
                model = replace(model, threshold=1 - self.threshold)
        if threshold is not None:
            self.require_probabilities()
            require_just_two(self.classes, "threshold")
            model = replace(model, threshold=threshold, goes_by_probability=True)
        return model
