"""The precision and recall at each threshold, when the rows that reach it are called positive."""

from typing import NamedTuple

import numpy as np

from novikoff.base.arrays import Flags, Floats

USUAL = (0.01, 0.02, *(round(0.05 * step, 2) for step in range(1, 20)), 0.98, 0.99)


class PrecisionRecall(NamedTuple):
    """A precision-recall curve. For each distinct value, descending: the rows that reach it, and the positive ones."""

    values: Floats
    rows: Floats
    positives: Floats

    @classmethod
    def of(cls, values: Floats, is_positive: Flags, weights: Floats | None = None) -> "PrecisionRecall":
        distinct, places = np.unique(-values, return_inverse=True)
        weights = np.ones(len(values)) if weights is None else weights
        return cls(
            -distinct, np.bincount(places, weights).cumsum(), np.bincount(places, weights * is_positive).cumsum()
        )

    @property
    def average_precision(self) -> float | None:
        """The mean, over the positive rows, of the precision at the threshold that first flags each."""
        if not self.positives[-1]:
            return None
        return float(np.diff(self.positives, prepend=0) @ (self.positives / self.rows) / self.positives[-1])

    @property
    def best_for_f1(self) -> float:
        """The threshold with the best F1. It is half way to the next value, so that no row lies on it."""
        best = int(np.argmax(self.positives / (self.rows + self.positives[-1])))
        below = self.values[best + 1] if best + 1 < len(self.values) else 0.0
        return float((self.values[best] + below) / 2)

    def at(self, threshold: float) -> dict[str, float | None]:
        reached = int(np.count_nonzero(self.values >= threshold))
        rows = int(self.rows[reached - 1]) if reached else 0
        positives = float(self.positives[reached - 1]) if reached else 0.0
        return {
            "threshold": threshold,
            "precision": positives / rows if rows else None,
            "recall": positives / float(self.positives[-1]) if self.positives[-1] else None,
            "flagged": rows,
        }
