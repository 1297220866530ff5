"""From scores to labels and probabilities."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers
from novikoff.base.errors import InputError, Option
from novikoff.base.parts import Shape
from novikoff.model.scorers.base import Scorer, for_each_class


class Calibration(NamedTuple):
    """The softmax of slope × score + offset. With two classes, that is Platt's sigmoid."""

    slope: float
    offsets: Annotated[Floats, Shape("vectors")]

    def logits(self, scores: Floats) -> Floats:
        return for_each_class(self.slope * scores + self.offsets)

    def probabilities(self, scores: Floats) -> Floats:
        """The probabilities, with one column for each class."""
        logits = self.logits(scores)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def at_zero(self, positive: int) -> float:
        """The probability of one of two classes at a score of 0."""
        return float(self.probabilities(np.zeros((1, 1)))[0, positive])


@dataclass(frozen=True, eq=False)
class Decision:
    """The label is the class with the highest score, unless it `goes_by_probability`.

    Then it is the positive one of two classes from the threshold on, or else the likeliest.
    """

    positive: int | None = None  # of two classes, the one that F1 and thresholds speak of
    calibration: Calibration | None = None
    goes_by_probability: bool = False
    threshold: float | None = None
    tie_order: Annotated[Integers, Shape("classes", below="classes")] | None = None  # if the first class does not win
    has_class_weights: bool = False
    scheme: Literal["BIO", "IOB1", "BIOES", "loose"] | None = None  # of a tagger whose tags mark spans

    def is_valid(self) -> object:
        if not self.goes_by_probability:
            return self.threshold is None
        has_a_threshold = self.threshold is not None and self.positive is not None and 0 <= self.threshold <= 1
        return (
            self.calibration is not None and self.calibration.slope > 0 and (self.threshold is None or has_a_threshold)
        )

    @property
    def trades_accuracy(self) -> bool:
        """Whether the user has asked to find some class more often than the best accuracy would."""
        return self.has_class_weights or self.threshold not in (None, 0.5)

    def require_probabilities(self) -> Calibration:
        if self.calibration is None:
            raise InputError("The model has no probabilities. Train it with ", Option("probability", True), ".")
        return self.calibration

    def winners(self, scorer: Scorer, scores: Floats) -> Integers:
        """The number of each row's class."""
        if self.calibration is None or not self.goes_by_probability:
            return scorer.winners(scores)
        if self.threshold is not None and self.positive is not None:
            is_positive = self.calibration.probabilities(scores)[:, self.positive] >= self.threshold
            return np.where(is_positive, self.positive, 1 - self.positive)
        logits = self.calibration.logits(scores)
        if self.tie_order is None:
            return logits.argmax(axis=1)
        return self.tie_order[logits[:, self.tie_order].argmax(axis=1)]

    @property
    def stated_threshold(self) -> float | None:
        """The probability from which the label is the positive class, if there are two classes and probabilities."""
        if self.calibration is None or self.positive is None or self.threshold is not None:
            return self.threshold
        return 0.5 if self.goes_by_probability else self.calibration.at_zero(self.positive)

    def boundary_of(self, scorer: Scorer) -> Scorer:
        """A scorer whose scores give the same labels by themselves, so that a picture can show where they change."""
        if self.calibration is None or not self.goes_by_probability:
            return scorer
        logit = 0.0
        if self.threshold is not None and self.positive is not None:
            threshold = np.clip(self.threshold, 1e-15, 1 - 1e-15)
            logit = np.log(threshold / (1 - threshold)) * (2 * self.positive - 1)
        return scorer.shifted((self.calibration.offsets - logit) / self.calibration.slope)

    def as_shown(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Weights and biases as people are shown them: for the positive class, and in log-odds if there are any."""
        if self.calibration is not None:
            weights = self.calibration.slope * weights
            bias = self.calibration.slope * bias + self.calibration.offsets
        return (-weights, -bias) if self.positive == 0 else (weights, bias)

    def about(self, positive: int | None) -> "Decision":
        """The same labels, with another class as the positive one."""
        if positive == self.positive or self.threshold is None:
            return replace(self, positive=positive)
        return replace(self, positive=positive, threshold=1 - self.threshold)
