"""From scores to probabilities, and from those to a decision."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats, Integers, Matrix
from novikoff.linear.predictors import Predictor
from novikoff.loops.state import NO_CLASS

KEYS_KEPT = 10_000


class Calibration(NamedTuple):
    """The softmax of slope × score + offset. With two classes, that is Platt's sigmoid."""

    slope: float
    offsets: Floats  # one for each weight vector

    def logits(self, scores: Floats) -> Floats:
        return for_each_class(self.slope * scores + self.offsets)

    def probabilities(self, scores: Floats) -> Floats:
        """One column for each class."""
        logits = self.logits(scores)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def at_zero(self, positive: int) -> float:
        """Of two classes, this one's probability on the boundary."""
        return float(self.probabilities(np.zeros((1, 1)))[0, positive])


class HeldOut(NamedTuple):
    """Scores of rows that the model had not trained on, from which its probabilities are learned."""

    scores: Floats
    labels: Integers
    weights: Floats
    seen: Integers  # the smallest keys of all the rows trained on, which are no longer new if they come again
    waiting: int = 0  # of these rows, those that the calibration has yet to take in

    def only(self, rows: slice) -> "HeldOut":
        return HeldOut(self.scores[rows].copy(), self.labels[rows].copy(), self.weights[rows].copy(), *self[3:])

    def then(self, later: "HeldOut") -> "HeldOut":
        return HeldOut(
            np.concatenate([self.scores, later.scores]),
            np.concatenate([self.labels, later.labels]),
            np.concatenate([self.weights, later.weights]),
            np.union1d(self.seen, later.seen)[:KEYS_KEPT],
            self.waiting + later.waiting,
        )


@dataclass
class ByProbability(Predictor):
    """Of two classes, the positive one from a threshold on. Of more, the likeliest."""

    scorer: Predictor
    calibration: Calibration
    positive: int
    threshold: float | None
    class_at_zero = NO_CLASS

    def scores(self, X: Matrix) -> Floats:
        return self.scorer.scores(X)

    def winners(self, scores: Floats) -> Integers:
        if self.threshold is None:
            return self.calibration.logits(scores).argmax(axis=1)
        is_positive = self.calibration.probabilities(scores)[:, self.positive] >= self.threshold
        return np.where(is_positive, self.positive, 1 - self.positive)

    @property
    def shift(self) -> Floats:
        """What the scores would need added, to give the same labels by themselves."""
        if self.threshold is None:
            return self.calibration.offsets / self.calibration.slope
        threshold = np.clip(self.threshold, 1e-15, 1 - 1e-15)
        logit = np.log(threshold / (1 - threshold)) * (2 * self.positive - 1)
        return (self.calibration.offsets - logit) / self.calibration.slope


def for_each_class(scores: Floats) -> Floats:
    """Of two classes, the first scores 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
