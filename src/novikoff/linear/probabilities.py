"""From scores to probabilities."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Floats


class Calibration(NamedTuple):
    """The softmax of slope × score + offset. With two classes, that is Platt's sigmoid."""

    slope: float
    offsets: Floats  # one for each weight vector

    def probabilities(self, scores: Floats) -> Floats:
        """One column for each class."""
        logits = for_each_class(self.slope * scores + self.offsets)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def for_each_class(scores: Floats) -> Floats:
    """Of two classes, the first scores 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
