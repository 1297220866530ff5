"""How well predictions match labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from novikoff.analysis.thresholds import PrecisionRecall
from novikoff.base.arrays import Flags, Floats, Integers
from novikoff.model.decision import Calibration

MOST_SCORES = 2**25  # that are kept for the AUC


class Scored(NamedTuple):
    labels: Integers
    scores: Floats
    classes: Integers  # the number of each of the model's


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix.

    `counts` has true classes down and predicted ones across. Classes that the model does not know come last.
    """

    counts: Integers
    scored: tuple[Scored, ...] = ()  # all the rows, or none
    positive: int | None = None  # the class that F1 speaks of, if the model has two

    @classmethod
    def of(cls, labels: Integers, predicted: Integers, classes: int) -> "Confusion":
        cells = labels.astype(np.int64) * classes + predicted
        return cls(np.bincount(cells, minlength=classes**2).reshape(classes, classes))

    def __add__(self, other: "Confusion") -> "Confusion":
        size = max(len(self.counts), len(other.counts))
        ours, theirs = (np.pad(each.counts, (0, size - len(each.counts))) for each in (self, other))
        scored = self.scored + other.scored
        has_all = sum(len(part.labels) for part in scored) == self.rows + other.rows
        fits = sum(part.scores.size for part in scored) <= MOST_SCORES
        return Confusion(ours + theirs, scored if has_all and fits else (), other.positive)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def errors(self) -> int:
        return self.rows - int(self.counts.trace())

    @property
    def accuracy(self) -> float:
        return (self.rows - self.errors) / self.rows

    @property
    def baseline(self) -> float:
        """The commonest class's share: the accuracy of always naming it."""
        return int(self.class_sizes.max()) / self.rows

    @property
    def f1(self) -> float:
        """The F1 score of the positive class. With more classes, the macro average over those met or predicted."""
        totals = self.class_sizes + self.counts.sum(axis=0)
        scores = 2 * self.counts.diagonal() / np.maximum(totals, 1)
        return float(scores[totals > 0].mean() if self.positive is None else scores[self.positive])

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve. With more classes, the one-against-rest mean, ranking by each class's lead."""
        if not self.scored:
            return None
        labels = np.concatenate([part.labels for part in self.scored])
        scores = np.concatenate([part.scores for part in self.scored])
        classes = self.scored[0].classes[-scores.shape[1] :]
        if scores.shape[1] > 1:
            second, best = np.partition(scores, -2)[:, -2:].T
            scores = scores - np.where(scores == best[:, None], second[:, None], best[:, None])
        is_own = (labels == number for number in classes)
        areas = [_area(column, own) for column, own in zip(scores.T, is_own, strict=True) if 0 < own.sum() < len(own)]
        return float(np.mean(areas)) if areas else None

    def precision_recall(self, calibration: Calibration | None = None) -> PrecisionRecall | None:
        """The precision-recall curve of the positive class, by its probability if calibrated, or else by its score."""
        if not self.scored or self.positive is None:
            return None
        labels = np.concatenate([part.labels for part in self.scored])
        scores = np.concatenate([part.scores for part in self.scored])
        column = self.scored[0].classes.tolist().index(self.positive)
        values = (
            scores[:, 0] * (2 * column - 1) if calibration is None else calibration.probabilities(scores)[:, column]
        )
        return PrecisionRecall.of(values, labels == self.positive)

    def metrics(self) -> dict[str, float | None]:
        return {"accuracy": self.accuracy, "auc": self.auc, "f1": self.f1, "baseline": self.baseline}

    @property
    def class_sizes(self) -> Integers:
        return self.counts.sum(axis=1)

    @property
    def precision(self) -> list[float | None]:
        return self._right_out_of(self.counts.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        return self._right_out_of(self.class_sizes)

    def _right_out_of(self, totals: Integers) -> list[float | None]:
        pairs = zip(self.counts.diagonal().tolist(), totals.tolist(), strict=True)
        return [right / total if total else None for right, total in pairs]


def mean_metrics(folds: list[Confusion]) -> dict[str, float | None]:
    each = [fold.metrics() for fold in folds]
    known = {name: [value for fold in each if (value := fold[name]) is not None] for name in each[0]}
    return {name: float(np.mean(values)) if values else None for name, values in known.items()}


def _area(scores: Floats, is_positive: Flags) -> float:
    """The area under the ROC curve: the chance that a positive row outscores a negative one. A tie counts half."""
    negatives = np.sort(scores[~is_positive])
    positives = np.sort(scores[is_positive])
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.mean() / 2 / len(negatives))
